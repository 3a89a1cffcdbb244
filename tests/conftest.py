"""Shared fixtures. Shared functions and constants are in `helpers`."""

import os
import shutil
from functools import partial
from pathlib import Path

import pytest
from hypothesis import settings

from dbayes.analysis.paper.importing import import_paper
from dbayes.calibration.profiles import load_rig
from dbayes.experiment.cli.maintenance import run_backup
from dbayes.experiment.cli.new import create_study
from helpers.cli import run_in_process, run_in_subprocess
from helpers.lab import create_lab_session, get_stimuli_and_scores, load_session, run_headless_session
from helpers.machine import get_user_directory_env
from helpers.studies import make_simulated_study
from helpers.window_driver import VirtualDisplay

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

PAPER_DATA_VARIABLE = "DBAYES_PAPER_DATA"
SLOW_FIXTURES = {"run_cli", "run_cli_subprocess", "start_virtual_display", "authors_data_directory"}


@pytest.fixture(autouse=True)
def isolated_user_directories(tmp_path_factory, monkeypatch):
    """Redirect rig profiles, command logs and recovery files away from the real user's directories."""
    for name, path in get_user_directory_env(tmp_path_factory.mktemp("user")).items():
        monkeypatch.setenv(name, path)


def pytest_collection_modifyitems(items):
    """Mark each test as quick unless it is marked slow, runs a command, opens a window or reads the paper's data."""
    for item in items:
        if not item.get_closest_marker("slow") and not SLOW_FIXTURES & set(item.fixturenames):
            item.add_marker("quick")
    # The manual's examples are the longest tests. Start them first, so that no worker is left running one alone.
    items.sort(key=lambda item: item.path.name != "test_docs.py")


@pytest.fixture(scope="session")
def authors_data_directory():
    if not os.environ.get(PAPER_DATA_VARIABLE):
        pytest.skip(f"set {PAPER_DATA_VARIABLE} to the directory with the authors' dat_percep.mat and dat_decision.mat")
    return Path(os.environ[PAPER_DATA_VARIABLE]).resolve()


@pytest.fixture(scope="session")
def authors_study(authors_data_directory, tmp_path_factory):
    study = tmp_path_factory.mktemp("authors")
    import_paper(authors_data_directory, study, load_rig("paper"))
    return study


@pytest.fixture(scope="session")
def _simulated_study_template(tmp_path_factory):
    return make_simulated_study(tmp_path_factory.mktemp("simulated"), participants=3)


@pytest.fixture
def study(_simulated_study_template, tmp_path):
    """A study with three simulated participants of `paper`. Its path contains a space and a non-ASCII letter."""
    return Path(shutil.copytree(_simulated_study_template, tmp_path / "Étude 1"))


@pytest.fixture(scope="session")
def _lab_study_template(tmp_path_factory):
    study = tmp_path_factory.mktemp("lab")
    for seed, participant_id in enumerate(("P01", "P02")):
        run_headless_session(create_lab_session(study, "pilot", participant_id, seed))
    return study


@pytest.fixture
def lab_study(_lab_study_template, tmp_path):
    """The directories of a study created by `dbayes new`, with two short lab sessions, and of its backup."""
    study, backup_directory = tmp_path / "Étude 100 %", tmp_path / "stick" / "copy"
    create_study(study, "pilot", backup_directory)
    shutil.copytree(_lab_study_template / "data", study / "data", dirs_exist_ok=True)
    run_backup(study, None)
    return study, backup_directory


@pytest.fixture(scope="session")
def uninterrupted_trials(tmp_path_factory):
    """The stimuli and scores of an uninterrupted lab session."""
    files = create_lab_session(tmp_path_factory.mktemp("uninterrupted"))
    run_headless_session(files)
    return get_stimuli_and_scores(load_session(files))


@pytest.fixture
def write_file(tmp_path):
    def write_file(text, name="mine.yaml"):
        path = tmp_path / name
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return write_file


@pytest.fixture
def run_cli(tmp_path):
    """A function that runs a command in this process, in `tmp_path`, and returns its output."""
    return partial(run_in_process, tmp_path)


@pytest.fixture
def run_cli_subprocess(tmp_path):
    """A function that runs a command in a new interpreter, in `tmp_path`, and returns its output."""
    return partial(run_in_subprocess, tmp_path)


@pytest.fixture
def start_virtual_display(tmp_path_factory):
    if missing_programs := [name for name in ("Xvfb", "xdotool", "openbox", "xprop") if not shutil.which(name)]:
        pytest.skip(f"window tests need {', '.join(missing_programs)}")
    displays = []

    def start_display(*size):
        displays.append(VirtualDisplay(tmp_path_factory.mktemp("display"), *size))
        return displays[-1]

    yield start_display
    for display in displays:
        display.close()


@pytest.fixture
def virtual_display(start_virtual_display):
    return start_virtual_display()
