"""Paths and platform conditions of the test environment."""

import os
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
DBAYES_COMMAND = [sys.executable, "-P", "-m", "dbayes.experiment.cli"]
CACHE_DIRECTORY = os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache"))


def get_user_directory_env(directory):
    """Return the environment variables that redirect the user's config, data and log directories to `directory`."""
    windows_path = str(directory) if sys.platform == "win32" else f"Z:{directory}"  # Wine maps / to drive Z:
    names = ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME")
    return dict.fromkeys(names, str(directory)) | {"WIN_PD_OVERRIDE_LOCAL_APPDATA": windows_path}


def get_home_env(directory):
    """Return the environment variables that make `directory` the home directory, but keep matplotlib's font cache."""
    return {"HOME": str(directory), "XDG_CACHE_HOME": CACHE_DIRECTORY}


# On other platforms these commands would find a display and start a real session.
requires_headless_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux can run without a display")
