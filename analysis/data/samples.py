"""The stimuli of a sequence of trials, which are the input of a model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from dbayes.analysis.sigma_posterior import compute_interval_probability, compute_sigma_posterior
from dbayes.conditions.arrays import Floats, Ints, Mask
from dbayes.conditions.design.protocol import Protocol
from dbayes.conditions.design.reward import is_above_boundary
from dbayes.conditions.stimuli.population import Population
from dbayes.conditions.storage.records import DecisionRow, EstimationRow
from dbayes.conditions.tasks.decision import Condition, DecisionSettings

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Dots:
    """The dots of either task, shape (trials, maximum sample size). A smaller sample is padded with NaN."""

    y_mm: Floats
    x_mm: Floats | None = field(default=None, kw_only=True)
    _cache: dict[object, Any] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.y_mm)

    def __getstate__(self) -> dict[str, Any]:
        """Omit cached values when pickling for a worker."""
        return {item.name: getattr(self, item.name) for item in fields(self)} | {"_cache": {}}

    @cached_property
    def n_points(self) -> Ints:
        return np.count_nonzero(~np.isnan(self.y_mm), axis=1)

    @cached_property
    def descending_mm(self) -> Floats:
        """Each sample sorted in descending order, shape (trials, dots): column 1 is the second highest dot."""
        return -np.sort(-self.y_mm, axis=1)

    @cached_property
    def highest_mm(self) -> Floats:
        return np.nanmax(self.y_mm, axis=1)

    @cached_property
    def lowest_mm(self) -> Floats:
        return np.nanmin(self.y_mm, axis=1)

    @cached_property
    def mean_mm(self) -> Floats:
        return np.nansum(self.y_mm, axis=1) / self.n_points

    @cached_property
    def sum_squares_mm2(self) -> Floats:
        """The sum of squares about the population mean, shape (trials,)."""
        return np.nansum(self.y_mm**2, axis=1)

    @cached_property
    def sd_mm(self) -> Floats:
        """The SD about the sample mean, with divisor N, shape (trials,)."""
        return np.sqrt((self.sum_squares_mm2 / self.n_points - self.mean_mm**2).clip(min=1e-12))

    def get_or_compute(self, key: object, compute: Callable[[], T]) -> T:
        """Return the cached value for `key`, or compute it. Several models share one ideal observer this way."""
        if key not in self._cache:
            self._cache[key] = compute()
        return self._cache[key]


class PreviousDecision(NamedTuple):
    """The outcome of each trial's previous trial, shape (trials,). Numbers are NaN if there was none."""

    set_point_mm: Floats
    outcome_y_mm: Floats
    penalty: Floats
    was_penalised: Mask

    @classmethod
    def from_rows(cls, rows: Sequence[DecisionRow | None], task: DecisionSettings) -> "PreviousDecision":
        return cls.from_outcomes(
            set_point_mm=np.array([row.set_point_mm if row else np.nan for row in rows], dtype=float),
            outcome_y_mm=np.array([row.outcome_y_mm if row else np.nan for row in rows], dtype=float),
            penalty=np.array([row.penalty if row else np.nan for row in rows], dtype=float),
            task=task,
        )

    @classmethod
    def from_outcomes(
        cls, set_point_mm: Floats, outcome_y_mm: Floats, penalty: Floats, task: DecisionSettings
    ) -> "PreviousDecision":
        return cls(set_point_mm, outcome_y_mm, penalty, was_penalised=is_above_boundary(task, outcome_y_mm))


