"""The posterior of the population's SD, σ, given a sample (Eqs 6–8). Both tasks' ideal observers use it."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from dbayes.conditions.arrays import Floats
from dbayes.conditions.stimuli.families import GAUSSIAN, StandardizedDistribution
from dbayes.conditions.stimuli.population import (
    Population,
    compute_dot_log_likelihood,
    compute_posterior_weights,
    compute_prior_quadrature,
)


class Posterior(NamedTuple):
    """`weights` has shape (samples, len(sigma_mm)), and each row sums to 1."""

    sigma_mm: Floats
    weights: Floats


@dataclass(frozen=True)
class SigmaInference:
    """A prior and a likelihood for σ, given a sample's sum of squares.

    With `about_sample_mean`, the squares are taken about the sample mean instead of the population mean. With
    `equation_7`, the paper's Eq 7 replaces the likelihood.
    """

    about_sample_mean: bool = False
    equation_7: bool = False

    def get_degrees_of_freedom(self, n_points: int) -> int:
        return n_points - 1 if self.about_sample_mean else n_points

    def get_prior(self, population: Population) -> Population:
        return population.model_copy(update={"uniform_in": "variance"}) if self.equation_7 else population

    def compute_likelihood(self, sigma_mm: Floats, sum_squares_mm2: Floats, n_points: int) -> Floats:
        """Compute the likelihood, shape (samples, len(sigma_mm)), scaled so that each row's maximum is 1."""
        df, squares = self.get_degrees_of_freedom(n_points), np.maximum(sum_squares_mm2, 1e-9)[:, None]
        if self.equation_7:  # a χ² density with s² and σ² swapped
            log_likelihood = (df - 2) * np.log(sigma_mm) - sigma_mm**2 * (df**2 / 2 / squares)
        else:
            log_likelihood = -df * np.log(sigma_mm) - squares / (2 * sigma_mm**2)
        return np.exp(log_likelihood - log_likelihood.max(axis=1, keepdims=True))

    def compute_posterior(self, population: Population, sum_squares_mm2: Floats, n_points: int) -> Posterior:
        sigma_mm, prior = compute_prior_quadrature(self.get_prior(population), n_points)
        weights = self.compute_likelihood(sigma_mm, sum_squares_mm2, n_points) * prior
        return Posterior(sigma_mm, weights / weights.sum(axis=1, keepdims=True))


def compute_sigma_posterior(population: Population, y_mm: Floats) -> Posterior:
    """Compute the posterior from `y_mm`, shape (samples, dots). The sum of squares suffices only for a Gaussian."""
    n_points = y_mm.shape[1]
    if population.is_gaussian:
        return SigmaInference().compute_posterior(population, (y_mm**2).sum(axis=1), n_points)
    sigma_mm, prior = compute_prior_quadrature(population, n_points)
    if population.distribution.has_bounded_support:  # interpolation would blur the edge of the support
        log_likelihood = sum(compute_dot_log_likelihood(population, dot_mm, sigma_mm) for dot_mm in y_mm.T)
    else:
        log_likelihood = _interpolate_log_likelihood(population, y_mm)
    return Posterior(sigma_mm, compute_posterior_weights(np.asarray(log_likelihood), prior))


def _interpolate_log_likelihood(population: Population, y_mm: Floats) -> Floats:
    """Interpolate each dot's log likelihood in a table, which saves minutes in `power` over SciPy's densities."""
    from scipy.sparse import csr_array  # slow to import, and `status` never needs it

    sample_count, n_points = y_mm.shape
    heights_mm, table = _make_log_likelihood_table(population, n_points)
    fractional_index = np.interp(y_mm, heights_mm, np.arange(len(heights_mm)))
    lower_index = np.minimum(fractional_index.astype(int), len(heights_mm) - 2)
    weights, row_indices = (
        np.hstack([1 - (fractional_index - lower_index), fractional_index - lower_index]),
        np.hstack([lower_index, lower_index + 1]),
    )
    return (
        csr_array(
            (weights.ravel(), row_indices.ravel(), 2 * n_points * np.arange(sample_count + 1)),
            (sample_count, len(table)),
        )
        @ table
    )


@lru_cache(maxsize=64)
def _make_log_likelihood_table(population: Population, n_points: int) -> tuple[Floats, Floats]:
    """Return heights in mm out to 20 times the largest σ, dense near 0, and a dot's log likelihood at each."""
    grid_limit = math.asinh(20 * population.sigma_max_mm / population.sigma_min_mm)
    heights_mm = population.sigma_min_mm * np.sinh(np.linspace(-grid_limit, grid_limit, 1201))
    return heights_mm, compute_dot_log_likelihood(
        population, heights_mm, compute_prior_quadrature(population, n_points)[0]
    )


def compute_interval_probability(
    distribution: StandardizedDistribution, sigma_mm: Floats, lower_mm: Floats, upper_mm: Floats
) -> Floats:
    """Compute the probability that a dot lies between `lower_mm` and `upper_mm`, given σ (Eq 1)."""
    return distribution.cdf(upper_mm / sigma_mm) - distribution.cdf(lower_mm / sigma_mm)


def compute_gaussian_interval_probability(sigma_mm: Floats, lower_mm: Floats, upper_mm: Floats) -> Floats:
    return compute_interval_probability(GAUSSIAN, sigma_mm, lower_mm, upper_mm)
