"""Ridge regression, cross-validated with the one-standard-error rule. The penalty λ is called `strength`.

One eigendecomposition per fold serves every λ, and folds are solved in batches. That saves minutes over scikit-learn,
which the tests compare it with.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dbayes.conditions.arrays import Floats, Ints, Mask

FOLD_COUNT = 10
# The approximate number of array elements in a batch of folds, chosen to fit in the CPU cache.
_BATCH_ELEMENT_COUNT = 150_000


@dataclass(frozen=True)
class RidgeOptions:
    """With `bootstrap`, resamples are drawn with replacement and the weights are the mean of all folds' weights."""

    standardise: bool = False
    bootstrap: bool = False
    resamples: int = 10
    nearest_to_limit: bool = False


class Folds(NamedTuple):
    """`train` has shape (folds, trials). `test` holds padded trial indices, and `is_valid` is false for the padding."""

    train: Mask
    test: Ints
    is_valid: Mask


@dataclass(frozen=True)
class RidgePaths:
    """The fits to a stack of training sets: weights(λ) = basis @ (scores / (eigenvalues + λ))."""

    basis: Floats
    scores: Floats
    eigenvalues: Floats
    x_mean: Floats
    y_mean: Floats

    def compute_weights(self, strength: float) -> Floats:
        """Compute the weights, shape (training sets, predictors, responses)."""
        return self.basis @ (self.scores / (self.eigenvalues + strength)[:, :, None])

    def compute_residuals(self, x: Floats, y: Floats, strengths: Floats) -> Floats:
        """Compute the first response's residuals on each set's test trials, shape (training sets, trials, λ)."""
        loadings = (x - self.x_mean[:, None]) @ self.basis * self.scores[:, None, :, 0]
        shrinkage = np.reciprocal(self.eigenvalues[:, :, None] + strengths)
        return (y - self.y_mean[:, :1])[:, :, None] - loadings @ shrinkage


def compute_ridge_paths(x: Floats, y: Floats, train: Mask, standardise: bool) -> RidgePaths:
    """Fit `y` (trials, responses) on `x` (trials, predictors) for each row of `train` (training sets, trials)."""
    trial_count, predictor_count = x.shape
    # Trials outside a training set get weight 0, so that all sets have the same shape.
    trial_weights = train.astype(float)
    training_counts = trial_weights.sum(axis=1, keepdims=True)
    x_mean, y_mean = trial_weights @ x / training_counts, trial_weights @ y / training_counts
    z = (x - x_mean[:, None]) * trial_weights[:, :, None]
    scale = np.ones_like(x_mean)
    if standardise:
        scale = np.sqrt(np.maximum(trial_weights @ x**2 - training_counts * x_mean**2, 1e-12) / (training_counts - 1))
        z /= scale[:, None]
    y_centred = y - y_mean[:, None]
    # Decompose whichever Gram matrix is smaller. `.mT` transposes each matrix of a stack.
    if predictor_count <= trial_count:
        eigenvalues, basis = np.linalg.eigh(z.mT @ z)
        scores = basis.mT @ (z.mT @ y_centred)
    else:
        eigenvalues, vectors = np.linalg.eigh(z @ z.mT)
        basis = z.mT @ vectors
        scores = vectors.mT @ (y_centred * trial_weights[:, :, None])
    return RidgePaths(basis / scale[:, :, None], scores, eigenvalues.clip(0), x_mean, y_mean)


def generate_folds(trial_count: int, options: RidgeOptions, rng: np.random.Generator) -> Folds:
    """Generate the folds of all resamples. A fold trains on its resample's distinct trials, except its test trials."""
    shape = (options.resamples, trial_count)
    resampled_indices = (
        rng.integers(trial_count, size=shape) if options.bootstrap else rng.random(shape).argsort(axis=1)
    )
    # Assign a resample's positions to the folds round-robin, and pad a shorter fold with its first position.
    positions = np.arange(math.ceil(trial_count / FOLD_COUNT) * FOLD_COUNT).reshape(-1, FOLD_COUNT).T
    is_valid = positions < trial_count
    positions = np.where(is_valid, positions, positions[:, :1])
    test = resampled_indices[:, positions].reshape(options.resamples * FOLD_COUNT, -1)
    train = np.zeros((len(test), trial_count), dtype=bool)
    np.put_along_axis(train, resampled_indices.repeat(FOLD_COUNT, axis=0), True, axis=1)
    np.put_along_axis(train, test, False, axis=1)
    return Folds(train, test, np.tile(is_valid, (options.resamples, 1)))


def make_strength_grid(x: Floats, full_fit: RidgePaths, options: RidgeOptions) -> Floats:
    """Make the ascending grid of λ. `full_fit` is the fit to all trials of `x`, shape (trials, predictors)."""
    if not options.standardise:
        return len(x) * x.var(axis=0).mean() * np.logspace(-4, 4, 81)
    max_exponent = 3
    while max_exponent < 12 and np.abs(full_fit.compute_weights(10.0**max_exponent)[0, :, 0]).max() >= 0.001:
        max_exponent += 1
    return np.concatenate([np.logspace(-4, -1, 10), np.linspace(0.1, 100, 80), np.logspace(2, max_exponent, 10)])


def select_by_one_standard_error(errors: Floats, nearest_to_limit: bool) -> int:
    """Return the index of the largest λ within one SE of the minimum of `errors`, shape (folds, ascending λ).

    With `nearest_to_limit`, select the λ whose error is closest to that limit, even if it exceeds it.
    """
    mean_errors = errors.mean(axis=0)
    best_index = mean_errors.argmin()
    limit = mean_errors[best_index] + errors[:, best_index].std(ddof=1) / np.sqrt(len(errors))
    if nearest_to_limit:
        return int(best_index + np.abs(mean_errors[best_index:] - limit).argmin())
    return int(np.flatnonzero(mean_errors <= limit).max())


def fit_cross_validated_ridge(
    x: Floats, y: Floats, options: RidgeOptions, rng: np.random.Generator
) -> tuple[Floats, float]:
    """Return the weights, shape (predictors, responses), and the median λ, which only the first response selects."""
    full_fit = compute_ridge_paths(x, y, np.ones((1, len(x)), dtype=bool), options.standardise)
    strengths = make_strength_grid(x, full_fit, options)
    folds = generate_folds(len(x), options, rng)
    batch_size = max(_BATCH_ELEMENT_COUNT // x.size, 1)
    fits, errors = [], []
    for start in range(0, len(folds.train), batch_size):
        batch = slice(start, start + batch_size)
        test = folds.test[batch]
        fit = compute_ridge_paths(x, y, folds.train[batch], options.standardise)
        squared_errors = fit.compute_residuals(x[test], y[test, 0], strengths) ** 2
        errors.append(squared_errors.mean(axis=1, where=folds.is_valid[batch, :, None]))
        if options.bootstrap:
            fits.append(fit)
    by_resample = np.concatenate(errors).reshape(options.resamples, FOLD_COUNT, -1)
    if options.bootstrap:
        strength = float(strengths[select_by_one_standard_error(by_resample.mean(axis=0), options.nearest_to_limit)])
        return np.concatenate([fit.compute_weights(strength) for fit in fits]).mean(axis=0), strength
    selected_strengths = [
        float(strengths[select_by_one_standard_error(fold_errors, options.nearest_to_limit)])
        for fold_errors in by_resample
    ]
    weights = np.concatenate([full_fit.compute_weights(strength) for strength in selected_strengths]).mean(axis=0)
    return weights, float(np.median(selected_strengths))
