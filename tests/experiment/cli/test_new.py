"""Study creation with `dbayes new`, the study's protocol, the ID prompt and the launchers."""

import subprocess
import sys

import pytest
import typer

from dbayes.conditions.design.protocol_files import list_bundled_protocols, load_protocol
from dbayes.conditions.errors import UserError
from dbayes.conditions.storage.current_study import find_current_study
from dbayes.conditions.storage.inventory import read_inventory
from dbayes.conditions.storage.session_writing import create_session
from dbayes.experiment.cli.enrolment import (
    Enrolment,
    SessionOptions,
    load_study_protocol,
    make_manifest,
    prompt_for_enrolment,
)
from dbayes.experiment.cli.new import create_study
from helpers.lab import create_lab_session, make_trigger, run_headless_session
from helpers.machine import ROOT

SPECIAL_CHARACTER_PROTOCOL = """
extends: pilot
pen: {gain: 1.5}
payment: {currency: "#"}
text: {either: "null", closing: "שלום: {hourly_rate} # 1,000", welcome: ["a\\n\\nb", "- c"]}
"""


@pytest.mark.parametrize(
    "source", [*list_bundled_protocols(), SPECIAL_CHARACTER_PROTOCOL], ids=lambda source: source[:20].strip()
)
def test_study_protocol_round_trips(tmp_path, write_file, monkeypatch, source):
    path = str(write_file(source)) if "\n" in source else source
    create_study(tmp_path / "ours", path, None)
    monkeypatch.chdir(tmp_path / "ours" / "data")
    assert load_study_protocol(find_current_study()) == load_protocol(path)


def test_new_rejects_checkout_study_and_nonempty_directories(study, tmp_path):
    (tmp_path / "thesis.docx").touch()
    for directory, message in (
        (ROOT / "study-of-mine", "inside the dbayes directory"),
        (study, "already a study"),
        (study / "second", "already a study"),
        (tmp_path, "is not empty"),
    ):
        with pytest.raises(UserError, match=message):
            create_study(directory, "paper", None)
        assert not (directory / "protocol.yaml").exists()


def test_edited_protocol_file_requires_explicit_option(lab_study):
    study, _backup_directory = lab_study
    path = study / "protocol.yaml"
    path.write_text(path.read_text(encoding="utf-8") + "payment: {hourly_rate: 120}\n", encoding="utf-8")
    with pytest.raises(UserError, match=r"last participant's protocol in payment\.hourly_rate"):
        load_study_protocol(study)
    run_headless_session(create_lab_session(study, path, participant_id="P03"))
    assert load_study_protocol(study).payment.hourly_rate == 120


def test_id_prompt_offers_resume_and_repeats_after_invalid_input(lab_study, monkeypatch, capsys):
    study, _backup_directory = lab_study
    files = create_lab_session(study, "pilot", participant_id="P03")
    run_headless_session(files, make_trigger("feedback", files, 3, lambda: "signal"))

    def prompt_with_inputs(*inputs):
        answers = iter(inputs)
        for name in ("prompt", "confirm"):
            monkeypatch.setattr(typer, name, lambda *_, **__: next(answers))
        return prompt_for_enrolment(read_inventory(study), resume=False)

    assert prompt_with_inputs("p3", True) == Enrolment("P03", files)
    assert prompt_with_inputs("P 4", "P01", "P03", False, "P40", False, "P04", True) == Enrolment("P04")
    assert "That session is finished" in capsys.readouterr().out


def test_concurrent_enrolments_get_different_orders(lab_study):
    study, _backup_directory = lab_study
    manifests = [
        make_manifest(read_inventory(study), Enrolment(participant_id), SessionOptions(rig="paper"))
        for participant_id in ("A", "B")
    ]
    assert [manifest.order for manifest in manifests] == [2, 2]
    with create_session(study, manifests[0], True) as first, create_session(study, manifests[1], True) as second:
        assert (first.manifest.order, second.manifest.order) == (2, 3)


@pytest.mark.slow
def test_launcher_works_from_any_working_directory(lab_study, tmp_path):
    study, _backup_directory = lab_study
    (launcher,) = study.glob("Make the report.*")
    command = ["cmd", "/c", launcher] if sys.platform == "win32" else [launcher]
    result = subprocess.run(command, cwd=tmp_path, input=b"\r\n", capture_output=True)
    assert b"2 participants" in result.stdout and (study / "results" / "report.html").exists()
