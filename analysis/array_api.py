"""Single fits on a user's arrays, without a study.

Dots are a list of samples, or an array of shape (trials, dots) that is padded with NaN, in mm above the population
mean. `protocol` gives the population, the boundary and the reward. Sample sizes and penalties come from the arrays.
"""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from dbayes.analysis.data.decision_trials import DecisionTrials
from dbayes.analysis.data.requirements import MIN_INFLUENCE_TRIAL_COUNT, MIN_LEVEL_COUNT
from dbayes.analysis.data.samples import IntervalSamples, Samples
from dbayes.analysis.data.trials import pad_samples
from dbayes.analysis.fitting.models import select_models
from dbayes.analysis.io.plausibility import find_implausible_set_points
from dbayes.analysis.options import DEFAULT_OPTIONS
from dbayes.analysis.stats.inference import compute_t_interval
from dbayes.analysis.tasks.decision.fitting import DecisionModel
from dbayes.analysis.tasks.decision.influence import compute_normative_influence, measure_influence
from dbayes.analysis.tasks.decision.models import normative
from dbayes.analysis.tasks.estimation import distortion
from dbayes.analysis.tasks.estimation.cell_means import MeanEstimates
from dbayes.analysis.tasks.registry import DEFAULT_PIPELINE
from dbayes.conditions.arrays import Floats
from dbayes.conditions.design.protocol import Protocol
from dbayes.conditions.design.protocol_files import load_protocol
from dbayes.conditions.errors import UserError, format_suggestion

DotHeights = Iterable[Iterable[float]]
ProtocolSource = str | Path | Protocol


def fit_llo(probability: ArrayLike, estimate: ArrayLike) -> pd.DataFrame:
    """Fit the LLO curve (Eq 4) to one participant's mean estimate at each true probability.

    Parameters
    ----------
    probability, estimate : arrays of shape (trials,)
        The true probability and the response, from 0 to 1.

    Returns
    -------
    DataFrame
        The `value` of gamma, intercept and p0, each with the `low` and `high` end of its 95 % interval.

    Examples
    --------
    >>> from dbayes.analysis import fit_llo
    >>> fit_llo([0.1, 0.3, 0.5, 0.7, 0.9], [0.18, 0.37, 0.53, 0.69, 0.87]).value.round(2).to_dict()
    {'gamma': 0.78, 'intercept': 0.15, 'p0': 0.67}
    """
    p = _broadcast_to_trials("probability", probability, np.size(probability))
    estimates = _broadcast_to_trials("estimate", estimate, len(p))
    if not ((p > 0) & (p < 1) & (estimates >= 0) & (estimates <= 1)).all() or len(set(p)) < MIN_LEVEL_COUNT:
        raise UserError(
            f"probability and estimate must be from 0 to 1, not per cent, with at least {MIN_LEVEL_COUNT} different "
            f"probabilities; got {len(set(p))} probabilities up to {p.max(initial=0):g}, and estimates up to "
            f"{estimates.max(initial=0):g}."
        )
    by_probability = pd.Series(estimates).groupby(p).agg(["mean", "sem", "size"])
    means = MeanEstimates(
        by_probability["mean"].to_numpy(), np.diag(by_probability["sem"] ** 2), by_probability["size"].to_numpy() - 1.0
    )
    fit = distortion.fit_llo(by_probability.index.to_numpy(), means.values)
    covariance, df = means.propagate_covariance(fit.jacobian, fit.residuals)
    rows = [
        *zip(*compute_t_interval(fit.parameters, np.sqrt(np.diag(covariance)), df)),
        distortion.compute_crossover(fit.parameters, covariance, df.min()),
    ]
    return pd.DataFrame(rows, index=["gamma", "intercept", "p0"], columns=["value", "low", "high"])


def ideal_set_points(y_mm: DotHeights, penalty: ArrayLike, protocol: ProtocolSource = "paper") -> Floats:
    """Compute the ideal observer's set points in mm above the start, shape (trials,) (Eqs 9–11).

    Examples
    --------
    >>> from dbayes.analysis import ideal_set_points
    >>> ideal_set_points([[-14, -6, 1, 8, 19]] * 2, penalty=[0, -500]).round(1)
    array([154. , 140.5])
    """
    return normative(_make_samples(y_mm, penalty, protocol))


def ideal_estimates(
    y_mm: DotHeights, lower_mm: ArrayLike, upper_mm: ArrayLike, protocol: ProtocolSource = "paper"
) -> Floats:
    """Compute the ideal observer's probability that a new dot falls between two heights in mm, shape (trials,).

    Examples
    --------
    >>> from dbayes.analysis import ideal_estimates
    >>> ideal_estimates([[-14, -6, 1, 8, 19]], -10, 10).round(3)
    array([0.517])
    """
    samples = _make_samples(y_mm, 0, protocol)
    bounds_mm = (
        _broadcast_to_trials("lower_mm", lower_mm, len(samples)),
        _broadcast_to_trials("upper_mm", upper_mm, len(samples)),
    )
    if (bounds_mm[0] >= bounds_mm[1]).any():
        raise UserError("lower_mm must be below upper_mm on every trial.")
    return IntervalSamples(samples.y_mm, *bounds_mm, samples.protocol).ideal_share


