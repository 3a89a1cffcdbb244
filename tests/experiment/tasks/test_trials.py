"""The trial code, stepped frame by frame."""

from collections import Counter

import pytest

from dbayes.conditions.design.schedule import generate_decision_schedule, generate_estimation_schedule
from dbayes.conditions.storage.records import EstimationRow
from dbayes.experiment.engine.scene import InputState, PressEvent, Text
from dbayes.experiment.tasks.decision import DecisionTask
from dbayes.experiment.tasks.estimation import EstimationTask
from helpers.designs import PAPER, RIG


def count_frames_by_phase(scenes, get_position, frame_s, first_press_frame):
    """Step a trial without dropped frames, pressing from `first_press_frame` on.

    Return the frame counts and its result.
    """
    phases, scene = [], next(scenes)
    for frame in range(10_000):
        phases.append(scene.phase)
        position = get_position(frame)
        try:
            scene = scenes.send(
                InputState(
                    frame * frame_s,
                    position,
                    PressEvent(frame * frame_s, *position) if frame >= first_press_frame else None,
                )
            )
        except StopIteration as stop:
            return Counter(phases), stop.value
    raise AssertionError("the trial did not end")


@pytest.mark.parametrize("hz", [60, 120, 144])
def test_timed_phases_last_whole_frames_and_ignore_presses(hz):
    task = EstimationTask(PAPER, RIG, 1 / hz, generate_estimation_schedule(PAPER, 0), False)
    counts, record = count_frames_by_phase(task.collect_response(0, InputState(0), 0), lambda _: (300, 0), 1 / hz, 0)
    assert counts == {"preview": hz, "respond": 1} and record["estimate"] == 1
    row = EstimationRow(participant="a", **record)
    assert count_frames_by_phase(task.show_feedback(row, 0), lambda _: (0, 0), 1 / hz, 0)[0] == {"feedback": 2.5 * hz}
    task = DecisionTask(PAPER, RIG, 1 / hz, generate_decision_schedule(PAPER, 0), False)
    ready_frame_count = round(task.schedule.ready_s[0] * hz)
    counts, _ = count_frames_by_phase(
        task.collect_response(0, InputState(0), 0),
        lambda frame: task.layout.start_position if frame <= hz + ready_frame_count else (0, 50),
        1 / hz,
        0,
    )
    assert counts == {"home": 1, "hold": hz, "ready": ready_frame_count, "respond": 1}


def test_leaving_start_square_restarts_hold():
    task = DecisionTask(PAPER, RIG, 1 / 60, generate_decision_schedule(PAPER, 0), False)
    counts, _ = count_frames_by_phase(
        task.collect_response(0, InputState(0), 0),
        lambda frame: (7, -84) if frame == 59 or frame > 400 else task.layout.start_position,
        1 / 60,
        0,
    )
    assert counts["hold"] == 59 + 60


def test_next_scene_uses_latest_position_and_only_preloaded_text():
    task = DecisionTask(PAPER, RIG, 1 / 60, generate_decision_schedule(PAPER, 0), False)
    preloaded_shapes = {drawable.shape for drawable in task.get_preload_drawables(123.4)}
    scenes = task.collect_response(0, InputState(0), 123.4)
    next(scenes)
    for frame in range(300):
        position = (frame % 5, -84.0) if frame < 150 else (frame - 150.0, frame - 200.0)
        scene = scenes.send(InputState(frame / 60, position))
        assert scene.offset == position
        assert {drawable.shape for drawable in scene.fixed if isinstance(drawable.shape, Text)} <= preloaded_shapes
