"""Log writes tolerate crashes, file locks held by Excel, and concurrent dbayes processes."""

import errno
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from dbayes.conditions.errors import UserError
from dbayes.conditions.storage.log_bytes import get_pending_path
from dbayes.conditions.storage.log_writing import AppendLog, write_atomic
from dbayes.conditions.storage.records import EventRow
from dbayes.conditions.storage.session_writing import open_session
from dbayes.experiment.cli.maintenance import repair_study
from dbayes.experiment.cli.status import print_status
from helpers.lab import create_lab_session, get_stimuli_and_scores, load_session, make_trigger, run_headless_session

# The number of estimation trials in the protocol "pilot".
ESTIMATION_TRIAL_COUNT = 15


@pytest.fixture(scope="module")
def expected_trials(tmp_path_factory):
    """Return the stimuli and scores of an uninterrupted session."""
    files = create_lab_session(tmp_path_factory.mktemp("uninterrupted"), "pilot")
    run_headless_session(files)
    return get_stimuli_and_scores(load_session(files))


@pytest.fixture(scope="module")
def interrupted_session_template(tmp_path_factory):
    files = create_lab_session(tmp_path_factory.mktemp("interrupted"), "pilot")
    run_headless_session(files, make_trigger("feedback", files, 10, lambda: "signal"))
    return files


@pytest.fixture
def interrupted_session(interrupted_session_template, tmp_path):
    """Return the files of a writable session that was stopped after 10 estimation trials."""
    study = shutil.copytree(interrupted_session_template.study_directory, tmp_path / "study")
    return interrupted_session_template.relocate_to_study(study)


def count_estimation_rows(files):
    """Count the rows in the estimation log as another program would, without its pending file."""
    return len(pd.read_csv(files.get_trial_log_path("estimation")))


@pytest.mark.parametrize("removed_byte_count", [1, 2, 3, 40, 400])
@pytest.mark.parametrize("padding", [b"", b"\0" * 99], ids=["unpadded", "null-padded"])
def test_partial_last_row_is_moved_out_of_log(interrupted_session, expected_trials, removed_byte_count, padding):
    files = interrupted_session
    log_path = files.get_trial_log_path("estimation")
    log_path.write_bytes(log_path.read_bytes()[:-removed_byte_count] + padding)
    is_complete = removed_byte_count == 1 and not padding
    session = load_session(files)
    assert len(session.rows["estimation"]) == (10 if is_complete else 9)
    assert any("truncated" in note for note in session.notes) != is_complete
    run_headless_session(files, make_trigger("feedback", files, 14, lambda: "signal"))
    assert get_stimuli_and_scores(load_session(files)) == expected_trials[:14]
    assert Path(f"{log_path}.torn").exists() != is_complete


@pytest.mark.parametrize("is_lock_released", [True, False])
def test_locked_log_loses_no_rows(tmp_path, expected_trials, monkeypatch, capsys, is_lock_released):
    files, locked_paths, original_open = create_lab_session(tmp_path, "pilot"), set(), Path.open

    def open_unless_locked(path, mode="r", *args, **kwargs):
        if path in locked_paths and mode not in ("r", "rb"):
            raise PermissionError(errno.EACCES, "in use", str(path))
        return original_open(path, mode, *args, **kwargs)

    monkeypatch.setattr(Path, "open", open_unless_locked)
    lock_logs = make_trigger("blank", files, 5, lambda: locked_paths.update(files.logs))
    run_headless_session(
        files, lambda scene: locked_paths.clear() if is_lock_released and scene.phase == "home" else lock_logs(scene)
    )
    assert get_stimuli_and_scores(load_session(files)) == expected_trials
    assert count_estimation_rows(files) == (ESTIMATION_TRIAL_COUNT if is_lock_released else 5)
    assert bool(list(files.directory.glob("*.pending"))) == bool(load_session(files).notes) != is_lock_released
    locked_paths.clear()
    print_status(tmp_path)
    assert ("dbayes repair" in capsys.readouterr().out) != is_lock_released
    repair_study(tmp_path)
    assert "Every saved trial is in its log" in capsys.readouterr().out
    session = load_session(files)
    assert count_estimation_rows(files) == ESTIMATION_TRIAL_COUNT and not session.notes and not session.manifest.edited


def test_crash_during_pending_merge_does_not_duplicate_rows(interrupted_session, expected_trials):
    files = interrupted_session
    log_path = files.get_trial_log_path("estimation")
    header, *lines = log_path.read_bytes().splitlines(keepends=True)
    get_pending_path(log_path).write_bytes(header + b"".join(lines[-3:]))
    assert len(load_session(files).rows["estimation"]) == 10
    run_headless_session(files)
    assert get_stimuli_and_scores(load_session(files)) == expected_trials


