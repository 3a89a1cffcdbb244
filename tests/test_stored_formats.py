"""Backward compatibility with the files that earlier releases stored."""

import json
from pathlib import Path

import pytest

from dbayes.analysis import analyze
from dbayes.calibration.profiles import load_rig
from dbayes.conditions.storage.inventory import read_inventory
from dbayes.conditions.storage.session_reading import read_session
from dbayes.experiment.replay.trials import replay_trials

STORED_DIRECTORY = Path(__file__).parent / "stored"


def test_format_1_study_and_rig_load_unchanged():
    """Load the format 1 samples. Never regenerate tests/stored: every later version must read these exact files."""
    ((files, manifest),) = read_inventory(STORED_DIRECTORY / "format-1").sessions
    assert manifest.model_dump(mode="json", exclude_unset=True) == json.loads(files.manifest.read_bytes())
    assert read_session(files, manifest).progress == "estimation 15/15, decision 16/16"
    results = analyze(STORED_DIRECTORY / "format-1")
    assert len(results.max_point) == 2 and "session" not in set(results.notes.analysis)
    assert load_rig(str(STORED_DIRECTORY / "format-1-rig.yaml")).tablet.gain_y == 1.33


@pytest.mark.parametrize("name", ["format-2", "format-2-imported"])
def test_format_2_study_loads_unchanged(name):
    ((files, manifest),) = read_inventory(STORED_DIRECTORY / name).sessions
    assert manifest.model_dump(mode="json", exclude_unset=True) == json.loads(files.manifest.read_bytes())
    assert "decision 16/16" in read_session(files, manifest).progress
    results = analyze(STORED_DIRECTORY / name)
    assert len(results.max_point) == 2 and "session" not in set(results.notes.analysis)


@pytest.mark.parametrize("name", ["format-1", "format-2"])
def test_stored_session_replay_matches_logged_rows(name):
    session = read_session(*read_inventory(STORED_DIRECTORY / name).sessions[0])
    for task, rows in session.rows.items():
        replays = replay_trials(session, task, [row.trial for row in rows])
        assert [replay.mismatched_columns for replay in replays] == [[]] * len(rows)