def fit_decision_model(
    model: str | DecisionModel,
    y_mm: DotHeights,
    penalty: ArrayLike,
    set_point_mm: ArrayLike,
    protocol: ProtocolSource = "paper",
) -> pd.DataFrame:
    """Fit one participant's set points, as the report does. The trials must be in presentation order.

    Parameters
    ----------
    model : str or model
        Such as "blend" or "max_point", or your own from `decision_model`.

    Returns
    -------
    DataFrame
        `parameter`, `penalty`, `value`, `low` and `high`. `.attrs` has `predicted_mm` and `held_out_log_likelihood`.

    Examples
    --------
    >>> from dbayes.analysis import fit_decision_model, read_trials
    >>> trials = read_trials("study", "decision").query("participant == 'sim001'")
    >>> fit_decision_model("blend", trials.sample_y_mm, trials.penalty, trials.set_point_mm).parameter.tolist()
    ['w', 'boundary_mm', 'boundary_mm', 'noise_mm']
    """
    built_in = select_models(DEFAULT_PIPELINE.collect_models(), DecisionModel)
    if isinstance(model, str) and model not in built_in:
        raise UserError(f"model='{model}' is not a decision model. {format_suggestion(model, built_in)}")
    trials = _make_trials(y_mm, penalty, set_point_mm, protocol)
    fit = (built_in[model] if isinstance(model, str) else model).fit_trials(trials, cross_validate=True)
    if fit is None:
        raise UserError(
            f"model cannot be fitted to {len(trials.trial)} trials: it needs more, or a prediction is not finite."
        )
    table = pd.DataFrame(
        [(parameter.name, parameter.penalty, *interval) for parameter, interval in fit.intervals.items()],
        columns=["parameter", "penalty", "value", "low", "high"],
    )
    table.attrs = {
        "predicted_mm": fit.model_predictions.tolist(),
        "held_out_log_likelihood": float(fit.held_out_log_likelihood.sum()),
    }
    return table


def influence(
    y_mm: DotHeights, penalty: ArrayLike, set_point_mm: ArrayLike, protocol: ProtocolSource = "paper"
) -> pd.DataFrame:
    """Estimate each dot's influence on one participant's set point in mm per mm (Eq 13), and the ideal observer's.

    Returns
    -------
    DataFrame
        One row per sample size, penalty and rank, with the columns of influence.csv. Rank 1 is the lowest dot.

    Examples
    --------
    >>> from dbayes.analysis import influence, read_trials
    >>> trials = read_trials("study", "decision").query("participant == 'sim001' and n_points == 5 and penalty == 0")
    >>> int(influence(trials.sample_y_mm, 0, trials.set_point_mm).set_index("rank").measured.idxmin())
    5
    """
    trials, tables = _make_trials(y_mm, penalty, set_point_mm, protocol), []
    for condition, mask in trials.samples.conditions.items():
        if mask.sum() < MIN_INFLUENCE_TRIAL_COUNT:
            raise UserError(
                f"There are {mask.sum()} trials of {condition}, and influence needs {MIN_INFLUENCE_TRIAL_COUNT}."
            )
        key = condition._asdict() | {"rank": np.arange(condition.n_points) + 1}
        ideal = {"normative": compute_normative_influence(trials.samples.protocol, condition, DEFAULT_OPTIONS)}
        measured, _ = measure_influence("", trials, condition, DEFAULT_OPTIONS, {})
        tables.append(pd.DataFrame(key | measured | ideal))
    return pd.concat(tables, ignore_index=True)


def _make_samples(y_mm: DotHeights, penalty: ArrayLike, source: ProtocolSource) -> Samples:
    try:
        samples = [[float(dot) for dot in sample if not np.isnan(dot)] for sample in np.asarray(y_mm, dtype=object)]
    except (TypeError, ValueError):
        raise UserError("y_mm needs one list of numbers for each trial, as in [[-14, -6, 1], [3, 8, 19]].") from None
    protocol = source if isinstance(source, Protocol) else load_protocol(source)
    penalties = _broadcast_to_trials("penalty", penalty, len(samples))
    if (min_point_count := min(map(len, samples), default=0)) < 2:
        raise UserError(f"y_mm needs at least 2 dots in every trial; got a trial with {min_point_count}.")
    if penalties.max() > 0:
        raise UserError(f"penalty must be 0 or less; got {penalties.max():g}.")
    dots_mm = pad_samples(samples)
    if np.nanmax(np.abs(dots_mm)) > protocol.population.sample_limit_mm:
        raise UserError(
            f"y_mm has a dot beyond ±{protocol.population.sample_limit_mm:g} mm. Give dots in mm from the population "
            "mean."
        )
    conditions = {
        "n_points": tuple(sorted(set(map(len, samples)))),
        "penalties": tuple(sorted(set(penalties.tolist()), reverse=True)),
    }
    return Samples(
        dots_mm, penalties, protocol.model_copy(update={"decision": protocol.decision.model_copy(update=conditions)})
    )


def _make_trials(
    y_mm: DotHeights, penalty: ArrayLike, set_point_mm: ArrayLike, source: ProtocolSource
) -> DecisionTrials:
    samples = _make_samples(y_mm, penalty, source)
    set_points_mm = _broadcast_to_trials("set_point_mm", set_point_mm, len(samples))
    if message := find_implausible_set_points(set_points_mm.tolist(), samples.protocol.decision):
        raise UserError(f"set_point_mm: {message} Give them in mm from the start, or give your own protocol.")
    return DecisionTrials.from_set_points(samples, set_points_mm)


def _broadcast_to_trials(name: str, values: ArrayLike, trial_count: int) -> Floats:
    array = np.asarray(values, dtype=float)
    if array.shape not in ((), (trial_count,)) or not np.isfinite(array).all():
        raise UserError(
            f"{name} needs one number for each of the {trial_count} trials, and no NaN. Remove trials without one."
        )
    return np.full(trial_count, array)