@dataclass(frozen=True, eq=False)
class Samples(Dots):
    """The input of a decision model: a sequence of decision trials. Every array has one row per trial.

    Parameters
    ----------
    y_mm : array of shape (trials, dots)
        The dots' heights in mm above the population mean. Shorter samples are padded with NaN.
    penalty : array of shape (trials,)
        Each trial's score for landing above the boundary.
    protocol : Protocol
        The protocol that the trials were run under, as in `samples.protocol.decision.boundary_mm`.
    x_mm : array of shape (trials, dots), optional
        The dots' distances in mm to the right of the population mean.
    previous : optional
        The `set_point_mm`, `outcome_y_mm`, `penalty` and `was_penalised` of the trial before each one.

    Examples
    --------
    >>> import numpy as np
    >>> from dbayes.analysis import Samples, analyze
    >>> protocol = analyze("study").study.protocol
    >>> samples = Samples(np.array([[-14.0, -6, 1, 8, 19]]), np.array([-500.0]), protocol)
    >>> samples.highest_mm, samples.mean_mm
    (array([19.]), array([1.6]))
    """

    penalty: Floats
    protocol: Protocol
    previous: PreviousDecision | None = field(default=None, kw_only=True)

    @cached_property
    def conditions(self) -> dict[Condition, Mask]:
        """The trial mask of each (sample size, penalty) that occurs, in the protocol's order."""
        masks = {
            condition: (self.n_points == condition.n_points) & (self.penalty == condition.penalty)
            for condition in self.protocol.decision.conditions
        }
        return {condition: mask for condition, mask in masks.items() if mask.any()}


class PreviousEstimate(NamedTuple):
    """The estimate of each trial's previous trial, shape (trials,). It is NaN if there was none."""

    estimate: Floats

    @classmethod
    def from_rows(cls, rows: Sequence[EstimationRow | None]) -> "PreviousEstimate":
        return cls(np.array([row.estimate if row else np.nan for row in rows], dtype=float))


@dataclass(frozen=True, eq=False)
class IntervalSamples(Dots):
    """The input of an estimation model: a sequence of estimation trials. Every array has one row per trial.

    Parameters
    ----------
    y_mm : array of shape (trials, dots)
        The dots' heights in mm above the population mean. Shorter samples are padded with NaN.
    lower_mm, upper_mm : array of shape (trials,)
        The heights of the two lines, in mm above the population mean.
    protocol : Protocol
        The protocol that the trials were run under.
    x_mm : array of shape (trials, dots), optional
        The dots' distances in mm to the right of the population mean.
    previous : optional
        The `estimate` of the trial before each one.

    Examples
    --------
    >>> import numpy as np
    >>> from dbayes.analysis import IntervalSamples, analyze
    >>> protocol = analyze("study").study.protocol
    >>> samples = IntervalSamples(np.array([[-14.0, -6, 1, 8, 19]]), np.array([-10.0]), np.array([10.0]), protocol)
    >>> samples.counted_share, samples.ideal_share.round(3)
    (array([0.6]), array([0.517]))
    """

    lower_mm: Floats
    upper_mm: Floats
    protocol: Protocol
    previous: PreviousEstimate | None = field(default=None, kw_only=True)

    @cached_property
    def is_half(self) -> Mask:
        """Whether one line lies on the population mean."""
        return (self.lower_mm == 0) | (self.upper_mm == 0)

    @cached_property
    def counted_share(self) -> Floats:
        """The proportion of the dots that lie between the lines, shape (trials,)."""
        is_inside = (self.y_mm >= self.lower_mm[:, None]) & (self.y_mm <= self.upper_mm[:, None])
        return np.count_nonzero(is_inside, axis=1) / self.n_points

    @property
    def ideal_share(self) -> Floats:
        """The ideal observer's estimate, shape (trials,): the interval's probability, averaged over the σ posterior."""
        return self.compute_ideal_probability(self.protocol.population)

    def compute_ideal_probability(self, population: Population) -> Floats:
        """Compute the estimates, shape (trials,), of an ideal observer that assumes `population`."""

        def compute_posterior_mean() -> Floats:
            probabilities = np.empty(len(self))
            for n in set(self.n_points.tolist()):
                mask = self.n_points == n
                sigma_mm, weights = compute_sigma_posterior(population, self.y_mm[mask, :n])
                bounds_mm = self.lower_mm[mask, None], self.upper_mm[mask, None]
                probabilities[mask] = (
                    weights * compute_interval_probability(population.distribution, sigma_mm, *bounds_mm)
                ).sum(axis=1)
            return probabilities

        return self.get_or_compute(population, compute_posterior_mean)
