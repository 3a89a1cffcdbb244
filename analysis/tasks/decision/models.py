"""The decision models. Each maps samples to set points; the first line of its docstring is shown in the report."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from dbayes.analysis.data.samples import Samples
from dbayes.analysis.tasks.decision.fitting import DecisionModel
from dbayes.analysis.tasks.decision.ideal_observer import (
    ASSUMES_GAUSSIAN,
    HEAVY_TAILED,
    NORMATIVE,
    NORMATIVE_PUBLISHED,
    UNKNOWN_MEAN,
)
from dbayes.analysis.tasks.decision.loss_aversion import LOSS_AVERSION_RANGE, compute_loss_averse_set_points
from dbayes.conditions.arrays import Floats


def decision_model(
    constant: str | None = None, **initial_values: float
) -> Callable[[Callable[..., Floats]], DecisionModel]:
    """Make a decision model from a function `predict(samples, **parameters)`.

    The function takes a `Samples`, and returns the set points in mm above the start, shape (trials,).

    Parameters
    ----------
    constant : str, optional
        The name of a term that is added to the function's result, and fitted once for each penalty.
    **initial_values : float
        The function's parameters, with the initial values for fits and the default values for simulations.

    Examples
    --------
    >>> from dbayes.analysis import analyze, decision_model
    >>> @decision_model(constant="boundary_mm")
    ... def second_highest(samples):
    ...     return -samples.descending_mm[:, 1]
    >>> "second_highest_mm" in analyze("study", models=[second_highest]).set_points
    True
    """
    return lambda predict: DecisionModel(predict.__name__, predict, initial_values, constant)


@decision_model()
def normative(samples: Samples) -> Floats:
    """The ideal observer."""
    return NORMATIVE.compute_set_points(samples)


@decision_model()
def normative_published(samples: Samples) -> Floats:
    """The ideal observer, with the paper's Eq 7 as its likelihood."""
    return NORMATIVE_PUBLISHED.compute_set_points(samples)


@decision_model(constant="offset_mm")
def normative_offset(samples: Samples) -> Floats:
    """The ideal observer, moved up or down by a constant for each penalty."""
    return NORMATIVE.compute_set_points(samples)


@decision_model(constant="offset_mm")
def unknown_mean(samples: Samples) -> Floats:
    """An ideal observer that takes the cloud's centre from the dots, plus a constant for each penalty."""
    return UNKNOWN_MEAN.compute_set_points(samples)


@decision_model(constant="boundary_mm")
def max_point(samples: Samples) -> Floats:
    """Puts the highest dot on a boundary of its own."""
    return -samples.highest_mm


@decision_model(constant="boundary_mm", w=0.5)
def blend(samples: Samples, w: float) -> Floats:
    """Puts a mix of the highest dot (share w) and the dots' mean on a boundary of its own."""
    return -(w * samples.highest_mm + (1 - w) * samples.mean_mm)


@decision_model(constant="boundary_mm", k=1.3)
def mean_sd(samples: Samples, k: float) -> Floats:
    """Puts the dots' mean plus k SDs on a boundary of its own."""
    return -(samples.mean_mm + k * samples.sd_mm)


@decision_model(constant="boundary_mm", k=0.3)
def mean_range(samples: Samples, k: float) -> Floats:
    """Puts the dots' mean plus k times their range on a boundary of its own."""
    return -(samples.mean_mm + k * (samples.highest_mm - samples.lowest_mm))


@decision_model(constant="boundary_mm", sharpness_per_mm=0.06)
def softmax(samples: Samples, sharpness_per_mm: float) -> Floats:
    """Puts a mean in which higher dots count more on a boundary of its own; sharpness 0 is the plain mean."""
    depth_mm, trial_indices = samples.get_or_compute("depths", lambda: _compute_depths(samples))
    weights = np.exp(-sharpness_per_mm * depth_mm)
    mean_depth_mm = np.bincount(trial_indices, weights * depth_mm) / np.bincount(trial_indices, weights)
    return mean_depth_mm - samples.highest_mm


def _compute_depths(samples: Samples) -> tuple[Floats, np.ndarray]:
    """Return each dot's distance in mm below its sample's highest dot, and its trial index. Shape (all dots,)."""
    trial_indices, dot_indices = np.nonzero(~np.isnan(samples.y_mm))
    return samples.highest_mm[trial_indices] - samples.y_mm[trial_indices, dot_indices], trial_indices


@decision_model(constant="offset_mm")
def heavy_tailed(samples: Samples) -> Floats:
    """An ideal observer that believes in a cloud with heavy tails, plus a constant for each penalty."""
    return HEAVY_TAILED.compute_set_points(samples)


@decision_model(constant="offset_mm")
def assumes_gaussian(samples: Samples) -> Floats:
    """An ideal observer that wrongly takes the cloud to be Gaussian, plus a constant for each penalty."""
    return ASSUMES_GAUSSIAN.compute_set_points(samples)


@decision_model(constant="boundary_mm")
def farthest_point(samples: Samples) -> Floats:
    """Puts the dot that is furthest from the boundary, and so highest on the screen, at a height of its own."""
    return -samples.lowest_mm


@decision_model(constant="offset_mm", loss_aversion=2.0)
def loss_averse(samples: Samples, loss_aversion: float) -> Floats:
    """An ideal observer that feels each penalty as several times larger, plus a constant for each penalty."""
    return compute_loss_averse_set_points(samples, loss_aversion)


@decision_model(constant="aim_mm")
def fixed_aim(samples: Samples) -> Floats:
    """Ignores the dots, and keeps to one set point for each penalty."""
    return np.zeros(len(samples))


# `--as-published` fits only these, which reproduce the paper and bracket its comparison.
PAPER_MODELS = tuple(
    replace(model, is_replaceable=False)
    for model in (
        normative.hide_unless_best(),
        normative_published.hide_unless_best(),
        normative_offset,
        unknown_mean.hide_unless_best(),
        max_point,
        blend.hide_unless_best(),
    )
)
ALTERNATIVE_MODELS = (
    mean_sd,
    mean_range.hide_unless_best(),
    softmax.set_bounds(sharpness_per_mm=(0, 2)).hide_unless_best(),
    heavy_tailed.hide_unless_best().restrict_to(lambda protocol: protocol.population.family != "student_t"),
    assumes_gaussian.restrict_to(lambda protocol: not protocol.population.is_gaussian),
    farthest_point.restrict_to(lambda protocol: protocol.decision.boundary_side == "below"),
    loss_averse.set_bounds(loss_aversion=LOSS_AVERSION_RANGE).hide_unless_best(),
    fixed_aim.hide_unless_best(),
)
# Without constants these lose to any model that has them, so `normative_offset` represents them in the verdict.
MODELS_WITHOUT_CONSTANTS = (normative.name, normative_published.name)
