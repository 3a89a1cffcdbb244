"""Exclusions, counterbalancing, and the Psych-DS layout of a study directory."""

import csv
import json
import re
import shutil

import pandas as pd
import pytest

from dbayes.analysis import UserError, analyze
from dbayes.conditions.design.protocol_files import load_protocol
from dbayes.conditions.storage.counterbalancing import get_next_orders
from dbayes.conditions.storage.exclusions import replace_participant_id
from dbayes.conditions.storage.inventory import read_inventory
from helpers.studies import find_trial_log, make_simulated_study


def test_missing_log_is_an_error(study):
    find_trial_log(study, "decision", "sim002").unlink()
    with pytest.raises(UserError, match="is missing"):
        analyze(study)


def test_duplicate_session_is_an_error(study):
    shutil.copytree(study / "data" / "subject-sim001", study / "data" / "subject-sim001 - Copy")
    with pytest.raises(UserError, match="same ID"):
        analyze(study)


@pytest.mark.slow
def test_exclusion_preserves_logs_and_escapes_reason(tmp_path):
    study = make_simulated_study(tmp_path / "study", protocol="pilot", participants=3)
    reason = "=1+1 <script>alert(1)</script>"
    (study / "exclusions.yaml").write_text(
        f"- participant: sim002\n  task: decision\n  reason: {reason}\n", encoding="utf-8"
    )
    find_trial_log(study, "decision", "sim002").write_text("damaged\nbeyond repair\n", encoding="utf-8")
    results = analyze(study, tmp_path / "out")
    assert set(results.max_point.participant) == {"sim001", "sim003"}
    assert "sim002" in set(results.distortion.participant)
    assert find_trial_log(study, "decision", "sim002").read_text(encoding="utf-8").startswith("damaged")
    report = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert "<script" not in report and "excluded from the decision task (=1+1 &lt;script&gt;" in report
    notes = pd.read_csv(tmp_path / "out" / "tables" / "notes.csv").note
    assert notes.str.contains(reason, regex=False).any() and not notes.str.match("[=+@-]").any()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("- participant: sim1\n  reason: x", "line 1: this study has no participant 'sim1'. Did you mean 'sim001'"),
        ("- participant: sim001\n  task: decisions\n  reason: x", "line 2"),
        ("- participant: sim001", "reason' is missing"),
        ("participant: sim001", "must be a list"),
    ],
)
def test_invalid_exclusions_are_rejected(study, text, message):
    (study / "exclusions.yaml").write_text(text, encoding="utf-8")
    with pytest.raises(UserError, match=message):
        analyze(study)


def test_replacement_inherits_order_of_excluded_participant(tmp_path):
    protocol = load_protocol("pilot")
    make_simulated_study(tmp_path, protocol="pilot", participants=8)
    assert [manifest.order for _, manifest in read_inventory(tmp_path).sessions] == [1, 2, 3, 4, 5, 6, 1, 2]
    (tmp_path / "exclusions.yaml").write_text("- {participant: sim005, reason: ill}", encoding="utf-8")
    assert get_next_orders(read_inventory(tmp_path), protocol, "simulated", 2) == [5, 3]
    assert get_next_orders(read_inventory(tmp_path), protocol, "lab") == [1]


def test_study_directory_conforms_to_psych_ds(study):
    description = json.loads((study / "dataset_description.json").read_bytes())
    assert (description["@context"], description["@type"]) == ("https://schema.org", "Dataset")
    assert description["name"] and description["description"]
    variables = {
        variable["name"] for variable in description["variableMeasured"] if variable["@type"] == "PropertyValue"
    }
    log_paths = list(study.glob("data/**/*.csv"))
    assert len(log_paths) == 18
    for log_path in log_paths:
        assert re.fullmatch(r"((subject|session|task|description)-[a-zA-Z0-9]+_)+data\.csv", log_path.name)
        header, *lines = csv.reader(log_path.read_text(encoding="utf-8").splitlines())
        assert set(header) <= variables and len(set(header)) == len(header)
        assert {len(line) for line in lines} == {len(header)}


def test_dataset_description_lists_logged_columns_and_preserves_user_keys(tmp_path, write_file):
    study = make_simulated_study(tmp_path / "one task", protocol=write_file("extends: pilot\ntasks: decision"))
    path = study / "dataset_description.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | {"license": "CC-BY-4.0"}), encoding="utf-8")
    for _ in range(2):
        description = json.loads(path.read_bytes())
        logged_columns = {name for log_path in study.glob("data/*/*.csv") for name in pd.read_csv(log_path, nrows=0)}
        assert {variable["name"] for variable in description["variableMeasured"]} == logged_columns and description[
            "license"
        ]
        make_simulated_study(study, protocol="pilot")
    assert "estimate" in logged_columns


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_replace_participant_id_preserves_comments_in_exclusions(tmp_path, encoding, newline):
    text = "# Prüfung\n- participant: P01\n  reason: ill\n- participant: P02\n  reason: late\n"
    (tmp_path / "exclusions.yaml").write_text(text, encoding=encoding, newline=newline)
    assert replace_participant_id(tmp_path, "P01", "P03") == text.replace("P01", "P03").encode()
    assert replace_participant_id(tmp_path, "P01", None) == "# Prüfung\n- participant: P02\n  reason: late\n".encode()
