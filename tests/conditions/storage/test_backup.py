"""Backups are incremental, `status` reports what they lack, and corrupt files never overwrite valid copies."""

import shutil

import pytest

from dbayes.conditions.errors import UserError
from dbayes.conditions.storage import backup as backup_module
from dbayes.conditions.storage.paths import SessionFiles
from dbayes.experiment.cli.maintenance import back_up_if_configured, run_backup
from dbayes.experiment.cli.status import print_status
from helpers.lab import create_lab_session, load_session, make_trigger, run_headless_session
from helpers.studies import read_directory_files


def test_backup_copies_each_sitting_and_status_lists_outdated_sessions(lab_study, capsys):
    study, backup_directory = lab_study
    files = create_lab_session(study, "pilot", participant_id="P03")
    for on_scene in (make_trigger("feedback", files, 3, lambda: "signal"), lambda scene: None):
        run_headless_session(files, on_scene)
        print_status(study)
        assert "or incomplete for: P03." in capsys.readouterr().out
        back_up_if_configured(study)
        print_status(study)
        assert "Everyone is in the backup" in capsys.readouterr().out
        assert read_directory_files(backup_directory / "data") == read_directory_files(study / "data")
    assert not load_session(SessionFiles.from_study(backup_directory, "P03")).unfinished_tasks


def test_backup_reports_disconnected_drive_and_resumes(lab_study, tmp_path, capsys):
    study, backup_directory = lab_study
    moved_directory = backup_directory.rename(tmp_path / "disconnected")
    run_headless_session(create_lab_session(study, "pilot", participant_id="P03"))
    back_up_if_configured(study)
    assert "NOT BACKED UP" in capsys.readouterr().out and not backup_directory.exists()
    moved_directory.rename(backup_directory)
    run_backup(study, None)
    assert read_directory_files(backup_directory / "data") == read_directory_files(study / "data")


def test_backup_preserves_valid_copy_of_corrupt_file(lab_study):
    study, backup_directory = lab_study
    files = create_lab_session(study, "pilot", participant_id="P03")
    run_headless_session(files, make_trigger("feedback", files, 9, lambda: "signal"))
    run_backup(study, None)
    log_path, expected_contents = files.get_trial_log_path("estimation"), read_directory_files(backup_directory)
    original_log = log_path.read_bytes()
    log_path.write_bytes(b"".join(original_log.splitlines(keepends=True)[:4]))
    SessionFiles.from_study(study, "P01").manifest.write_bytes(b"")
    run_backup(study, None)
    assert read_directory_files(backup_directory) == expected_contents
    run_headless_session(files)
    run_backup(study, None)
    assert original_log in read_directory_files(backup_directory).values()


def test_backup_rejects_copy_that_fails_verification(lab_study, monkeypatch, capsys):
    study, _backup_directory = lab_study
    run_headless_session(create_lab_session(study, "pilot", participant_id="P03"))
    original_write = backup_module.write_atomic
    monkeypatch.setattr(
        backup_module,
        "write_atomic",
        lambda path, data: original_write(path, data[::-1] if "task-" in path.name else data),
    )
    with pytest.raises(UserError, match="failed verification"):
        run_backup(study, None)
    print_status(study)
    assert "or incomplete for: P03." in capsys.readouterr().out


def test_shared_backup_rejects_id_collision(lab_study, tmp_path):
    study, backup_directory = lab_study
    second_study = shutil.copytree(study, tmp_path / "computer 2")
    run_headless_session(create_lab_session(study, "pilot", participant_id="P03"))
    run_backup(study, None)
    expected_contents = read_directory_files(backup_directory / "data" / "subject-P03")
    for participant_id in ("P03", "P04"):
        run_headless_session(create_lab_session(second_study, "pilot", participant_id=participant_id, seed=9))
    with pytest.raises(UserError, match="a different participant with the same ID"):
        run_backup(second_study, None)
    assert (
        read_directory_files(backup_directory / "data" / "subject-P03") == expected_contents
        and (backup_directory / "data" / "subject-P04").exists()
    )


def test_backup_rejects_nested_or_occupied_directory(lab_study, tmp_path):
    _other_study, other_backup_directory = lab_study
    study = create_lab_session(tmp_path / "study", "pilot").study_directory
    for directory, message in (
        (other_backup_directory, "is not this study's backup"),
        (study / "backup", "are nested"),
    ):
        with pytest.raises(UserError, match=message):
            run_backup(study, directory)


def test_backup_skips_edited_log_and_repairs_corrupt_copy(lab_study):
    study, backup_directory = lab_study
    expected_contents = read_directory_files(backup_directory / "data")
    edited_log_path, corrupt_backup_path = (
        SessionFiles.from_study(study, "P01").get_trial_log_path("decision"),
        SessionFiles.from_study(backup_directory, "P02").pen,
    )
    edited_log_path.write_bytes(edited_log_path.read_bytes().replace(b",1", b",about 1"))
    corrupt_backup_path.write_bytes(corrupt_backup_path.read_bytes().replace(b"1", b"9"))
    run_backup(study, None)
    assert {
        name: data
        for name, data in read_directory_files(backup_directory / "data").items()
        if name in expected_contents
    } == expected_contents
