"""The reader for selected trials of a pen trace, which is too large to validate in full."""

import re
from collections import defaultdict
from collections.abc import Iterable

from dbayes.conditions.storage.log_reading import read_log
from dbayes.conditions.storage.paths import SessionFiles
from dbayes.conditions.storage.records import PenRow
from dbayes.conditions.tasks.base import TaskName


def read_pen_trace(
    files: SessionFiles, task: TaskName, trial_numbers: Iterable[int], phase: str | None = None
) -> dict[int, list[PenRow]]:
    """Read the frames of each trial's last attempt, which is the one with a response. Practice is excluded."""
    trial_pattern, phase_pattern = "|".join(map(str, trial_numbers)), phase or r"\w+"
    # The columns task, trial, attempt and phase are adjacent; \W+ matches any delimiter and quoting.
    line_filter = re.compile(rf"{task}\W+(?:{trial_pattern})\W+\d+\W+{phase_pattern}\W")
    frames_by_trial: defaultdict[int, list[PenRow]] = defaultdict(list)
    for row in read_log(files.pen, PenRow, line_filter).rows:
        if row.trial and not row.practice:
            frames_by_trial[row.trial].append(row)
    return {trial: _select_last_attempt(frames) for trial, frames in frames_by_trial.items()}


def _select_last_attempt(frames: list[PenRow]) -> list[PenRow]:
    last_key = max(map(_get_attempt_key, frames))
    attempt_frames = [frame for frame in frames if _get_attempt_key(frame) == last_key]
    return sorted(attempt_frames, key=lambda frame: frame.flip_s)


def _get_attempt_key(frame: PenRow) -> tuple[int, int]:
    return frame.sitting or 0, frame.attempt or 0
