"""The base class of one participant's trials in any task."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from dbayes.conditions.arrays import Floats, Ints, Mask
from dbayes.conditions.design.protocol import Protocol
from dbayes.conditions.storage.records import TrialRow

R = TypeVar("R", bound=TrialRow)


class QualityMetric(NamedTuple):
    """One quality metric, with the bounds `lowest` and `highest` of its expected range."""

    measure: str
    value: float
    unit: str = ""
    lowest: float | None = None
    highest: float | None = None


class InclusionStatus(NamedTuple):
    """Whether a participant's trials are analysed and count in group results. `note` explains an exclusion."""

    is_analysed: bool = True
    is_in_group: bool = True
    note: str = ""


class Trials(ABC):
    """Arrays with one row per trial, in presentation order."""

    trial: Ints

    @classmethod
    @abstractmethod
    def from_rows(cls, rows: Sequence[Any], protocol: Protocol, excluded_trials: Collection[int] = ()) -> Self:
        """Convert log rows. Missed trials and `excluded_trials` remain only in the next trial's `samples.previous`."""

    @property
    @abstractmethod
    def n_points(self) -> Ints: ...

    @property
    @abstractmethod
    def alternating_half(self) -> Ints:
        """0 and 1 in alternation within each condition, shape (trials,), which gives two matched halves."""

    @abstractmethod
    def select_trials(self, mask: Mask) -> Self: ...

    @abstractmethod
    def get_inclusion_status(self, is_only_participant: bool) -> InclusionStatus:
        """Decide the inclusion. `is_only_participant` is true if no other participant has trials in this task."""

    @abstractmethod
    def compute_quality_metrics(self) -> Iterator[QualityMetric]: ...


def pair_with_previous_rows(rows: Sequence[R], excluded_trials: Collection[int]) -> tuple[list[R], list[R | None]]:
    """Return the rows to analyse, and each one's preceding row in `rows`, or None."""
    by_trial = {row.trial: row for row in rows}
    included_rows = [row for row in rows if row.trial not in excluded_trials and not row.missed]
    return included_rows, [by_trial.get(row.trial - 1) for row in included_rows]


def lag_one_trial(values: Floats) -> Floats:
    return np.append(np.nan, values[:-1])


def pad_samples(samples: list[list[float]]) -> Floats:
    """Stack `samples` into shape (trials, maximum sample size), padded with NaN."""
    y_mm = np.full((len(samples), max(map(len, samples), default=0)), np.nan)
    for row, sample in zip(y_mm, samples):
        row[: len(sample)] = sample
    return y_mm


def compute_percentage(mask: ArrayLike) -> float:
    flags = np.asarray(mask, dtype=bool)
    return 100 * np.count_nonzero(flags) / max(flags.size, 1)


def compute_repeat_rate(responses: Floats, tolerance: float) -> QualityMetric:
    repeat_percentage = compute_percentage(np.abs(np.diff(responses)) < tolerance)
    return QualityMetric("same answer as on the trial before", repeat_percentage, "%", highest=50)


def is_nearly_constant(responses: Floats, max_range: float) -> bool:
    """Return whether the central 90 % of `responses` span less than `max_range`, which tolerates a few lapses.

    Constant responses would otherwise be fitted as a large distortion or offset.
    """
    if len(responses) <= 3:
        return False
    low, high = np.percentile(responses, [5, 95])
    return bool(high - low < max_range)
