"""A failing command prints a short message, and writes the traceback to its log file."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from dbayes.experiment.display.window import make_startup_error
from helpers.machine import DBAYES_COMMAND

pytestmark = pytest.mark.slow


def run_cli_with_setup(setup_code, *arguments):
    code = f"import sys; {setup_code}; from dbayes.experiment.cli import main; main()"
    output = subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, encoding="utf-8").stderr
    assert "Traceback" not in output
    return output, Path(output.rpartition("bug report: ")[2].strip()).read_text(encoding="utf-8")


def test_internal_error_prints_summary_and_logs_traceback():
    output, log_text = run_cli_with_setup(
        "import dbayes.experiment.cli.check as c; c.check_fit = lambda *_: 1 / 0", "check"
    )
    assert "Internal error (ZeroDivisionError" in output and "Traceback" in log_text and "['check']" in log_text


def test_psychopy_import_error_has_no_opengl_hint():
    output, log_text = run_cli_with_setup("sys.modules['psychopy'] = None", "calibrate")
    assert (
        "ModuleNotFoundError" in output
        and "sudo" not in output
        and "graphics" not in output
        and "Traceback" in log_text
    )


def test_opengl_hint_matches_platform():
    output = str(make_startup_error("No window", ImportError('Library "GLU" not found.')))
    assert "graphics driver" in output and ("sudo apt" in output) == (sys.platform == "linux")


def test_redirected_output_is_utf8():
    result = subprocess.run(
        [*DBAYES_COMMAND, "check"], capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp437"}
    )
    assert "514 × 288" in result.stdout.decode("utf-8")
