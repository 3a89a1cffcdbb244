"""One participant's estimation trials as arrays."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from dbayes.analysis.data.samples import IntervalSamples, PreviousEstimate
from dbayes.analysis.data.trials import (
    InclusionStatus,
    QualityMetric,
    Trials,
    compute_repeat_rate,
    is_nearly_constant,
    lag_one_trial,
    pad_samples,
    pair_with_previous_rows,
)
from dbayes.conditions.arrays import Floats, Ints, Mask
from dbayes.conditions.design.protocol import Protocol
from dbayes.conditions.storage.records import EstimationRow
from dbayes.conditions.tasks.estimation import EstimationSchedule

# The jitter of a stationary pen, which is about two steps of the displayed estimate.
PEN_JITTER = 0.02


@dataclass(frozen=True)
class EstimationTrials(Trials):
    trial: Ints
    configuration: NDArray[np.str_]
    probability: Floats
    estimate: Floats
    samples: IntervalSamples

    @classmethod
    def from_rows(
        cls, rows: Sequence[EstimationRow], protocol: Protocol, excluded_trials: Collection[int] = ()
    ) -> Self:
        rows, previous = pair_with_previous_rows(rows, excluded_trials)
        return cls(
            trial=np.array([row.trial for row in rows]),
            configuration=np.array([row.configuration for row in rows]),
            probability=np.array([row.probability for row in rows]),
            estimate=np.array([row.estimate for row in rows]),
            samples=IntervalSamples(
                y_mm=pad_samples([row.sample_y_mm for row in rows]),
                x_mm=pad_samples([row.sample_x_mm or [np.nan] * row.n_points for row in rows]),
                lower_mm=np.array([row.lower_mm for row in rows]),
                upper_mm=np.array([row.upper_mm for row in rows]),
                protocol=protocol,
                previous=PreviousEstimate.from_rows(previous),
            ),
        )

    @classmethod
    def from_schedule(cls, schedule: EstimationSchedule, protocol: Protocol, estimate: Floats) -> Self:
        previous = PreviousEstimate(lag_one_trial(estimate))
        samples = IntervalSamples(
            schedule.y_mm, schedule.lower_mm, schedule.upper_mm, protocol, x_mm=schedule.x_mm, previous=previous
        )
        return cls(np.arange(len(schedule)) + 1, schedule.configuration, schedule.probability, estimate, samples)

    @property
    def n_points(self) -> Ints:
        return self.samples.n_points

    @property
    def alternating_half(self) -> Ints:
        return np.lexsort((self.trial, self.probability, self.configuration, self.n_points)).argsort() % 2

    def select_trials(self, mask: Mask) -> Self:
        samples = self.samples
        selected_samples = IntervalSamples(
            y_mm=samples.y_mm[mask],
            x_mm=None if samples.x_mm is None else samples.x_mm[mask],
            lower_mm=samples.lower_mm[mask],
            upper_mm=samples.upper_mm[mask],
            protocol=samples.protocol,
            previous=None if samples.previous is None else PreviousEstimate(samples.previous.estimate[mask]),
        )
        return type(self)(
            self.trial[mask], self.configuration[mask], self.probability[mask], self.estimate[mask], selected_samples
        )

    def __getstate__(self) -> dict[str, object]:
        """Omit cached properties when pickling for a worker."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def by_sample_size(self) -> dict[int, "EstimationTrials"]:
        """The trials of each sample size that occurs, in the protocol's order."""
        sample_sizes = self.samples.protocol.estimation.n_points
        return {n: self.select_trials(self.n_points == n) for n in sample_sizes if n in self.n_points}

    @cached_property
    def is_constant(self) -> bool:
        return is_nearly_constant(self.estimate, PEN_JITTER)

    def get_inclusion_status(self, is_only_participant: bool) -> InclusionStatus:
        if self.is_constant:
            note = "No fits, and not in the group's results: the estimates do not vary."
            return InclusionStatus(is_analysed=False, is_in_group=False, note=note)
        return InclusionStatus()

    def compute_quality_metrics(self) -> Iterator[QualityMetric]:
        if np.ptp(self.probability) > 0:
            correlation = np.corrcoef(self.estimate, self.probability)[0, 1] if np.ptp(self.estimate) > 0 else 0.0
            yield QualityMetric("correlation of estimate with truth", float(correlation), lowest=0.5)
        yield compute_repeat_rate(self.estimate, tolerance=0.005)
