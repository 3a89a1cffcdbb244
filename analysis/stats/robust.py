"""Batched maximum-likelihood fits under the likelihoods of `noise.py`.

The first axis of every array indexes the fits, such as the folds of a cross-validation. Fisher scoring optimizes them
together, which saves a minute per analysis over a general optimizer. The tests compare the two.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dbayes.analysis.stats.noise import PREDICTION_INFORMATION, SCALE_INFORMATION, LikelihoodTerms, Noise
from dbayes.conditions.arrays import Floats, Mask

# A fit has converged when the expected gain in log likelihood of its next step is below this.
TOLERANCE = 1e-4
MAX_ITERATION_COUNT = 200


class Prediction(NamedTuple):
    """`values` has shape (fits, trials), and their `jacobian` (fits, trials, parameters)."""

    values: Floats
    jacobian: Floats


class Bounds(NamedTuple):
    lower_bound: Floats | float = -np.inf
    upper_bound: Floats | float = np.inf


UNBOUNDED = Bounds()
# Maps parameters, shape (fits, parameters), to predictions.
Predict = Callable[[Floats], Prediction]


@dataclass(frozen=True)
class LikelihoodFits:
    """`terms` covers all trials. `trial_weights`, shape (fits, trials), is 1 for a fit's training trials, else 0."""

    parameters: Floats
    scale: Floats
    prediction: Prediction
    terms: LikelihoodTerms
    noise: Noise
    trial_weights: Floats

    @property
    def log_likelihood(self) -> Floats:
        return (self.terms.log_likelihood * self.trial_weights).sum(axis=1)

    def compute_covariance(self) -> Floats:
        """Compute the sandwich covariance, shape (fits, parameters, parameters), which holds for any noise shape."""
        step = 1e-4 * self.scale
        shifted_terms = self.noise.compute_terms(self.prediction.values + step, self.scale)
        curvature = (self.terms.gradient_prediction - shifted_terms.gradient_prediction) / step
        return compute_hc2_covariance(
            self.prediction.jacobian * self.trial_weights[..., None], self.terms.gradient_prediction, curvature
        )


def compute_hc2_covariance(jacobian: Floats, psi: Floats, curvature: Floats) -> Floats:
    """Compute the HC2 covariance of an M-estimator, shape (fits, parameters, parameters).

    `psi` and `curvature` have shape (fits, trials); for least squares they are the residuals and 1. `jacobian` has
    shape (fits, trials, parameters), and is 0 for an unused trial.
    """
    leverage = (jacobian @ np.linalg.pinv(jacobian.mT @ jacobian, hermitian=True) * jacobian).sum(axis=-1)
    bread = np.linalg.pinv(jacobian.mT @ (jacobian * curvature[..., None]), hermitian=True)
    contributions = jacobian @ bread * (psi / np.sqrt((1 - leverage).clip(min=1e-9)))[..., None]
    return contributions.mT @ contributions


def maximize_likelihood(
    predict: Predict,
    initial_values: Floats,
    noise: Noise,
    training_mask: Mask,
    bounds: Bounds = UNBOUNDED,
    scale: Floats | None = None,
) -> LikelihoodFits:
    """Optimize from `initial_values`, shape (fits, parameters), on the trials in `training_mask` (fits, trials).

    `scale`, shape (fits, 1), is the initial noise scale. By default it is estimated from the initial residuals.
    """
    trial_weights = training_mask.astype(float)

    def evaluate_fits(parameters: Floats, scale: Floats) -> LikelihoodFits:
        parameters, scale = parameters.clip(*bounds), scale.clip(min=noise.min_scale)
        prediction = predict(parameters)
        return LikelihoodFits(
            parameters, scale, prediction, noise.compute_terms(prediction.values, scale), noise, trial_weights
        )

    if scale is None:
        errors = np.abs(noise.responses - predict(initial_values).values)
        scale = np.array([[1.3 * np.median(fit_errors[mask])] for fit_errors, mask in zip(errors, training_mask)])
    fits = evaluate_fits(initial_values, scale)
    # The proportion of its Fisher scoring step that each fit takes. It shrinks after a step that lowers the likelihood.
    step_size = np.ones((len(initial_values), 1))
    for _ in range(MAX_ITERATION_COUNT):
        step, scale_step, expected_gain = _compute_scoring_step(fits, bounds)
        if (step_size * expected_gain).max() < TOLERANCE:
            break
        candidate = evaluate_fits(fits.parameters + step_size * step, fits.scale * np.exp(step_size * scale_step))
        is_improved = (candidate.log_likelihood >= fits.log_likelihood - 1e-9)[:, None]
        if not is_improved.all():
            candidate = evaluate_fits(
                np.where(is_improved, candidate.parameters, fits.parameters),
                np.where(is_improved, candidate.scale, fits.scale),
            )
        fits, step_size = candidate, np.where(is_improved, np.minimum(2 * step_size, 1), step_size / 4)
    return fits


def _compute_scoring_step(fits: LikelihoodFits, bounds: Bounds) -> tuple[Floats, Floats, Floats]:
    """Return the steps in the parameters and in log(scale), and their expected gain in log likelihood."""
    jacobian = fits.prediction.jacobian * fits.trial_weights[..., None]
    gradient = (fits.terms.gradient_prediction[:, None] @ jacobian)[:, 0]
    # Fix a parameter at its bound if the gradient points outward.
    is_at_bound = np.where(gradient < 0, fits.parameters <= bounds.lower_bound, fits.parameters >= bounds.upper_bound)
    if is_at_bound.any():
        jacobian, gradient = np.where(is_at_bound[:, None], 0, jacobian), np.where(is_at_bound, 0, gradient)
    information = jacobian.mT @ jacobian * (PREDICTION_INFORMATION / fits.scale[..., None] ** 2)
    # Regularize the diagonal, because a parameter without any effect would make the matrix singular.
    information += np.eye(gradient.shape[1]) * (1e-9 + 1e-10 * information)
    step = np.linalg.solve(information, gradient[..., None])[..., 0]

    scale_gradient = (fits.terms.gradient_log_scale * fits.trial_weights).sum(axis=1, keepdims=True)
    scale_gradient[(fits.scale <= fits.noise.min_scale) & (scale_gradient < 0)] = 0
    scale_step = scale_gradient / (SCALE_INFORMATION * fits.trial_weights.sum(axis=1, keepdims=True))
    expected_gain = (gradient * step).sum(axis=1, keepdims=True) + scale_gradient * scale_step
    return step, scale_step, expected_gain / 2
