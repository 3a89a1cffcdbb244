"""Real file locks on Windows or Wine, with Excel's share mode: other processes can read, but not write or delete."""

import sys
from contextlib import ExitStack, contextmanager

import pytest

from dbayes.analysis import UserError, analyze
from dbayes.conditions.storage.paths import SessionFiles
from dbayes.experiment.cli.corrections import withdraw_participant
from dbayes.experiment.cli.maintenance import repair_study
from helpers.lab import create_lab_session, load_session, make_trigger, run_headless_session
from helpers.studies import read_directory_files
from helpers.window_driver import read_log_rows

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="only Windows locks an open file")
SHARE_READ = 1


@contextmanager
def lock_like_excel(path):
    import _winapi

    access = _winapi.GENERIC_READ | _winapi.GENERIC_WRITE
    handle = _winapi.CreateFile(str(path), access, SHARE_READ, 0, _winapi.OPEN_EXISTING, 0, 0)
    try:
        yield
    finally:
        _winapi.CloseHandle(handle)


def test_log_locked_during_session_loses_no_trials(tmp_path):
    files = create_lab_session(tmp_path, "pilot")
    with ExitStack() as stack:
        run_headless_session(
            files,
            make_trigger(
                "blank", files, 5, lambda: stack.enter_context(lock_like_excel(files.get_trial_log_path("estimation")))
            ),
        )
        assert len(read_log_rows(tmp_path, "estimation")) == 5 and not load_session(files).unfinished_tasks
        with pytest.raises(UserError, match="Close Excel"):
            repair_study(tmp_path)
    repair_study(tmp_path)
    assert len(read_log_rows(tmp_path, "estimation")) == 15 and not load_session(files).notes


def test_locked_result_table_leaves_results_and_data_unchanged(lab_study, tmp_path):
    study, _backup_directory = lab_study
    analyze(study, study / "results", report=False)
    original_files = read_directory_files(tmp_path)
    with lock_like_excel(study / "results" / "tables" / "set_points.csv"):
        with pytest.raises(PermissionError):
            analyze(study, study / "results", report=False, as_published=True)
        with pytest.raises(PermissionError):
            withdraw_participant("P02", study, confirmed=True)
    assert read_directory_files(tmp_path) == original_files


def test_withdraw_rolls_back_when_log_is_locked(lab_study, tmp_path):
    study, _backup_directory = lab_study
    original_files = read_directory_files(tmp_path)
    with (
        lock_like_excel(SessionFiles.from_study(study, "P02").get_trial_log_path("decision")),
        pytest.raises(PermissionError),
    ):
        withdraw_participant("P02", study, confirmed=True)
    assert read_directory_files(tmp_path) == original_files
