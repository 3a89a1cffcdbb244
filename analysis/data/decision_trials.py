"""One participant's decision trials as arrays."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from dbayes.analysis.data.samples import PreviousDecision, Samples
from dbayes.analysis.data.trials import (
    InclusionStatus,
    QualityMetric,
    Trials,
    compute_percentage,
    compute_repeat_rate,
    is_nearly_constant,
    lag_one_trial,
    pad_samples,
    pair_with_previous_rows,
)
from dbayes.conditions.arrays import Floats, Ints, Mask
from dbayes.conditions.design.protocol import Protocol
from dbayes.conditions.design.reward import compute_score, is_above_boundary
from dbayes.conditions.storage.records import DecisionRow
from dbayes.conditions.tasks.decision import DecisionSchedule

# The jitter of a stationary pen, which is a few pixels.
PEN_JITTER_MM = 2.0
# With a smaller proportion of a condition's trials, a single penalty would dominate the group mean.
MIN_CONDITION_PROPORTION = 0.25


@dataclass(frozen=True)
class DecisionTrials(Trials):
    """Arrays of shape (trials,). A value that was not recorded is NaN."""

    trial: Ints
    set_point_mm: Floats
    outcome_y_mm: Floats
    score: Floats
    rt_s: Floats
    movement_s: Floats
    sigma_mm: Floats
    sample_number: Ints
    twin: NDArray[np.str_]
    samples: Samples

    @classmethod
    def from_rows(cls, rows: Sequence[DecisionRow], protocol: Protocol, excluded_trials: Collection[int] = ()) -> Self:
        rows, previous = pair_with_previous_rows(rows, excluded_trials)
        return cls(
            trial=np.array([row.trial for row in rows]),
            set_point_mm=np.array([row.set_point_mm for row in rows]),
            outcome_y_mm=np.array([row.outcome_y_mm for row in rows], dtype=float),
            score=np.array([row.score for row in rows], dtype=float),
            rt_s=np.array([row.rt_s for row in rows], dtype=float),
            movement_s=np.array([row.movement_s for row in rows], dtype=float),
            sigma_mm=np.array([row.sigma_mm for row in rows], dtype=float),
            sample_number=np.array([row.sample_number or row.trial for row in rows]),
            twin=np.array([row.twin or "" for row in rows]),
            samples=Samples(
                y_mm=pad_samples([row.sample_y_mm for row in rows]),
                x_mm=pad_samples([row.sample_x_mm or [np.nan] * row.n_points for row in rows]),
                penalty=np.array([row.penalty for row in rows]),
                protocol=protocol,
                previous=PreviousDecision.from_rows(previous, protocol.decision),
            ),
        )

    @classmethod
    def from_schedule(cls, schedule: DecisionSchedule, protocol: Protocol, set_point_mm: Floats) -> Self:
        """Combine a schedule with simulated set points, shape (trials,). Response and movement times are NaN."""
        outcome_y_mm, missing_times = set_point_mm + schedule.feedback_y_mm.ravel(), np.full(len(schedule), np.nan)
        previous = PreviousDecision.from_outcomes(
            lag_one_trial(set_point_mm), lag_one_trial(outcome_y_mm), lag_one_trial(schedule.penalty), protocol.decision
        )
        return cls(
            trial=np.arange(len(schedule)) + 1,
            set_point_mm=set_point_mm,
            outcome_y_mm=outcome_y_mm,
            score=compute_score(protocol.decision, outcome_y_mm, schedule.penalty),
            rt_s=missing_times,
            movement_s=missing_times,
            sigma_mm=schedule.sigma_mm,
            sample_number=schedule.sample_number,
            twin=schedule.twin,
            samples=Samples(schedule.y_mm, schedule.penalty, protocol, x_mm=schedule.x_mm, previous=previous),
        )

    @classmethod
    def from_set_points(cls, samples: Samples, set_point_mm: Floats) -> Self:
        """Make trials whose outcomes, times and σ are NaN."""
        trial, missing = np.arange(len(samples)) + 1, np.full(len(samples), np.nan)
        return cls(
            trial, set_point_mm, missing, missing, missing, missing, missing, trial, np.full(len(trial), ""), samples
        )

    @property
    def n_points(self) -> Ints:
        return self.samples.n_points

    @property
    def alternating_half(self) -> Ints:
        return np.lexsort((self.trial, self.samples.penalty, self.n_points)).argsort() % 2

    def select_trials(self, mask: Mask) -> Self:
        samples = self.samples
        selected_samples = Samples(
            y_mm=samples.y_mm[mask],
            x_mm=None if samples.x_mm is None else samples.x_mm[mask],
            penalty=samples.penalty[mask],
            protocol=samples.protocol,
            previous=samples.previous and PreviousDecision._make(values[mask] for values in samples.previous),
        )
        arrays = {field.name: getattr(self, field.name)[mask] for field in fields(self) if field.name != "samples"}
        return replace(self, **arrays, samples=selected_samples)

    @cached_property
    def is_constant(self) -> bool:
        return is_nearly_constant(self.set_point_mm, PEN_JITTER_MM)

    def get_inclusion_status(self, is_only_participant: bool) -> InclusionStatus:
        if is_only_participant:
            return InclusionStatus()
        if self.is_constant:
            return InclusionStatus(is_in_group=False, note="Not in the group's results: the set points do not vary.")
        task = self.samples.protocol.decision
        counts = [np.count_nonzero(mask) for mask in self.samples.conditions.values()]
        if (
            len(counts) < len(task.conditions)
            or min(counts) < MIN_CONDITION_PROPORTION * task.presentations_per_condition
        ):
            note = f"Not in the group's results, which need {MIN_CONDITION_PROPORTION:.0%} of each condition."
            return InclusionStatus(is_in_group=False, note=note)
        return InclusionStatus()

    def compute_quality_metrics(self) -> Iterator[QualityMetric]:
        task, sigma_mm = self.samples.protocol.decision, self.samples.protocol.population.sigma_max_mm
        sd_mm = float(self.set_point_mm.std())
        yield QualityMetric("SD of set points", sd_mm, "mm", lowest=0.1 * sigma_mm, highest=max(1.5 * sigma_mm, 15))
        yield compute_repeat_rate(self.set_point_mm, tolerance=0.3)
        if np.isfinite(self.outcome_y_mm).all():
            yield QualityMetric(
                "penalty trials", compute_percentage(is_above_boundary(task, self.outcome_y_mm)), "%", highest=35
            )
        if task.reward is None:  # under a custom reward, a low set point may be optimal
            low_percentage = compute_percentage(self.set_point_mm < task.boundary_mm / 4)
            yield QualityMetric("set points in the lowest quarter", low_percentage, "%", highest=10)
