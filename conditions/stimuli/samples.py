"""Random sampling of each trial's SD and dots."""

from typing import NamedTuple, TypedDict

import numpy as np

from dbayes.conditions.arrays import Floats, Ints
from dbayes.conditions.stimuli.population import (
    STIMULUS_DECIMALS,
    Population,
    compute_heights_mm,
    compute_prior_quantile,
    sample_posterior_sigma,
)

_SHARED_SIGMA_SEED = 2024


class Sample(NamedTuple):
    """One trial's dots, each array of shape (dots,), in mm from the population mean. `twin` is "high", "low" or ""."""

    x_mm: Floats
    y_mm: Floats
    sigma_mm: float
    twin: str = ""


class DotArrays(TypedDict):
    """The fields of a `TrialSchedule` that `sample_dots` generates."""

    sigma_mm: Floats
    x_mm: Floats
    y_mm: Floats
    feedback_x_mm: Floats
    feedback_y_mm: Floats


def make_rng(population: Population, seed: int, stream: int, practice: bool) -> np.random.Generator:
    """Create the generator for one task's practice or main trials. `population.shared_seed` overrides `seed`."""
    return np.random.default_rng([seed if population.shared_seed is None else population.shared_seed, stream, practice])


def sample_sigma_probabilities(
    population: Population, rng: np.random.Generator, n_points: Ints, trial_type: Ints, practice: bool, stream: int
) -> Floats:
    """Draw the cumulative prior probability of each trial's SD. All arrays have shape (trials,).

    With `sigma_list: shared`, each repetition of a `trial_type` has a fixed value that does not depend on `rng`.
    """
    probabilities = rng.random(len(trial_type))
    if population.sigma_list == "shared" and not practice:
        for type_index, sample_size in set(zip(trial_type.tolist(), n_points.tolist())):
            mask = (trial_type == type_index) & (n_points == sample_size)
            shared_rng = np.random.default_rng([_SHARED_SIGMA_SEED, stream, type_index])
            probabilities[mask] = shared_rng.random(np.count_nonzero(mask))
    return probabilities


def sample_dots(
    population: Population, rng: np.random.Generator, sigma_probabilities: Floats, n_points: Ints, feedback_points: int
) -> DotArrays:
    """Draw the sample dots and feedback dots of all trials. `sigma_probabilities` and `n_points` have shape (trials,).

    Every trial consumes the random numbers of the largest sample, followed by those of its feedback dots.
    """
    max_points = int(n_points.max(initial=0))
    sigma_mm = compute_prior_quantile(population, sigma_probabilities)
    normal_draws = rng.standard_normal((len(sigma_mm), max_points + feedback_points, 2))
    x_mm = np.round(normal_draws[..., 0] * sigma_mm[:, None] * population.horizontal_ratio, STIMULUS_DECIMALS)
    sample_y_mm = compute_heights_mm(population, sigma_mm, normal_draws[:, :max_points, 1], in_sample=True)
    feedback_y_mm = compute_heights_mm(population, sigma_mm, normal_draws[:, max_points:, 1], in_sample=False)
    is_in_sample = np.arange(max_points) < n_points[:, None]
    return DotArrays(
        sigma_mm=sigma_mm,
        x_mm=np.where(is_in_sample, x_mm[:, :max_points], np.nan),
        y_mm=np.where(is_in_sample, np.round(sample_y_mm, STIMULUS_DECIMALS), np.nan),
        feedback_x_mm=x_mm[:, max_points:],
        feedback_y_mm=np.round(feedback_y_mm, STIMULUS_DECIMALS),
    )


def make_twin_samples(
    population: Population, base_sample: Sample, candidate_count: int, rng: np.random.Generator
) -> list[Sample]:
    """Return the low and the high twin of `base_sample`.

    Among `candidate_count` samples with the same mean and SD, they are those with the smallest and largest maximum.
    """
    base_y_mm = base_sample.y_mm
    normal_draws = rng.standard_normal((candidate_count, len(base_y_mm)))
    deviations_mm = compute_heights_mm(
        population, np.full(candidate_count, base_sample.sigma_mm), normal_draws, in_sample=True
    )
    deviations_mm -= deviations_mm.mean(axis=1, keepdims=True)
    y_mm = base_y_mm.mean() + deviations_mm * base_y_mm.std() / deviations_mm.std(axis=1, keepdims=True)
    y_mm = np.vstack([base_y_mm, y_mm[np.abs(y_mm).max(axis=1) < population.sample_limit_mm]])
    max_y_mm = y_mm.max(axis=1)
    twins = []
    for twin, twin_y_mm in (("low", y_mm[max_y_mm.argmin()]), ("high", y_mm[max_y_mm.argmax()])):
        # The mean and SD are sufficient statistics for σ only in a Gaussian; otherwise σ must be redrawn.
        sigma_mm = (
            base_sample.sigma_mm if population.is_gaussian else sample_posterior_sigma(population, twin_y_mm, rng)
        )
        # Copy the row, because a view would keep all candidates in memory.
        twins.append(Sample(base_sample.x_mm, twin_y_mm.copy(), sigma_mm, twin))
    return twins
