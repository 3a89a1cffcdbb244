"""Response likelihoods: Student t noise about a prediction, mixed with uniform lapses.

With 4 degrees of freedom the density and the distribution function have simple closed forms, which makes the fits many
times faster than with `scipy.stats.t`. The tests compare the two.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from dbayes.conditions.arrays import Floats

# The prior probability of a lapse. The fits are insensitive to its value.
LAPSE_RATE = 0.005
# The Fisher information of one t(4) response, for the prediction (in units of the scale) and for log(scale).
PREDICTION_INFORMATION, SCALE_INFORMATION = 5 / 7, 8 / 7
# The outer edge of a censored bin. It is finite, because the closed forms give NaN at infinity.
_OPEN_BIN_EDGE = 1e4


class LikelihoodTerms(NamedTuple):
    """Each response's log likelihood, its two partial derivatives, and its posterior probability of a lapse."""

    log_likelihood: Floats
    gradient_prediction: Floats
    gradient_log_scale: Floats
    lapse_probability: Floats


@dataclass(frozen=True)
class ContinuousNoise:
    """Mixture likelihood for continuous responses.

    Student t (df = 4) has weight 1 - `LAPSE_RATE`, and the lapse component is uniform over a width of `response_range`.
    """

    responses: Floats
    response_range: float

    @property
    def min_scale(self) -> float:
        return self.response_range / 10_000

    def compute_terms(self, predictions: Floats, scale: Floats) -> LikelihoodTerms:
        z = (self.responses - predictions) / scale
        lapse_likelihood = LAPSE_RATE / self.response_range
        likelihood = (1 - LAPSE_RATE) * _compute_t4_pdf(z) / scale + lapse_likelihood
        lapse_probability = lapse_likelihood / likelihood
        inlier_probability = 1 - lapse_probability
        psi = inlier_probability * 5 * z / (4 + z * z)
        return LikelihoodTerms(np.log(likelihood), psi / scale, psi * z - inlier_probability, lapse_probability)


@dataclass(frozen=True)
class PercentNoise:
    """Mixture likelihood for responses from 0 to 1, in bins of 1 %. The noise is censored at both ends."""

    responses: Floats
    min_scale = 0.002

    @cached_property
    def _bin_edges(self) -> tuple[Floats, Floats]:
        percent = np.round(100 * self.responses)
        lower_edges = np.where(percent <= 0, -_OPEN_BIN_EDGE, (percent - 0.5) / 100)
        return lower_edges, np.where(percent >= 100, _OPEN_BIN_EDGE, (percent + 0.5) / 100)

    def compute_terms(self, predictions: Floats, scale: Floats) -> LikelihoodTerms:
        lower, upper = ((edge - predictions) / scale for edge in self._bin_edges)
        lapse_likelihood = LAPSE_RATE / 101
        likelihood = (1 - LAPSE_RATE) * (_compute_t4_cdf(upper) - _compute_t4_cdf(lower)) + lapse_likelihood
        lower_density, upper_density = ((1 - LAPSE_RATE) * _compute_t4_pdf(z) / likelihood for z in (lower, upper))
        gradient_log_scale = lower * lower_density - upper * upper_density
        return LikelihoodTerms(
            np.log(likelihood),
            (lower_density - upper_density) / scale,
            gradient_log_scale,
            lapse_likelihood / likelihood,
        )


Noise = ContinuousNoise | PercentNoise


def _compute_t4_pdf(z: Floats) -> Floats:
    base = 4 + z * z
    return 12 / (base * base * np.sqrt(base))


def _compute_t4_cdf(z: Floats) -> Floats:
    sine = z / np.sqrt(4 + z * z)
    return 0.5 + sine * (3 - sine * sine) / 4
