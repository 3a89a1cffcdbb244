"""Runners for dbayes commands without a display, in this process or in a subprocess.

Both fail the test on an internal error, a traceback, a warning or excessive output on stderr.
"""

import faulthandler
import io
import logging
import os
import subprocess
import sys
import warnings
from contextlib import ExitStack, redirect_stderr, redirect_stdout

import pytest

from dbayes.conditions.errors import UserError
from dbayes.experiment.cli import main
from dbayes.experiment.cli.command_log import log
from helpers.machine import DBAYES_COMMAND, get_home_env

MAX_STDERR_LENGTH = 2000
# The categories that a Python interpreter without -W options does not print.
HIDDEN_WARNING_CATEGORIES = (DeprecationWarning, PendingDeprecationWarning, ImportWarning, ResourceWarning)


def run_in_process(directory, *arguments, fails=False, stdin_text=""):
    """Run a command with `directory` as the working and home directory, and return its stdout and stderr.

    With `fails`, the command must raise UserError. Any other exception is re-raised with its traceback.
    """
    stdout, stderr = io.StringIO(), io.StringIO()
    with ExitStack() as stack:
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        patch.chdir(directory)
        patch.delenv("DISPLAY", raising=False)
        for name, value in get_home_env(directory).items():
            patch.setenv(name, value)
        # Without worker processes, every warning is recorded here. run_in_subprocess covers the workers.
        patch.setenv("LOKY_MAX_CPU_COUNT", "1")
        patch.setattr(sys, "argv", ["dbayes", *map(str, arguments)])
        patch.setattr(sys, "stdin", io.StringIO(stdin_text))
        # Keep pytest's faulthandler, and print libraries' log records as an interpreter without handlers would.
        patch.setattr(faulthandler, "enable", lambda file: None)
        patch.setattr(logging.root, "handlers", [])
        patch.setattr(log, "handlers", [])
        stack.callback(_close_log_handlers)
        stack.enter_context(redirect_stdout(stdout))
        stack.enter_context(redirect_stderr(stderr))
        recorded_warnings = stack.enter_context(warnings.catch_warnings(record=True))
        with pytest.raises(SystemExit) as exit_info:
            main()
    # `main` exits from within its `except` clauses, so the context is the exception that ended the command.
    exit_code, error = exit_info.value.code, exit_info.value.__context__
    if exit_code and error and not isinstance(error, UserError):
        raise error
    output = _validate_output(stdout.getvalue(), stderr.getvalue())
    visible_warnings = [str(record) for record in recorded_warnings if not _is_hidden(record)]
    assert not visible_warnings, visible_warnings
    assert bool(exit_code) == fails, output
    return output


def run_in_subprocess(directory, *arguments, exit_code=0):
    """Run a command as `run_in_process` does, but in a new interpreter, with PsychoPy and worker processes available.

    Internal errors share exit code 1 with UserError, so test such failures with `run_in_process`.
    """
    assert exit_code != UserError.exit_code
    env = {name: value for name, value in os.environ.items() if name not in ("DISPLAY", "LOKY_MAX_CPU_COUNT")}
    env |= get_home_env(directory)
    command = [*DBAYES_COMMAND, *map(str, arguments)]
    result = subprocess.run(command, cwd=directory, env=env, capture_output=True, encoding="utf-8")
    output = _validate_output(result.stdout, result.stderr)
    assert result.returncode == exit_code, output
    return output


def _validate_output(stdout, stderr):
    output = stdout + stderr
    # Both words are printed by Python, so they do not depend on the wording of dbayes' messages.
    assert "Traceback" not in output and "Warning" not in output, output[:4000]
    assert len(stderr) < MAX_STDERR_LENGTH, output[:4000]
    return output


def _is_hidden(warning_record):
    return issubclass(warning_record.category, HIDDEN_WARNING_CATEGORIES)


def _close_log_handlers():
    for handler in log.handlers:
        handler.close()
