"""One linear regression per participant, fitted in a batch by a choice of estimators."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from dbayes.analysis.stats import MIN_RESIDUAL_DF
from dbayes.analysis.stats.noise import ContinuousNoise
from dbayes.analysis.stats.robust import LikelihoodFits, Prediction, compute_hc2_covariance, maximize_likelihood
from dbayes.conditions.arrays import Floats, Mask

MEDIAN_ITERATION_COUNT = 15


class Regression(NamedTuple):
    """One participant's data: `responses` (trials,), `predictors` of interest and `nuisance_regressors` (trials, k)."""

    responses: Floats
    predictors: Floats
    nuisance_regressors: Floats

    @property
    def design(self) -> Floats:
        return np.column_stack([self.predictors, self.nuisance_regressors])

    @property
    def residual_df(self) -> int:
        return len(self.responses) - _compute_rank(self.design)

    @property
    def is_estimable(self) -> bool:
        """Whether there are enough trials, and no predictor is a linear combination of the other columns."""
        design = self.design
        # With fewer trials, a robust fit can interpolate most of them, treat the rest as lapses, and appear exact.
        if len(design) < 2 * design.shape[1] + MIN_RESIDUAL_DF:
            return False
        rank = _compute_rank(design)
        return rank == design.shape[1] or rank == _compute_rank(self.nuisance_regressors) + self.predictors.shape[1]


def _compute_rank(columns: Floats) -> int:
    return int(np.linalg.matrix_rank(columns, rtol=1e-6)) if columns.size else 0


class RegressionFits(NamedTuple):
    """`coefficients` has shape (participants, columns), predictors first. Their covariance is computed on request."""

    coefficients: Floats
    compute_covariance: Callable[[], Floats]


@dataclass(frozen=True)
class RegressionBatch:
    """Several participants' regressions with the same predictors. A lapse is uniform over `response_range`."""

    regressions: Sequence[Regression]
    response_range: float

    def fit_robust(self) -> RegressionFits:
        """Fit by maximum likelihood with Student t noise and lapses."""
        return RegressionFits(self._robust_fits.parameters, self._robust_fits.compute_covariance)

    def fit_least_squares(self) -> RegressionFits:
        """Fit the mean response, omitting only the trials that the robust fit classifies as lapses."""
        design, responses, _ = self._padded_arrays
        design = np.where(self._robust_fits.terms.lapse_probability[..., None] > 0.5, 0, design)
        coefficients = _solve_least_squares(design, responses)
        residuals = responses - _predict_responses(design, coefficients)
        return RegressionFits(coefficients, lambda: compute_hc2_covariance(design, residuals, np.ones_like(residuals)))

    def fit_median(self) -> RegressionFits:
        """Fit the median response: least absolute deviations, by iteratively reweighted least squares."""
        design, responses, is_trial = self._padded_arrays
        coefficients, min_error = self._robust_fits.parameters, self.response_range / 1000
        for _ in range(MEDIAN_ITERATION_COUNT):
            root_errors = np.sqrt(np.abs(responses - _predict_responses(design, coefficients)).clip(min=min_error))
            coefficients = _solve_least_squares(design / root_errors[..., None], responses / root_errors)

        def compute_covariance() -> Floats:
            residuals = responses - _predict_responses(design, coefficients)
            # Half of the residuals lie within their median absolute value, which gives their density near 0.
            median_errors = np.nanmedian(np.where(is_trial, np.abs(residuals), np.nan), axis=1, keepdims=True)
            density = 1 / (4 * median_errors.clip(min=min_error))
            return compute_hc2_covariance(design, np.sign(residuals), 2 * density * np.ones_like(residuals))

        return RegressionFits(coefficients, compute_covariance)

    @cached_property
    def _robust_fits(self) -> LikelihoodFits:
        design, responses, is_trial = self._padded_arrays

        def predict_with_jacobian(coefficients: Floats) -> Prediction:
            return Prediction(_predict_responses(design, coefficients), design)

        noise = ContinuousNoise(responses, self.response_range)
        return maximize_likelihood(predict_with_jacobian, _solve_least_squares(design, responses), noise, is_trial)

    @cached_property
    def _padded_arrays(self) -> tuple[Floats, Floats, Mask]:
        """The zero-padded designs (participants, trials, columns) and responses, and the mask of real trials."""
        designs = [regression.design for regression in self.regressions]
        trial_count, column_count = np.max([design.shape for design in designs], axis=0)
        padded_designs = np.zeros((len(designs), trial_count, column_count))
        responses = np.zeros((len(designs), trial_count))
        for index, (design, regression) in enumerate(zip(designs, self.regressions)):
            padded_designs[index, : len(design), : design.shape[1]] = design
            responses[index, : len(design)] = regression.responses
        return padded_designs, responses, np.arange(trial_count) < np.array([[len(design)] for design in designs])


Estimator = Callable[[RegressionBatch], RegressionFits]


def _solve_least_squares(design: Floats, responses: Floats) -> Floats:
    inverse = np.linalg.pinv(design.mT @ design, hermitian=True, rtol=1e-12)
    return (inverse @ (design.mT @ responses[..., None]))[..., 0]


def _predict_responses(design: Floats, coefficients: Floats) -> Floats:
    return (design @ coefficients[..., None])[..., 0]
