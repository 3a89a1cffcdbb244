"""`rename` and `withdraw` are atomic, and are recorded in the study's history."""

import shutil

import pandas as pd
import pytest

from dbayes.analysis import UserError, analyze
from dbayes.conditions.storage.history import read_history
from dbayes.conditions.storage.inventory import read_inventory
from dbayes.conditions.storage.paths import SessionFiles
from dbayes.conditions.storage.session_writing import open_session
from dbayes.experiment.cli.corrections import rename_participant, withdraw_participant
from dbayes.experiment.cli.maintenance import run_backup
from helpers.lab import create_lab_session, get_stimuli_and_scores, load_session, make_trigger, run_headless_session
from helpers.studies import get_methods_text, read_directory_files

EXCLUSIONS = """\
# Agreed at the lab meeting
- participant: P02   # the second
  task: decision
  reason: |
    Said that they
    misunderstood
- {participant: P01, task: estimation, trials: 2, reason: Sneezed}
# Late
- reason: Came late
  task: estimation
  participant: "P02"
  trials:
    - 1
"""


@pytest.fixture
def lab_study_with_exclusions(lab_study):
    study, _backup_directory = lab_study
    (study / "exclusions.yaml").write_text(EXCLUSIONS, encoding="utf-8")
    run_backup(study, None)
    return lab_study


def find_files_mentioning(participant_id, directory):
    return [
        name
        for name, data in read_directory_files(directory).items()
        if participant_id in name or participant_id.encode() in data
    ]


def test_rename_preserves_session_data(lab_study_with_exclusions):
    study, backup_directory = lab_study_with_exclusions
    original = get_stimuli_and_scores(load_session(SessionFiles.from_study(study, "P02")))
    rename_participant("P02", "P20", study)
    for directory in lab_study_with_exclusions:
        session = load_session(SessionFiles.from_study(directory, "P20"))
        assert get_stimuli_and_scores(session) == original and session.notes == []
        assert find_files_mentioning("P02", directory) == ["history.yaml"]
    expected = EXCLUSIONS.replace('"P02"', "P20").replace("P02", "P20")
    assert (study / "exclusions.yaml").read_text(encoding="utf-8") == expected
    assert [(entry.participant, entry.to) for entry in read_history(backup_directory)] == [("P02", "P20")]
    assert read_directory_files(study / "data") == read_directory_files(backup_directory / "data")


@pytest.mark.parametrize("new_id", ["P7", "07"])
def test_partial_session_saved_by_spreadsheet_resumes_after_rename(tmp_path, new_id):
    files = create_lab_session(tmp_path, "pilot", participant_id="007")
    run_headless_session(files, make_trigger("feedback", files, 5, lambda: "signal"))
    pd.read_csv(files.get_trial_log_path("estimation")).to_csv(
        files.get_trial_log_path("estimation"), sep=";", decimal=",", index=False
    )
    rename_participant("007", new_id, tmp_path)
    renamed = SessionFiles.from_study(tmp_path, new_id)
    run_headless_session(renamed)
    session = load_session(renamed)
    assert not session.unfinished_tasks and session.manifest.edited == (renamed.get_trial_log_path("estimation").name,)


@pytest.mark.parametrize(
    ("old_id", "new_id", "message"),
    [("P01", "p2", "already has"), ("P09", "P10", "no participant"), ("P01", "P 1", "not an ID")],
)
def test_invalid_rename_changes_no_files(lab_study_with_exclusions, tmp_path, old_id, new_id, message):
    original = read_directory_files(tmp_path)
    with pytest.raises(UserError, match=message):
        rename_participant(old_id, new_id, lab_study_with_exclusions[0])
    assert read_directory_files(tmp_path) == original


def test_withdraw_erases_results_copies_exclusions_and_backup(lab_study_with_exclusions):
    study, backup_directory = lab_study_with_exclusions
    analyze(study, study / "results", report=False)
    analyze(study / "data" / "subject-P01", study / "results" / "subject-P01", report=False)
    (study / "results" / "tables" / "mine.csv").write_text("a,b", encoding="utf-8")
    shutil.copytree(study / "data" / "subject-P02", study / "spare" / "subject-P02")
    shutil.copy(SessionFiles.from_study(study, "P02").get_trial_log_path("decision"), study)
    withdraw_participant("P02", study, confirmed=True)
    assert find_files_mentioning("P02", study) == find_files_mentioning("P02", backup_directory) == ["history.yaml"]
    assert (study / "exclusions.yaml").read_text(encoding="utf-8") == (
        "# Agreed at the lab meeting\n- {participant: P01, task: estimation, trials: 2, reason: Sneezed}\n# Late\n"
    )
    assert {"tables/mine.csv", "subject-P01/tables/participants.csv"} <= set(read_directory_files(study / "results"))
    with pytest.raises(UserError, match="someone who withdrew"):
        rename_participant("P01", "P2", study)
    assert "1 participant took part. The data of 1 more were withdrawn" in get_methods_text(analyze(study))


def test_withdraw_cleans_up_after_manual_directory_deletion(lab_study_with_exclusions):
    study, backup_directory = lab_study_with_exclusions
    analyze(study, study / "results", report=False)
    shutil.rmtree(study / "data" / "subject-P02")
    assert "dbayes withdraw" in read_inventory(study).warnings[0]
    withdraw_participant("P02", study, confirmed=True)
    assert (
        find_files_mentioning("P02", study) == find_files_mentioning("P02", backup_directory) == ["history.yaml"]
        and not read_inventory(study).warnings
    )


CORRECTIONS = {
    "rename": lambda study: rename_participant("P02", "P20", study),
    "withdraw": lambda study: withdraw_participant("P02", study, True),
}


@pytest.mark.parametrize("command", CORRECTIONS)
def test_correction_is_rejected_during_sitting_or_without_backup(lab_study_with_exclusions, tmp_path, command):
    study, backup_directory = lab_study_with_exclusions
    original = read_directory_files(study)
    with open_session(SessionFiles.from_study(study, "P02")), pytest.raises(UserError, match="being run right now"):
        CORRECTIONS[command](study)
    backup_directory.rename(tmp_path / "disconnected")
    with pytest.raises(UserError, match="Connect that drive"):
        CORRECTIONS[command](study)
    assert read_directory_files(study) == original


def test_withdraw_requires_id_confirmation(lab_study_with_exclusions, run_cli):
    study, _backup_directory = lab_study_with_exclusions
    assert "Nothing was changed" in run_cli("withdraw", "P02", "--data", study, stdin_text="y\n", fails=True)
    assert (study / "data" / "subject-P02").exists()
    assert "Erased" in run_cli("withdraw", "P02", "--data", study, stdin_text="P02\n")
