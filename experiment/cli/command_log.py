"""One log file per command, for bug reports. It contains no participant data."""

import faulthandler
import logging
import platform
import re
import sys
from contextlib import suppress
from datetime import datetime
from importlib.metadata import version
from pathlib import Path

from platformdirs import user_log_path

MAX_LOG_FILE_COUNT = 200

log = logging.getLogger("dbayes")
log.addHandler(logging.NullHandler())


def start_log(command: str) -> None:
    """Start logging `command` to a new file. OSError is ignored, so that sessions can run without a log."""
    directory = user_log_path("dbayes", appauthor=False)
    with suppress(OSError):
        directory.mkdir(parents=True, exist_ok=True)
        handler = logging.FileHandler(
            directory / f"{datetime.now():%Y-%m-%d-%H%M%S-%f}-{command}.log", encoding="utf-8"
        )
        handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
        log.addHandler(handler)
        log.setLevel(logging.INFO)
        log.propagate = False
        log.info("dbayes %s, Python %s, %s", version("dbayes"), platform.python_version(), platform.platform())
        log.info("In %s: %s", Path.cwd(), sys.argv[1:])
        # A native crash, as in a driver, raises no exception; faulthandler still logs its traceback.
        faulthandler.enable(handler.stream or sys.stderr)
        for expired_path in sorted(directory.glob("*.log"))[:-MAX_LOG_FILE_COUNT]:
            expired_path.unlink()


def redact_values(message: str) -> str:
    """Truncate each line of an error `message` at its first quotation, which may be a value from a user's file."""
    return re.sub(r"""(?<!\w)['"].*""", "[omitted]", message)


def format_log_hint() -> str:
    paths = [handler.baseFilename for handler in log.handlers if isinstance(handler, logging.FileHandler)]
    return f"Send this file with a bug report: {paths[-1]}" if paths else ""
