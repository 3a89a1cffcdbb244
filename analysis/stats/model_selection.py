"""Random-effects model selection (Stephan et al., 2009; protected as in Rigoux et al., 2014)."""

from typing import NamedTuple

import numpy as np
from scipy import integrate, stats
from scipy.special import digamma, entr, expit, gammaln, logsumexp, softmax

from dbayes.conditions.arrays import Floats


class ModelSelectionResult(NamedTuple):
    """Each model's frequency in the population and its probability of being the most frequent, shape (models,)."""

    frequency: Floats
    exceedance: Floats
    protected_exceedance: Floats


def compute_random_effects_selection(log_evidence: Floats) -> ModelSelectionResult:
    """Estimate the model frequencies from `log_evidence`, shape (participants, models)."""
    _, model_count = log_evidence.shape
    # The Dirichlet concentrations, found by the papers' variational updates.
    alpha = np.ones(model_count)
    for _ in range(1000):
        membership = softmax(log_evidence + digamma(alpha), axis=1)
        previous_alpha, alpha = alpha, 1 + membership.sum(axis=0)
        if np.abs(alpha - previous_alpha).max() < 1e-9:
            break
    # Free energies of "models differ in frequency" and of "all are equally frequent".
    alternative_energy = (membership * log_evidence + entr(membership)).sum()
    alternative_energy += gammaln(alpha).sum() - gammaln(alpha.sum()) + gammaln(model_count)
    null_energy = (logsumexp(log_evidence, axis=1) - np.log(model_count)).sum()
    null_probability = expit(null_energy - alternative_energy)
    exceedance = compute_exceedance_probabilities(alpha)
    protected = (1 - null_probability) * exceedance + null_probability / model_count
    return ModelSelectionResult(alpha / alpha.sum(), exceedance, protected)


def compute_exceedance_probabilities(alpha: Floats) -> Floats:
    """Compute the probability that each component of a Dirichlet(`alpha`) variable is the largest.

    That is the probability that each of a set of independent gamma variables is the largest.
    """

    def compute_maximum_density(x: float) -> Floats:
        log_cdf = stats.gamma.logcdf(x, alpha).clip(min=-1e3)
        return np.exp(stats.gamma.logpdf(x, alpha) + log_cdf.sum() - log_cdf)

    lower_bound, upper_bound = stats.gamma.interval(1 - 1e-12, alpha.max())
    probabilities, _error = integrate.quad_vec(compute_maximum_density, lower_bound, upper_bound)
    return probabilities
