"""Event markers for external equipment, such as an EEG amplifier or an eye tracker."""

import time
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from dbayes.conditions.storage.records import MarkerRow

# Each code is one byte. Text pages that are not listed use DEFAULT_PAGE_CODE.
PHASE_CODES = {
    "blank": 1, "preview": 10, "home": 11, "hold": 12, "ready": 13, "respond": 20, "answered": 21, "feedback": 30,
    "too_slow": 31, "dots_off": 40, "paused": 50,
}  # fmt: skip
DEFAULT_PAGE_CODE = 2
# Added to the codes of a practice trial, so that the code alone distinguishes practice from main trials.
PRACTICE_CODE_OFFSET = 100


class Marker(NamedTuple):
    """The onset of a phase or event, as passed to a marker hook.

    `time_s` is the flip time, from the start of the sitting. Between trials, `task` and `trial` are None. `condition`
    holds the trial's `n_points` and its `penalty`, or its `configuration` and `probability`.
    """

    phase: str
    code: int
    time_s: float
    participant: str
    task: str | None
    trial: int | None
    practice: bool
    condition: Mapping[str, object]


MarkerHook = Callable[[Marker], object]


class MarkerSender:
    """Dispatcher of markers to hooks. `pending_rows` holds the markers that were sent and are not yet logged."""

    def __init__(self, hooks: Sequence[MarkerHook], participant: str) -> None:
        self.pending_rows: list[MarkerRow] = []
        self.sitting: int | None = None
        self._hooks = hooks
        self._participant = participant
        self.set_trial(None, None, practice=False, condition={})

    def set_trial(self, task: str | None, trial: int | None, practice: bool, condition: Mapping[str, object]) -> None:
        self._trial_marker = Marker("", 0, 0.0, self._participant, task, trial, practice, condition)

    def send_marker(self, phase: str, time_s: float) -> None:
        """Call every hook. Exceptions are logged and not raised, because trials remain valid without markers."""
        if not self._hooks:
            return
        code = PHASE_CODES.get(phase, DEFAULT_PAGE_CODE) + (PRACTICE_CODE_OFFSET if self._trial_marker.practice else 0)
        marker, failures = self._trial_marker._replace(phase=phase, code=code, time_s=time_s), []
        start_s = time.perf_counter()
        for hook in self._hooks:
            try:
                hook(marker)
            except Exception as error:
                failures.append(f"{type(error).__name__}: {' '.join(str(error).split())}")
        record = {"sending_s": round(time.perf_counter() - start_s, 5), "failure": "; ".join(failures) or None}
        record |= {
            "sitting": self.sitting,
            "task": marker.task,
            "trial": marker.trial,
            "practice": int(marker.practice),
        }
        self.pending_rows.append(MarkerRow.model_validate({"time_s": time_s, "phase": phase, "code": code, **record}))
