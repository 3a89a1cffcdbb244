"""The population that dots are sampled from: its distribution, and the prior and posterior of its SD σ."""

import math
from functools import cache, lru_cache
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import AfterValidator, Field, model_validator

from dbayes.conditions.arrays import Floats
from dbayes.conditions.errors import format_suggestion
from dbayes.conditions.stimuli.families import FAMILIES, GAUSSIAN, StandardizedDistribution, get_distribution
from dbayes.conditions.strict_model import StrictModel

# Stimuli are rounded before presentation, so that the logged values equal the presented values exactly.
STIMULUS_DECIMALS = 4
# Non-Gaussian samples are truncated at this multiple of `sigma_max_mm`, so that every dot is on the screen.
SAMPLE_LIMIT_SD = 4.5


def _validate_family_name(name: str) -> str:
    if name not in FAMILIES:
        raise ValueError(f"unknown family '{name}'. {format_suggestion(name, FAMILIES).rstrip('.')}")
    return name


class Population(StrictModel):
    family: Annotated[str, AfterValidator(_validate_family_name)] = "gaussian"
    shape: float | None = None
    uniform_in: Literal["variance", "sigma"]
    sigma_min_mm: float = Field(ge=0.5, le=200)
    sigma_max_mm: float = Field(ge=0.5, le=200)
    horizontal_ratio: float = Field(ge=0, le=10)
    sigma_list: Literal["own", "shared"] = "own"
    shared_seed: Annotated[int, Field(ge=0)] | None = None

    @property
    def effective_shape(self) -> float | None:
        """`shape` if it is set, otherwise the family's default."""
        parameter = FAMILIES[self.family].shape
        return parameter.default if parameter and self.shape is None else self.shape

    @property
    def distribution(self) -> StandardizedDistribution:
        return get_distribution(self.family, self.effective_shape)

    @property
    def is_gaussian(self) -> bool:
        return self.family == "gaussian"

    @property
    def sample_limit_mm(self) -> float:
        """The maximum distance of a sample dot from the mean. It does not apply to feedback dots."""
        limit_sd = GAUSSIAN.upper_bound if self.is_gaussian else min(SAMPLE_LIMIT_SD, self.max_abs_z)
        return limit_sd * self.sigma_max_mm

    @property
    def max_abs_z(self) -> float:
        """The maximum distance of any dot, sample or feedback, from the mean, in SDs."""
        return max(-self.distribution.lower_bound, self.distribution.upper_bound)

    def replace_family(self, family: str) -> "Population":
        """Return a copy with another `family` and that family's default shape."""
        return self.model_copy(update={"family": family, "shape": None})

    @model_validator(mode="after")
    def _validate_parameters(self) -> Self:
        if self.sigma_min_mm > self.sigma_max_mm:
            raise ValueError(
                f"sigma_min_mm ({self.sigma_min_mm:g}) exceeds sigma_max_mm ({self.sigma_max_mm:g}); "
                "decrease sigma_min_mm or increase sigma_max_mm"
            )
        if self.shape is None:
            return self
        parameter = FAMILIES[self.family].shape
        if parameter is None:
            raise ValueError(
                f"shape is {self.shape:g}, but the family {self.family} has no shape parameter; remove shape, or set "
                "'shape: null'"
            )
        if not parameter.lower_bound <= self.shape <= parameter.upper_bound:
            raise ValueError(
                f"shape ({parameter.description}) is {self.shape:g}; specify a value from {parameter.lower_bound:g} "
                f"to {parameter.upper_bound:g}"
            )
        return self


def _get_prior_exponent(population: Population) -> int:
    """Return the exponent k for which σ^k is uniformly distributed."""
    return 2 if population.uniform_in == "variance" else 1


def compute_prior_quantile(population: Population, probability: Floats) -> Floats:
    """Compute the vertical SD in mm at each cumulative `probability` of its prior (Eq 6)."""
    exponent = _get_prior_exponent(population)
    lower_bound, upper_bound = population.sigma_min_mm**exponent, population.sigma_max_mm**exponent
    return np.round((lower_bound + probability * (upper_bound - lower_bound)) ** (1 / exponent), STIMULUS_DECIMALS)


def compute_prior_density(population: Population, sigma_mm: Floats) -> Floats:
    """Compute the unnormalized prior density at each `sigma_mm`."""
    is_in_range = (sigma_mm >= population.sigma_min_mm - 1e-9) & (sigma_mm <= population.sigma_max_mm + 1e-9)
    return np.where(is_in_range, sigma_mm ** (_get_prior_exponent(population) - 1), 0.0)


