"""Distribution families of the population. A dot's height is σ times a draw from a distribution with mean 0 and SD 1.

To add a family, add it to `FAMILIES`. Sampling, interval probabilities, the ideal observer and the Methods text all
derive from that entry.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from dbayes.conditions.arrays import Floats


class ShapeParameter(NamedTuple):
    """The description, default and inclusive bounds of a family's `shape` parameter."""

    description: str
    default: float
    lower_bound: float
    upper_bound: float


@dataclass(frozen=True)
class Family:
    """A distribution family, which the Methods text calls `label`.

    `make_components` takes the module `scipy.stats` and the shape parameter, and returns the components of a mixture
    with equal weights. The mixture's location and scale are arbitrary, because it is standardized.
    """

    label: str
    make_components: Callable[[Any, Any], list[Any]]
    shape: ShapeParameter | None = None
    is_symmetric: bool = True


FAMILIES = {
    "gaussian": Family("Gaussian", lambda stats, _: [stats.norm()]),
    "student_t": Family("Student t", lambda stats, df: [stats.t(df)], ShapeParameter("degrees of freedom", 4, 3, 100)),
    "laplace": Family("Laplace", lambda stats, _: [stats.laplace()]),
    "uniform": Family("uniform", lambda stats, _: [stats.uniform()]),
    "skew_normal": Family(
        "skew-normal",
        lambda stats, skew: [stats.skewnorm(skew)],
        ShapeParameter("skew parameter", 4, -10, 10),
        is_symmetric=False,
    ),
    "bimodal": Family(
        "bimodal Gaussian",
        lambda stats, mode: [stats.norm(sign * mode, math.sqrt(1 - mode**2)) for sign in (-1, 1)],
        ShapeParameter("distance of each mode from the mean, in SDs", 0.9, 0.1, 0.95),
    ),
}
# This probability mass is truncated from each tail, so that every draw is within the range of the lookup table.
_TAIL_PROBABILITY = 1e-9
_TABLE_SIZE = 40_001


class StandardizedDistribution:
    """A family's distribution with mean 0 and SD 1, truncated to the range from `lower_bound` to `upper_bound`.

    The CDF is interpolated from a lookup table, because SciPy provides no integral of a CDF and some of its CDFs are
    slow. All methods are elementwise.
    """

    def __init__(self, family: Family, shape: float | None) -> None:
        from scipy import integrate, stats  # Deferred: slow to import, and not needed for a Gaussian population.

        self._components = components = family.make_components(stats, shape)
        self._mean = np.mean([component.mean() for component in components])
        self._sd = math.sqrt(
            np.mean([component.var() + (component.mean() - self._mean) ** 2 for component in components])
        )
        self.has_bounded_support = bool(np.isfinite(components[0].support()).all())
        lower_quantile = min(component.ppf(_TAIL_PROBABILITY) for component in components)
        upper_quantile = max(component.isf(_TAIL_PROBABILITY) for component in components)
        self.lower_bound = float(lower_quantile - self._mean) / self._sd
        self.upper_bound = float(upper_quantile - self._mean) / self._sd
        # sinh spacing makes the grid dense near the mean and sparse in the tails.
        self._z = np.sinh(np.linspace(math.asinh(self.lower_bound), math.asinh(self.upper_bound), _TABLE_SIZE))
        self._cdf = integrate.cumulative_trapezoid(np.exp(self.logpdf(self._z)), self._z, initial=0)
        self._cdf /= self._cdf[-1]
        self._cdf_integral = integrate.cumulative_trapezoid(self._cdf, self._z, initial=0)

    def logpdf(self, z: Floats) -> Floats:
        log_densities = [component.logpdf(self._mean + self._sd * z) for component in self._components]
        return np.logaddexp.reduce(log_densities) + math.log(self._sd / len(self._components))

    def cdf(self, z: Floats | float) -> Floats:
        return np.interp(z, self._z, self._cdf)

    def integrate_cdf(self, z: Floats) -> Floats:
        """Integrate the CDF from −∞ to `z`, which gives the expectation of any piecewise linear reward."""
        return np.interp(z, self._z, self._cdf_integral) + np.maximum(z - self.upper_bound, 0)

    def ppf(self, probability: Floats) -> Floats:
        return np.interp(probability, self._cdf, self._z)


class _Gaussian(StandardizedDistribution):
    """The standard normal distribution in closed form, which is faster than the lookup table."""

    lower_bound, upper_bound, has_bounded_support = -8.0, 8.0, False

    def __init__(self) -> None:
        pass

    def logpdf(self, z: Floats) -> Floats:
        return -(z**2) / 2 - math.log(2 * math.pi) / 2

    def cdf(self, z: Floats | float) -> Floats:
        from scipy.special import ndtr

        return ndtr(z)

    def integrate_cdf(self, z: Floats) -> Floats:
        return z * self.cdf(z) + np.exp(self.logpdf(z))

    def ppf(self, probability: Floats) -> Floats:
        from scipy.special import ndtri

        return ndtri(probability)


GAUSSIAN = _Gaussian()


@cache
def get_distribution(family: str, shape: float | None) -> StandardizedDistribution:
    return GAUSSIAN if family == "gaussian" else StandardizedDistribution(FAMILIES[family], shape)
