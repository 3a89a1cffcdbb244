"""The entry point, which converts exceptions to error messages and exit codes."""

import atexit
import gc
import io
import sys

from dbayes.conditions.errors import UserError
from dbayes.experiment.cli.app import app
from dbayes.experiment.cli.command_log import format_log_hint, log, redact_values


def main() -> None:
    # Skip the garbage collection of SciPy's and matplotlib's objects at exit, which takes half a second.
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        # Windows encodes redirected output in a legacy code page, which lacks characters such as γ.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        app(prog_name="dbayes")
    except UserError as error:
        # Only a chained error has details beyond its message, so only then log the traceback and name the log.
        log.error("User error: %s", redact_values(str(error)), exc_info=error.__cause__)
        print(error, *([format_log_hint()] if error.__cause__ else []), sep="\n", file=sys.stderr)
        sys.exit(error.exit_code)
    except OSError as error:
        log.exception("Operating system error")
        hint = "Close any program that has it open, and check the path, its permissions and the free space."
        sys.exit(f"{error.filename or 'A file'}: {error.strerror or error}. {hint}")
    except Exception as error:
        log.exception("Internal error")
        sys.exit(
            f"Internal error ({type(error).__name__}: {error}). Saved trials are intact. Continue an interrupted "
            f"session with 'dbayes run --resume'.\n{format_log_hint()}"
        )