def test_undeletable_pending_file_is_not_merged_twice(tmp_path, monkeypatch):
    log, original_unlink = AppendLog(tmp_path / "log.csv", ["trial", "practice"]), Path.unlink

    def unlink_unless_pending(path, **options):
        if path.suffix == ".pending":
            raise PermissionError(errno.EACCES, "in use")
        original_unlink(path, **options)

    log.append_rows([{"trial": 1, "practice": 0}])
    (tmp_path / "log.csv.pending").write_bytes(b"trial,practice\n2,0\n")
    with monkeypatch.context() as patch:
        patch.setattr(Path, "unlink", unlink_unless_pending)
        log.append_rows([{"trial": 3, "practice": 0}])
    log.append_rows([{"trial": 4, "practice": 0}])
    assert log.path.read_bytes() == b"trial,practice\n1,0\n2,0\n3,0\n4,0\n"


@pytest.mark.parametrize("delimiter", ";,")
def test_log_resaved_with_decimal_commas_is_not_appended_to(interrupted_session, expected_trials, delimiter):
    files = interrupted_session
    log_path = files.get_trial_log_path("estimation")
    pd.read_csv(log_path).to_csv(log_path, sep=delimiter, decimal=",", index=False)
    resaved_content = log_path.read_bytes()
    run_headless_session(files)
    assert get_stimuli_and_scores(load_session(files)) == expected_trials
    assert load_session(files).manifest.edited == (log_path.name,)
    repair_study(files.study_directory)
    assert get_stimuli_and_scores(load_session(files)) == expected_trials
    assert count_estimation_rows(files) == ESTIMATION_TRIAL_COUNT
    assert [path.read_bytes() for path in files.directory.glob("*.csv.*")] == [resaved_content]


def test_failed_atomic_write_preserves_file(tmp_path, monkeypatch):
    path = tmp_path / "manifest.json"
    path.write_bytes(b"original")

    def raise_disk_full(_descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", raise_disk_full)
    with pytest.raises(OSError):
        write_atomic(path, b"{}")
    assert path.read_bytes() == b"original" and list(tmp_path.iterdir()) == [path]


def test_session_lock_excludes_second_process(tmp_path):
    files = create_lab_session(tmp_path, "pilot")
    code = (
        "import sys; from pathlib import Path; from dbayes.conditions.storage.paths import SessionFiles;"
        "from dbayes.conditions.storage.session_writing import open_session;"
        "context = open_session(SessionFiles(Path(sys.argv[1]), '007')); context.__enter__();"
        "print(flush=True); input()"
    )
    command = [sys.executable, "-c", code, files.directory]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        with pytest.raises(UserError, match="being run right now"):
            run_headless_session(files)
        process.kill()
    assert run_headless_session(files) == "finished"


def test_unknown_column_is_rejected_before_writing(tmp_path):
    with pytest.raises(ValueError, match="trail"):
        EventRow(time_s=1, event="shown", trail=3)
    with open_session(create_lab_session(tmp_path, "pilot")) as writer, pytest.raises(ValueError, match="pen_x"):
        writer.save_frames([{"phase": "blank", "flip_s": 0.1}, {"phase": "blank", "flip_s": 0.2, "pen_x": 1}])
    assert not writer.files.pen.exists()


def test_append_adds_new_column_to_older_log(tmp_path):
    path = tmp_path / "log.csv"
    path.write_bytes(b'trial,dots,practice\n1,"[1,2]",0\n')
    AppendLog(path, ["trial", "new", "dots", "practice"]).append_rows([{"trial": 2, "new": 7, "practice": 0}])
    assert path.read_bytes() == b'trial,new,dots,practice\n1,,"[1,2]",0\n2,7,,0\n'


def test_append_to_undecodable_log_uses_pending_file(tmp_path):
    path, content = tmp_path / "log.csv", "trial,Prüfer,practice\n1,A,0\n".encode("cp1252")
    path.write_bytes(content)
    AppendLog(path, ["trial", "practice"]).append_rows([{"trial": 2, "practice": 0}])
    assert (path.read_bytes(), get_pending_path(path).read_bytes()) == (content, b"trial,practice\n2,0\n")


def test_add_missing_rows_is_idempotent(tmp_path):
    source_path, content = tmp_path / "recovered.csv", b"trial,failure,practice\n1,OSError: ,0\n"
    source_path.write_bytes(content)
    log = AppendLog(tmp_path / "log.csv", ["trial", "failure", "practice"])
    for _ in range(2):
        log.add_missing_rows(source_path)
    assert log.path.read_bytes() == content
