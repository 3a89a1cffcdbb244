"""The result of fitting one model to one participant, by any method."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np
from scipy import linalg

from dbayes.analysis.stats.inference import Interval, compute_mean_interval
from dbayes.conditions.arrays import Floats, Ints, Mask


class Parameter(NamedTuple):
    """A parameter's name, and the penalty or sample size that it applies to if it is fitted once for each."""

    name: str
    penalty: float | None = None
    n_points: int | None = None


# The residual SD of a decision model. It is reported beside the parameters, but is not in `FitResult.parameters`.
NOISE = Parameter("noise_mm")


@dataclass(frozen=True)
class FitResult:
    """One model's fit to the trials at `trial_indices`. Per-trial arrays have shape (len(trial_indices),).

    `estimates` has shape (parameters,) and `covariance` (parameters, parameters). `intervals` holds the 95 % intervals
    that are reported. `predictions` include `drift`. `held_out_log_likelihood` is each trial's log likelihood under the
    fit that omitted its fold, and is empty without cross-validation. A least-squares fit has `held_out_rmse` instead.
    """

    model: str
    parameters: list[Parameter]
    estimates: Floats
    covariance: Floats
    df: int
    intervals: dict[Parameter, Interval]
    trial_indices: Ints
    responses: Floats
    predictions: Floats
    lapse_probability: Floats
    drift: Floats | float = 0.0
    log_likelihood: float = math.nan
    held_out_log_likelihood: Floats = field(default_factory=lambda: np.empty(0))
    held_out_rmse: float = math.nan

    @classmethod
    def from_disjoint_fits(cls, fits: Sequence[Self]) -> Self:
        """Join fits of one model, without drift, to disjoint sets of one participant's trials."""
        return cls(
            model=fits[0].model,
            parameters=[parameter for fit in fits for parameter in fit.parameters],
            estimates=np.concatenate([fit.estimates for fit in fits]),
            covariance=linalg.block_diag(*(fit.covariance for fit in fits)),
            df=min(fit.df for fit in fits),
            intervals={parameter: interval for fit in fits for parameter, interval in fit.intervals.items()},
            trial_indices=np.concatenate([fit.trial_indices for fit in fits]),
            responses=np.concatenate([fit.responses for fit in fits]),
            predictions=np.concatenate([fit.predictions for fit in fits]),
            lapse_probability=np.concatenate([fit.lapse_probability for fit in fits]),
            log_likelihood=sum(fit.log_likelihood for fit in fits),
            held_out_log_likelihood=np.concatenate([fit.held_out_log_likelihood for fit in fits]),
        )

    @property
    def model_predictions(self) -> Floats:
        """The predictions without the drift."""
        return self.predictions - self.drift

    @property
    def residuals(self) -> Floats:
        return self.responses - self.predictions

    @property
    def is_lapse(self) -> Mask:
        return self.lapse_probability > 0.5


def compute_group_parameters(fits: Sequence[FitResult]) -> dict[Parameter, tuple[Interval, int]]:
    """Average one model's parameters over participants. Return each mean's interval and its participant count."""
    values: defaultdict[Parameter, list[float]] = defaultdict(list)
    for fit in fits:
        for parameter, interval in fit.intervals.items():
            values[parameter].append(interval.value)
    means = {parameter: compute_mean_interval(estimates) for parameter, estimates in values.items()}
    if NOISE in means:
        means[NOISE] = means[NOISE]._replace(low=max(means[NOISE].low, 0.0))
    return {parameter: (mean, len(values[parameter])) for parameter, mean in means.items()}
