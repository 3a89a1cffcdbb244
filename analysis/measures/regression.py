"""Measures that are coefficients of a regression on one participant's trials."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from dbayes.analysis.fitting.fitted_trials import FittedTrials
from dbayes.analysis.measures.base import Measure, ParticipantEstimate
from dbayes.analysis.stats.effect_estimate import EffectEstimate
from dbayes.analysis.stats.regression import Estimator, Regression, RegressionBatch

ROBUST = (RegressionBatch.fit_robust,)


@dataclass(frozen=True, eq=False)
class RegressionMeasure(Measure):
    """The coefficients of the predictors in the regressions that `make_regressions(trials)` returns.

    Each regression is fitted by the estimators at its index in `estimators`; each such pair is one specification.
    The measure is undefined if no regression is returned or any is not estimable. `response_range` is in the unit of
    the responses.
    """

    make_regressions: Callable[[Any], Sequence[Regression]]
    response_range: float
    estimators: Sequence[Sequence[Estimator]] = (ROBUST,)

    def estimate_participants(self, participants: Sequence[FittedTrials[Any]]) -> list[ParticipantEstimate | None]:
        all_regressions = (self.make_regressions(participant.trials) for participant in participants)
        estimable = {
            index: regressions
            for index, regressions in enumerate(all_regressions)
            if regressions and all(regression.is_estimable for regression in regressions)
        }
        coefficients, trial_level = [], []
        for regressions, estimators in zip(zip(*estimable.values()), self.estimators):
            batch, predictors = RegressionBatch(regressions, self.response_range), regressions[0].predictors.shape[1]
            for fits in (estimator(batch) for estimator in estimators):
                coefficients.append(fits.coefficients[:, :predictors])
                if len(regressions) == 1:
                    covariance = fits.compute_covariance()[0, :predictors, :predictors]
                    trial_level.append(EffectEstimate(coefficients[-1][0], covariance, regressions[0].residual_df))
        estimates: list[ParticipantEstimate | None] = [None] * len(participants)
        for row, index in enumerate(estimable):
            values = np.array([specification[row] for specification in coefficients])
            estimates[index] = ParticipantEstimate(values, len(estimable[index][0].responses), trial_level)
        return estimates
