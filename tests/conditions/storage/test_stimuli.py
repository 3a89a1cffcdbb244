"""A resumed session has its original stimuli, even if NumPy's random generator has changed."""

import json
import shutil

import numpy as np
import pytest

from dbayes.conditions.errors import UserError
from dbayes.conditions.storage.paths import SessionFiles
from dbayes.conditions.storage.stimuli import has_stored_stimuli
from dbayes.experiment.replay.trials import replay_trials
from helpers.lab import create_lab_session, load_session, make_trigger, run_headless_session
from helpers.machine import ROOT

STIMULUS_COLUMNS = {
    "trial",
    "block",
    "sigma_mm",
    "sample_x_mm",
    "sample_y_mm",
    "upper_mm",
    "feedback_y_mm",
    "penalty",
    "ready_s",
}


def read_logged_stimuli(files):
    return [row.model_dump(include=STIMULUS_COLUMNS) for row in load_session(files).all_rows]


@pytest.fixture
def replace_numpy_rng(monkeypatch):
    def replace_generator():
        monkeypatch.setattr(np.random, "default_rng", lambda seed: np.random.Generator(np.random.Philox(seed)))

    return replace_generator


@pytest.fixture
def partial_session(tmp_path):
    """Return the stored format-1 session truncated after trial 7, and the stimuli of the complete session."""
    files = SessionFiles.from_study(
        shutil.copytree(ROOT / "tests" / "stored" / "format-1", tmp_path / "study"), "sim001"
    )
    expected_stimuli, log_path = read_logged_stimuli(files), files.get_trial_log_path("estimation")
    log_path.write_bytes(b"".join(log_path.read_bytes().splitlines(keepends=True)[:8]))
    for path in (
        files.get_trial_log_path("decision"),
        files.get_trial_log_path("decision", practice=True),
        files.events,
        files.pen,
    ):
        path.unlink()
    manifest = json.loads(files.manifest.read_bytes()) | {"kind": "lab", "checksums": {}}
    files.manifest.write_text(json.dumps(manifest), encoding="utf-8")
    return files, expected_stimuli


def test_resume_and_replay_use_stored_stimuli(tmp_path, replace_numpy_rng):
    reference_files, files = (
        create_lab_session(tmp_path, "pilot", participant_id="A"),
        create_lab_session(tmp_path, "pilot", participant_id="B"),
    )
    run_headless_session(reference_files)
    run_headless_session(files, make_trigger("feedback", files, 4, lambda: "signal"))
    replace_numpy_rng()
    run_headless_session(files)
    assert read_logged_stimuli(files) == read_logged_stimuli(reference_files)
    assert not any(replay.mismatched_columns for replay in replay_trials(load_session(files), "decision", range(1, 17)))


def test_format_1_resume_regenerates_original_stimuli(partial_session):
    files, expected_stimuli = partial_session
    run_headless_session(files)
    manifest = load_session(files).manifest
    assert (
        read_logged_stimuli(files) == expected_stimuli
        and manifest.format_version == 2
        and has_stored_stimuli(files, manifest)
    )


def test_format_1_resume_rejects_mismatched_stimuli(partial_session, replace_numpy_rng):
    files, expected_stimuli = partial_session
    replace_numpy_rng()
    with pytest.raises(UserError, match=r"the dots of trial 1 differ.*numpy==2\.\d.* dbayes repair"):
        run_headless_session(files)
    assert read_logged_stimuli(files) == expected_stimuli[:7]


def test_corrupt_stimuli_are_regenerated_only_if_checksum_matches(tmp_path, replace_numpy_rng):
    files = create_lab_session(tmp_path, "pilot")
    original_content = files.stimuli.read_bytes()
    files.stimuli.write_bytes(original_content.replace(b"1", b"2", 1))
    run_headless_session(files, make_trigger("feedback", files, 4, lambda: "signal"))
    assert files.stimuli.read_bytes() == original_content
    files.stimuli.unlink()
    replace_numpy_rng()
    with pytest.raises(UserError, match="Restore it from a backup"):
        run_headless_session(files)