@lru_cache(maxsize=256)
def compute_prior_quadrature(population: Population, n_points: int) -> tuple[Floats, Floats]:
    """Compute nodes (σ in mm) and weights that sum to 1, both of shape (nodes,), for integrating over the prior.

    The node count resolves the posterior given `n_points` dots, whose width in log σ is 1/√(2N) for a Gaussian and
    smaller for the other families. The rule is Gauss-Legendre, or the midpoint rule if bounded support makes the
    likelihood discontinuous.
    """
    log_min, log_max = np.log([population.sigma_min_mm, population.sigma_max_mm])
    node_count = 20 + math.ceil(2.5 * (log_max - log_min) * math.sqrt(2 * n_points))
    if population.distribution.has_bounded_support:
        node_count *= 5
        nodes, weights = (2 * np.arange(node_count) + 1) / node_count - 1, np.ones(node_count)
    else:
        nodes, weights = _compute_legendre_rule(node_count if population.is_gaussian else math.ceil(1.5 * node_count))
    sigma_mm = np.exp(log_min + (nodes + 1) / 2 * (log_max - log_min))
    weights = weights * sigma_mm * compute_prior_density(population, sigma_mm)
    return sigma_mm, weights / weights.sum()


@cache
def _compute_legendre_rule(node_count: int) -> tuple[Floats, Floats]:
    return np.polynomial.legendre.leggauss(node_count)


def compute_dot_log_likelihood(population: Population, y_mm: Floats, sigma_mm: Floats) -> Floats:
    """Compute the log likelihood of each sample dot at each node of `compute_prior_quadrature`.

    `y_mm` has any shape (...), `sigma_mm` has shape (nodes,), and the result has shape (..., nodes).
    """
    distribution, z = population.distribution, y_mm[..., None] / sigma_mm
    normalization = 1.0 if population.is_gaussian else _compute_probability_within_limit(population, sigma_mm)
    if not distribution.has_bounded_support:
        return distribution.logpdf(z) - np.log(sigma_mm * normalization)
    # A dot outside the support has likelihood 0. Each node represents an interval of log σ, so it is weighted by the
    # fraction of that interval in which the dot is inside the support.
    log_step = max(math.log(sigma_mm[1] / sigma_mm[0]), 1e-9)
    log_margin = -np.log(np.maximum(z / distribution.upper_bound, z / distribution.lower_bound).clip(min=1e-9))
    supported_fraction = (0.5 + log_margin / log_step).clip(1e-30, 1)
    log_density = distribution.logpdf(z.clip(distribution.lower_bound, distribution.upper_bound))
    return log_density + np.log(supported_fraction / (sigma_mm * normalization))


def compute_posterior_weights(log_likelihood: Floats, prior_weights: Floats) -> Floats:
    """Compute posterior weights, of the shape (..., nodes) of `log_likelihood`, that sum to 1 along the last axis."""
    weights = np.exp(log_likelihood - log_likelihood.max(axis=-1, keepdims=True)) * prior_weights
    return weights / weights.sum(axis=-1, keepdims=True)


def sample_posterior_sigma(population: Population, y_mm: Floats, rng: np.random.Generator) -> float:
    """Draw σ in mm from its posterior given the dots `y_mm`, of shape (dots,).

    The ideal observer's prediction of the feedback dot is then correct regardless of how the sample was selected.
    """
    sigma_mm, prior_weights = compute_prior_quadrature(population, len(y_mm))
    log_likelihood = compute_dot_log_likelihood(population, y_mm, sigma_mm).sum(axis=0)
    weights = compute_posterior_weights(log_likelihood, prior_weights)
    return round(float(rng.choice(sigma_mm, p=weights)), STIMULUS_DECIMALS)


def _compute_probability_within_limit(population: Population, sigma_mm: Floats) -> Floats:
    limit_z = population.sample_limit_mm / sigma_mm
    return population.distribution.cdf(limit_z) - population.distribution.cdf(-limit_z)


def compute_heights_mm(population: Population, sigma_mm: Floats, normal_draws: Floats, in_sample: bool) -> Floats:
    """Transform standard normal draws, of shape (trials, dots), into heights above the population mean.

    `sigma_mm` has shape (trials,). If `in_sample`, non-Gaussian heights are truncated at `sample_limit_mm`.
    """
    sigma_mm = sigma_mm[:, None]
    if population.is_gaussian:
        return normal_draws * sigma_mm
    probability = GAUSSIAN.cdf(normal_draws)
    if in_sample:  # Inverse-CDF truncation, which is equivalent to resampling dots that exceed the limit.
        lower_tail = population.distribution.cdf(-population.sample_limit_mm / sigma_mm)
        probability = lower_tail + probability * _compute_probability_within_limit(population, sigma_mm)
    return population.distribution.ppf(probability) * sigma_mm
