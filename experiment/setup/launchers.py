"""Launcher scripts in a study directory, which run dbayes commands on a double-click."""

import shlex
import sys
from pathlib import Path

# The dbayes command of each launcher. None opens an interactive shell in the study directory.
_COMMANDS = {"Run the next participant": "run", "Make the report": "analyze --open", "Open a terminal": None}


def write_launchers(study_directory: Path) -> list[Path]:
    """Write the launchers and return their paths.

    They use this installation if it exists, and otherwise the dbayes on PATH.
    """
    suffix = {"win32": ".bat", "darwin": ".command"}.get(sys.platform, ".sh")
    format_script = _format_batch_file if sys.platform == "win32" else _format_shell_script
    paths = []
    for name, command in _COMMANDS.items():
        paths.append(path := study_directory / f"{name}{suffix}")
        path.write_text(format_script(command), encoding="utf-8")
        path.chmod(0o755)
    return paths


def _format_batch_file(command: str | None) -> str:
    python, bin_directory = (str(path).replace("%", "%%") for path in (sys.executable, Path(sys.executable).parent))
    lines = [
        "@echo off",
        "chcp 65001 >nul",  # UTF-8, because paths can contain non-ASCII characters
        'pushd "%~dp0"',  # unlike cd, this also works on a network share
        f'set "PATH={bin_directory};%PATH%"',
    ]
    if command:
        lines += ['set "DBAYES=dbayes"', f'if exist "{python}" set DBAYES="{python}" -P -m dbayes.experiment.cli']
        lines += [f"%DBAYES% {command} %*", "pause"]
    else:
        lines += ["echo Type a command, such as: dbayes status", "cmd /k"]
    return "\n".join(lines) + "\n"


def _format_shell_script(command: str | None) -> str:
    bin_directory = shlex.quote(str(Path(sys.executable).parent))
    lines = ["#!/bin/sh", 'cd "$(dirname "$0")" || exit', f'export PATH={bin_directory}:"$PATH"']
    if command:
        lines += [f'dbayes {command} "$@"', 'printf "Press Enter to close. "', "read -r _"]
    else:
        lines += ['echo "Type a command, such as: dbayes status"', 'exec "${SHELL:-sh}"']
    return "\n".join(lines) + "\n"
