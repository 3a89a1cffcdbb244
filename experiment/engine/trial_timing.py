"""Timing and movement columns of a trial, computed from its frames between stimulus onset and the press."""

import math
from itertools import groupby, pairwise
from typing import Any

from dbayes.experiment.engine.scene import Frame

MOVEMENT_THRESHOLD_MM = 2
JUMP_THRESHOLD_MM = 80


def find_phase_onsets(frames: list[Frame]) -> list[Frame]:
    """Return the first frame of each run of consecutive frames with the same phase."""
    return [next(phase_frames) for _, phase_frames in groupby(frames, key=lambda frame: frame.phase)]


def compute_timing_columns(frames: list[Frame], foreperiod_s: float) -> dict[str, Any]:
    *_, foreperiod_onset, go_onset = find_phase_onsets(frames)
    last_state = frames[-1].input_state
    end_s = last_state.press.time_s if last_state.press else last_state.flip_s
    trajectory = [
        (frame.input_state.flip_s, frame.input_state.position)
        for frame in frames
        if frame.phase == go_onset.phase and frame.input_state.position
    ]
    positions = [position for _, position in trajectory]
    movement_onset_s = next(
        (time_s for time_s, position in trajectory if math.dist(position, positions[0]) > MOVEMENT_THRESHOLD_MM), None
    )
    return {
        "onset_s": frames[0].input_state.flip_s,
        "go_s": go_onset.input_state.flip_s,
        "rt_s": round(end_s - go_onset.input_state.flip_s, 4),
        "timed_error_s": round(go_onset.input_state.flip_s - foreperiod_onset.input_state.flip_s - foreperiod_s, 4),
        "movement_s": None if movement_onset_s is None else round(max(end_s - movement_onset_s, 0), 4),
        "frames": len(frames),
        # Exclude the first frame: if it is late, only the preceding blank phase is longer.
        "dropped_frames": sum(frame.input_state.dropped_frame_count for frame in frames[1:]),
        "pen_jumps": sum(math.dist(start, end) > JUMP_THRESHOLD_MM for start, end in pairwise(positions)),
    }
