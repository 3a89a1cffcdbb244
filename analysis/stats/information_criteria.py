"""AICc and BIC for a least-squares fit with Gaussian noise."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from dbayes.conditions.arrays import Floats

# The lower bound on the mean squared error, set by responses that are stored with four decimals.
_MIN_MEAN_SQUARED_ERROR = 1e-9


@dataclass(frozen=True)
class InformationCriteriaOptions:
    count_noise_parameter: bool = True
    divide_sse_by_n: bool = True


class InformationCriteria(NamedTuple):
    aicc: float
    bic: float


def compute_information_criteria(
    residuals: Floats, parameter_count: int, options: InformationCriteriaOptions
) -> InformationCriteria:
    """Compute both criteria from `residuals`, shape (n,). AICc is NaN unless n exceeds k + 1 parameters."""
    n = len(residuals)
    k = parameter_count + 1 if options.count_noise_parameter else parameter_count
    sse = max(float(residuals @ residuals), n * _MIN_MEAN_SQUARED_ERROR)
    variance = sse / n if options.divide_sse_by_n else sse
    deviance = n * (math.log(2 * math.pi * variance) + 1)
    aicc = deviance + 2 * k + 2 * k * (k + 1) / (n - k - 1) if n > k + 1 else math.nan
    return InformationCriteria(aicc, bic=deviance + k * math.log(n))


def compute_evidence_ratio(aicc: float, reference_aicc: float) -> float:
    """Compute the likelihood of a model relative to a reference model, from their AICc values."""
    return math.exp(min((reference_aicc - aicc) / 2, 700))  # exp overflows above 709
