"""Incremental logging of a sitting's trials, frames and events."""

from collections.abc import Callable
from typing import NamedTuple

from dbayes.conditions.storage.records import EventRow, TrialRow
from dbayes.conditions.storage.session_writing import SessionWriter
from dbayes.conditions.tasks.base import TaskName
from dbayes.experiment.engine.frame_loop import FrameLoop
from dbayes.experiment.engine.markers import MarkerSender
from dbayes.experiment.engine.pen_log import make_pen_record
from dbayes.experiment.engine.prompts import Prompts


class TrialKey(NamedTuple):
    """The identifier of the trial that frames and events belong to."""

    task: TaskName | None
    trial: int | None
    attempt: int | None
    practice: bool


BETWEEN_TRIALS = TrialKey(task=None, trial=None, attempt=None, practice=False)


class Recorder:
    def __init__(self, writer: SessionWriter, frame_loop: FrameLoop, prompts: Prompts, markers: MarkerSender) -> None:
        self._markers = markers
        self._writer = writer
        self._frame_loop = frame_loop
        self._prompts = prompts
        self._trial_key = BETWEEN_TRIALS
        self._has_marker_failure = False
        self._unsaved_trial: tuple[TaskName, TrialRow] | None = None

    def set_trial(self, trial_key: TrialKey) -> None:
        """Write the buffered frames under the current key, then switch to `trial_key`."""
        if self._frame_loop.frames:
            self._write_with_retry(self._write_frames)
        self._trial_key = trial_key

    def save_trial(self, task: TaskName, row: TrialRow) -> None:
        self._unsaved_trial = (task, row)
        self._write_with_retry(self._write_frames)
        self._write_with_retry(self._write_trial)
        if self._has_marker_failure:
            self._has_marker_failure = False
            self.save_event("marker_failed")

    def save_event(self, event: str) -> None:
        record = {"time_s": self._frame_loop.input_state.flip_s, "event": event} | self._get_trial_key_record()
        row = EventRow.model_validate(record)
        self._write_with_retry(lambda: self._writer.save_rows(self._writer.files.events, [row]))

    def flush_pending_data(self, writer: SessionWriter) -> None:
        """Write all buffered data to `writer`, which may be a recovery writer. Raises OSError without retrying."""
        self._writer = writer
        self._write_trial()
        self._write_frames()

    def _write_trial(self) -> None:
        if self._unsaved_trial:
            task, row = self._unsaved_trial
            self._writer.save_rows(self._writer.files.get_trial_log_path(task, bool(row.practice)), [row])
            self._unsaved_trial = None

    def _write_frames(self) -> None:
        key_record = self._get_trial_key_record() | {"attempt": self._trial_key.attempt}
        self._writer.save_frames(key_record | make_pen_record(frame) for frame in self._frame_loop.frames)
        self._frame_loop.frames.clear()
        if marker_rows := self._markers.pending_rows:
            self._writer.save_rows(self._writer.files.markers, marker_rows)
            self._has_marker_failure |= any(row.failure for row in marker_rows)
            marker_rows.clear()

    def _get_trial_key_record(self) -> dict[str, object]:
        trial_key = self._trial_key
        return {
            "sitting": self._writer.sitting_number,
            "task": trial_key.task,
            "trial": trial_key.trial,
            "practice": int(trial_key.practice),
        }

    def _write_with_retry(self, write: Callable[[], None]) -> None:
        """Call `write` until it succeeds. While it fails, the data stay in memory and the session is blocked."""
        has_failed = False
        while True:
            try:
                write()
                break
            except OSError as error:
                if self._writer.manifest.kind == "simulated":  # a simulation has no experimenter to prompt
                    raise
                has_failed = True
                self._prompts.handle_write_error(error)
        if has_failed:
            self.save_event("cannot_save")
