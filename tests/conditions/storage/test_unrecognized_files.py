"""Misplaced, duplicated and truncated files are reported."""

import shutil

import pytest

from dbayes.analysis import UserError
from dbayes.analysis.data.loading import load_study
from dbayes.conditions.storage.inventory import read_inventory
from dbayes.conditions.storage.session_reading import read_session
from dbayes.experiment.cli.status import print_status
from helpers.studies import find_trial_log


def collect_reports(study, capsys):
    """Return the notes of the analysis and the output of `status`, as two strings."""
    print_status(study)
    loaded_study = load_study(study)
    notes = [note.note for source in (loaded_study, *loaded_study.cells) for note in source.notes]
    return " ".join(notes), capsys.readouterr().out


@pytest.mark.parametrize("parent", ["", "data/booth2", "data/subject-sim003"])
def test_misplaced_session_is_reported(study, tmp_path, capsys, parent):
    temporary_directory = shutil.move(study / "data" / "subject-sim003", tmp_path)
    (study / parent).mkdir(exist_ok=True)
    shutil.move(temporary_directory, study / parent)
    expected = f"{study / parent / 'subject-sim003'} contains a session that is not read"
    assert all(expected in report for report in collect_reports(study, capsys))


@pytest.mark.parametrize(
    "stem_template", ["{} (conflicted copy 2027-01-02)", "{}-BOOTH2", "{}.sync-conflict-1", "Copy of {}"]
)
def test_sync_conflict_copies_are_reported(study, capsys, stem_template):
    originals = (find_trial_log(study, "decision"), study / "exclusions.yaml")
    copies = [shutil.copy(path, path.with_stem(stem_template.format(path.stem))) for path in originals]
    assert all(f"{path.name} is not read" in report for report in collect_reports(study, capsys) for path in copies)


def test_spreadsheet_lock_files_are_not_reported(study):
    log_path = find_trial_log(study, "decision")
    for name in (f"~${log_path.name}", f".~lock.{log_path.name}#", f"._{log_path.name}"):
        log_path.with_name(name).touch()
    inventory = read_inventory(study)
    assert inventory.warnings == []
    assert [read_session(*session).notes for session in inventory.sessions] == [[], [], []]


def test_emptied_log_is_an_error_not_an_unstarted_task(study, capsys):
    find_trial_log(study, "decision").write_bytes(b"")
    print_status(study)
    assert "unreadable" in capsys.readouterr().out
    with pytest.raises(UserError, match="has been emptied"):
        load_study(study)


def test_truncated_log_is_reported(study, capsys):
    log_path = find_trial_log(study, "decision")
    log_path.write_bytes(b"".join(log_path.read_bytes().splitlines(keepends=True)[:61]))
    assert all(f"{log_path.name} was edited" in report for report in collect_reports(study, capsys))
