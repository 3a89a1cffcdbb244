"""The intervals whose probability is estimated in the estimation task (Fig 4C)."""

from functools import cache
from statistics import NormalDist
from typing import Literal

from dbayes.conditions.stimuli.families import FAMILIES
from dbayes.conditions.stimuli.population import Population

# The symmetric interval, its upper half and its lower half.
Configuration = Literal["S", "SU", "SL"]
# The lower and upper bound of each configuration, in half-widths from the population mean.
INTERVAL_BOUNDS: dict[str, tuple[int, int]] = {"S": (-1, 1), "SU": (0, 1), "SL": (-1, 0)}


@cache
def compute_half_width(population: Population, symmetric_probability: float) -> float:
    """Compute the half-width w, in SDs, for which the interval ±wσ has `symmetric_probability` (Eq 1)."""
    if population.is_gaussian:
        return NormalDist().inv_cdf((1 + symmetric_probability) / 2)
    from scipy.optimize import brentq  # Deferred: slow to import, and not needed for a Gaussian population.

    cdf = population.distribution.cdf
    return float(brentq(lambda w: cdf(w) - cdf(-w) - symmetric_probability, 0, population.max_abs_z))


def get_width_fraction(configuration: str) -> float:
    """Return the width of `configuration` as a fraction of the symmetric interval's width."""
    lower_bound, upper_bound = INTERVAL_BOUNDS[configuration]
    return (upper_bound - lower_bound) / 2


@cache
def compute_true_probability(population: Population, configuration: str, symmetric_probability: float) -> float:
    """Compute the probability of `configuration`. In a skewed population it differs between the two halves."""
    if FAMILIES[population.family].is_symmetric or configuration == "S":
        return symmetric_probability * get_width_fraction(configuration)
    half_width = compute_half_width(population, symmetric_probability)
    lower_z, upper_z = (bound * half_width for bound in INTERVAL_BOUNDS[configuration])
    return round(float(population.distribution.cdf(upper_z) - population.distribution.cdf(lower_z)), 6)


@cache
def map_to_symmetric_probabilities(
    population: Population, configuration: str, symmetric_probabilities: tuple[float, ...]
) -> dict[float, float]:
    """Map each true probability of `configuration` to the probability of the symmetric interval that contains it."""
    return {
        compute_true_probability(population, configuration, probability): probability
        for probability in symmetric_probabilities
    }
