"""The estimation models. Each maps samples to estimates; the first line of its docstring is shown in the report."""

from collections.abc import Callable

from dbayes.analysis.data.samples import IntervalSamples
from dbayes.analysis.tasks.estimation.distortion import CLIP, apply_llo
from dbayes.analysis.tasks.estimation.fitting import EstimationModel
from dbayes.conditions.arrays import Floats


def estimation_model(**initial_values: float) -> Callable[[Callable[..., Floats]], EstimationModel]:
    """Make an estimation model from a function `predict(samples, **parameters)`.

    The function takes an `IntervalSamples`, and returns estimates from 0 to 1, shape (trials,). It is fitted once per
    participant and sample size.

    Parameters
    ----------
    **initial_values : float
        The function's parameters, with the initial values for fits and the default values for simulations.

    Examples
    --------
    >>> from dbayes.analysis import analyze, estimation_model
    >>> @estimation_model(caution=0.1)
    ... def cautious(samples, caution):
    ...     return (1 - caution) * samples.ideal_share + caution * 0.5
    >>> "caution" in set(analyze("study", models=[cautious]).estimation_parameters.parameter)
    True
    """
    return lambda predict: EstimationModel(predict.__name__, predict, initial_values)


@estimation_model()
def ideal(samples: IntervalSamples) -> Floats:
    """The ideal observer's estimate, from the dots that were shown."""
    return samples.ideal_share


@estimation_model()
def ideal_gaussian(samples: IntervalSamples) -> Floats:
    """The estimate of an ideal observer that wrongly takes the cloud to be Gaussian."""
    return samples.compute_ideal_probability(samples.protocol.population.replace_family("gaussian"))


@estimation_model()
def counting(samples: IntervalSamples) -> Floats:
    """The share of the dots that lie between the lines."""
    return samples.counted_share


@estimation_model(count_weight=0.4)
def mixture(samples: IntervalSamples, count_weight: float) -> Floats:
    """A mix of counting and the ideal observer's estimate."""
    return _mix_counting_and_ideal(samples, count_weight)


@estimation_model(gamma=0.9, intercept=0.1)
def llo_ideal(samples: IntervalSamples, gamma: float, intercept: float) -> Floats:
    """The ideal observer's estimate, put through an LLO curve."""
    return _apply_clipped_llo(samples.ideal_share, gamma, intercept)


@estimation_model(gamma=0.9, intercept=0.1)
def llo_counting(samples: IntervalSamples, gamma: float, intercept: float) -> Floats:
    """The share of the dots between the lines, put through an LLO curve."""
    return _apply_clipped_llo(samples.counted_share, gamma, intercept)


@estimation_model(gamma=0.9, intercept=0.1, count_weight=0.4)
def llo_mixture(samples: IntervalSamples, gamma: float, intercept: float, count_weight: float) -> Floats:
    """A mix of counting and the ideal observer's estimate, put through an LLO curve."""
    return _apply_clipped_llo(_mix_counting_and_ideal(samples, count_weight), gamma, intercept)


def _mix_counting_and_ideal(samples: IntervalSamples, count_weight: float) -> Floats:
    return count_weight * samples.counted_share + (1 - count_weight) * samples.ideal_share


def _apply_clipped_llo(p: Floats, gamma: float, intercept: float) -> Floats:
    """Apply the LLO curve after clipping, because 0 and 1 have no log odds."""
    return apply_llo(p.clip(CLIP, 1 - CLIP), gamma, intercept)


# If all responses are 0 or 100 %, the likelihood increases with γ without bound.
_GAMMA_BOUNDS = (-20.0, 20.0)
# If responses are random, the weight is not identifiable.
_WEIGHT_BOUNDS = (-2.0, 3.0)
MODELS = (
    ideal,
    ideal_gaussian.restrict_to(lambda protocol: not protocol.population.is_gaussian),
    counting,
    mixture.hide_unless_best(),
    llo_ideal.set_bounds(gamma=_GAMMA_BOUNDS),
    llo_counting.set_bounds(gamma=_GAMMA_BOUNDS).hide_unless_best(),
    llo_mixture.set_bounds(gamma=_GAMMA_BOUNDS, count_weight=_WEIGHT_BOUNDS).hide_unless_best(),
)
