"""An invalid file is reported, and blocks only the commands that depend on it."""

import shutil

import pytest

from dbayes.analysis import UserError, analyze
from dbayes.analysis.data.loading import load_study
from dbayes.analysis.tasks.decision.figures.pen import plot_pen_movements
from dbayes.conditions.storage.inventory import read_inventory
from dbayes.conditions.storage.paths import SessionFiles
from dbayes.experiment.cli.enrolment import SessionOptions, make_manifest, resolve_enrolment
from dbayes.experiment.cli.status import print_status
from helpers.lab import create_lab_session, load_session, make_trigger, run_headless_session
from helpers.studies import get_methods_text, make_simulated_study


def make_enrolment_manifest(study):
    inventory = read_inventory(study)
    return make_manifest(inventory, resolve_enrolment(inventory, "new", resume=False), SessionOptions("paper", "paper"))


@pytest.mark.parametrize("corrupt_content", [b"", b"\0" * 500, b'{"kind": "lab"', None])
def test_corrupt_manifest_affects_only_its_participant(study, capsys, corrupt_content):
    manifest_path = SessionFiles.from_study(study, "sim002").manifest
    if corrupt_content is None:
        manifest_path.unlink()
    else:
        manifest_path.write_bytes(corrupt_content)
    print_status(study)
    output, loaded_study = capsys.readouterr().out, load_study(study)
    assert "sim003" in output and "unreadable" in output and str(manifest_path) in output
    assert list(loaded_study.participants) == ["sim001", "sim003"] and str(manifest_path) in loaded_study.notes[0].note
    assert make_enrolment_manifest(study)
    with pytest.raises(UserError, match="cannot be read"):
        resolve_enrolment(read_inventory(study), "sim002", resume=False)


def test_methods_text_counts_unreadable_session(tmp_path):
    make_simulated_study(tmp_path, protocol="pilot", participants=2)
    SessionFiles.from_study(tmp_path, "sim002").manifest.write_bytes(b"")
    assert "The files of 1 more could not be read." in get_methods_text(analyze(tmp_path))


@pytest.mark.parametrize("scenario", ["duplicate session", "unknown ID", "invalid YAML"])
def test_ambiguous_inventory_blocks_only_analysis(study, capsys, scenario):
    if scenario == "duplicate session":
        shutil.copytree(study / "data" / "subject-sim001", study / "data" / "subject-sim001 - Copy")
    else:
        text = "- {participant: unknown, reason: asked}" if scenario == "unknown ID" else "- [\n"
        (study / "exclusions.yaml").write_text(text, encoding="utf-8")
    with pytest.raises(UserError) as error_info:
        load_study(study)
    print_status(study)
    assert str(error_info.value) in capsys.readouterr().out and make_enrolment_manifest(study)


def test_null_bytes_in_event_log_preserve_duration_and_resume(tmp_path):
    files = create_lab_session(tmp_path, "pilot")
    with pytest.raises(ZeroDivisionError):
        run_headless_session(files, make_trigger("respond", files, 6, lambda: 1 / 0))
    duration_s, events = load_session(files).duration_s, files.events.read_bytes()
    files.events.write_bytes(events[:80] + b"\0" * 60 + events[140:])
    assert load_session(files).duration_s == duration_s > 10
    run_headless_session(files)
    session = load_session(files)
    assert [row.trial for row in session.rows["estimation"] if row.attempt > 1] == [7]
    assert any(files.events.name in note for note in session.notes) and not session.unfinished_tasks


def test_pen_figure_tolerates_undecodable_trace(tmp_path):
    make_simulated_study(tmp_path, protocol="pilot", participants=2)
    pen_path = SessionFiles.from_study(tmp_path, "sim001").pen
    pen_path.write_bytes(pen_path.read_bytes().replace(b"respond", b"re\xff\xfeond", 1))
    results = analyze(tmp_path)
    figure = plot_pen_movements.plot(results)
    assert results.notes.note.str.contains(pen_path.name).any() and pen_path.name in figure.get_supxlabel()
    assert len(figure.axes[0].lines) > 10


def test_status_reports_every_unrecognized_data_file(study, capsys):
    names = ["data/notes.txt", "data/old/x.csv", "data/subject-sim001/consent.pdf"]
    for name in (*names, "data/Thumbs.db", "data/subject-sim001/.DS_Store", "my-script.R"):
        (study / name).parent.mkdir(exist_ok=True)
        (study / name).touch()
    print_status(study)
    output = capsys.readouterr().out
    assert output.count("not read") == 3 and all(name.split("/")[-1] in output for name in names)
