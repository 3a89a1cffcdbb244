"""Task variants in the real trial code: boundary below, custom reward, viewing time and deadline."""

import numpy as np
import pytest

from dbayes.analysis import analyze
from dbayes.conditions.design.protocol_files import load_protocol
from dbayes.experiment.engine.scene import Disc, Text
from dbayes.experiment.replay.trials import replay_trials
from dbayes.experiment.setup.example_screens import make_example_screens
from dbayes.experiment.setup.screen_fit import check_fit
from helpers.designs import RIG
from helpers.lab import create_lab_session, get_stimuli_and_scores, load_session, make_trigger, run_headless_session
from helpers.studies import get_methods_text

COMBINED_VARIANTS_PROTOCOL = """
extends: pilot
population: {family: skew_normal}
estimation: {viewing_s: 0.5, deadline_s: 2.7, configurations: [S, SU], repetitions: 2}
decision:
  boundary_side: below
  reward: [[0, -20], [100, 100], [180, 10]]
  samples: twins
  passes: 2
  blocked_by: penalty
  viewing_s: 0.8
  deadline_s: 2.7
"""


def get_dot_drawables(scene):
    return [drawable for drawable in (*scene.fixed, *scene.moving) if isinstance(drawable.shape, Disc)]


@pytest.fixture
def session(tmp_path, write_file):
    files = create_lab_session(tmp_path / "study", write_file(COMBINED_VARIANTS_PROTOCOL))
    run_headless_session(files)
    return load_session(files)


def test_variant_session_resumes_and_replays(session, tmp_path, write_file):
    files = create_lab_session(tmp_path / "study", write_file(COMBINED_VARIANTS_PROTOCOL), participant_id="B")
    run_headless_session(files, make_trigger("preview", files, 5, lambda: "signal"))
    run_headless_session(files)
    resumed = load_session(files)
    assert [row["sample_y_mm"] for row in get_stimuli_and_scores(resumed)] == [
        row.sample_y_mm for row in session.all_rows
    ]
    for task, rows in resumed.rows.items():
        assert not any(replay.mismatched_columns for replay in replay_trials(resumed, task, range(1, len(rows) + 1)))


def test_viewing_time_and_deadline_are_enforced(session):
    for task, viewing_s in (("estimation", 0.5), ("decision", 0.8)):
        rows = session.rows[task]
        assert [row.viewed_s for row in rows] == pytest.approx([viewing_s] * len(rows), abs=0.009)
        assert {row.missed for row in rows} == {0, 1}
        assert all(row.rt_s is None if row.missed else row.rt_s <= 2.7 for row in rows)
        (replay,) = replay_trials(session, task, [1])
        for time_s, scene in replay.scenes[:-1]:
            assert bool(get_dot_drawables(scene)) == (time_s - replay.scenes[0].time_s < viewing_s - 0.009)


def test_custom_reward_and_flipped_layout(session):
    for row in session.rows["decision"]:
        expected_score = 0 if row.missed else np.interp(row.outcome_y_mm, [0, 100, 180], [-20, 100, 10])
        assert row.score == pytest.approx(row.penalty if (row.outcome_y_mm or 0) > 180 else expected_score, abs=1e-3)
    row = next(row for row in session.rows["decision"] if not row.missed)
    (replay,) = replay_trials(session, "decision", [row.trial])
    outcome = replay.scenes[-1].scene
    sample, new_dot = get_dot_drawables(outcome)
    assert [y for _, y in sample.positions] == [-y for y in row.sample_y_mm]
    assert outcome.offset[1] + new_dot.positions[0][1] == pytest.approx(144 - 60 - row.outcome_y_mm)


def test_instructions_describe_variants(write_file):
    protocol = load_protocol(write_file(COMBINED_VARIANTS_PROTOCOL))
    screens = make_example_screens(protocol, RIG)
    text = " ".join(
        drawable.shape.text
        for scene in screens.values()
        for drawable in scene.fixed
        if isinstance(drawable.shape, Text)
    )
    assert all(
        phrase in text for phrase in ("below the line", "red curve", "after 0.8 s", "2.7 s to answer", "Too slow")
    )
    assert not any(phrase in text for phrase in ("higher it lands", "above the line", "no time limit"))
    assert check_fit(protocol, RIG)[0].passed


@pytest.mark.slow
def test_report_excludes_missed_trials_and_describes_variants(session, tmp_path):
    results = analyze(session.files.study_directory, tmp_path / "out")
    assert len(results.set_points) == len([row for row in session.rows["decision"] if not row.missed])
    assert results.quality.query("measure == 'missed deadlines'").flagged.all()
    expected_phrases = (
        "skew-normal",
        "100 at 100 mm",
        "twins",
        "shown 2 times",
        "only one penalty",
        "disappeared 0.8 s",
        "2.7 s",
    )
    assert [phrase for phrase in expected_phrases if phrase not in get_methods_text(results)] == []
