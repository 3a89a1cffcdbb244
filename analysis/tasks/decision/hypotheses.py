"""Do set points depend on the highest dot, given the dots' mean and SD?"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from dbayes.analysis.data.decision_trials import DecisionTrials
from dbayes.analysis.data.requirements import MIN_POINT_COUNT
from dbayes.analysis.hypotheses.base import Hypothesis, Verdict, classify_effect
from dbayes.analysis.hypotheses.formatting import format_signed_effect
from dbayes.analysis.hypotheses.mean import Decision, MeanHypothesis
from dbayes.analysis.measures.regression import RegressionMeasure
from dbayes.analysis.stats.effect_estimate import EffectEstimate
from dbayes.analysis.stats.inference import ZERO_TOLERANCE, Interval
from dbayes.analysis.stats.regression import Regression
from dbayes.analysis.tasks.decision.fitting import make_cosine_drift_basis
from dbayes.analysis.tasks.decision.ideal_observer import NORMATIVE
from dbayes.conditions.design.protocol import Protocol
from dbayes.conditions.formatting import format_list

WEIGHT_SESOI = 0.15


def make_extreme_dot_hypotheses(protocol: Protocol) -> Iterator[Hypothesis]:
    """Does the highest dot have more weight than any rule that is symmetric in the two tails would give it?

    Let `up` be its distance above the mean, and `down` the lowest dot's distance below it. A symmetric rule gives them
    equal weights if it estimates spread (as the range does), and opposite weights if it estimates the centre (as the
    midrange does). So the weight of `up` must exceed the absolute weight of `down`.

    Heights are measured towards the boundary. If that is below the start, the "highest" dot is the lowest on screen.
    """
    task = protocol.decision
    too_small = [n_points for n_points in task.n_points if n_points < MIN_POINT_COUNT]
    remark = f"Samples of {format_list(too_small, 'and')} dots cannot be tested." if too_small else ""
    untestable = "Whether set points favour the {} dot cannot be tested: that needs more trials that differ."
    hypothesis = MeanHypothesis(
        "favours_highest_dot",
        RegressionMeasure("highest_dot_weight", "decision", make_extreme_dot_regressions, task.boundary_mm),
        decision_rule=_decide_highest_dot,
        untestable_sentence=untestable.format("highest"),
        remark=lambda measurements: remark,
    )
    if task.boundary_side == "above":
        yield hypothesis
        return
    sentence = untestable.format("nearest")
    yield replace(
        hypothesis, name="favours_nearest_dot", decision_rule=_decide_nearest_dot, untestable_sentence=sentence
    )
    yield replace(hypothesis, decision_rule=_decide_farthest_dot)


def make_extreme_dot_regressions(trials: DecisionTrials) -> list[Regression]:
    """Regress set points on `up` and `down`. A positive coefficient lowers the set point."""
    if trials.is_constant:
        return []
    samples = trials.samples
    up_mm, down_mm = samples.highest_mm - samples.mean_mm, samples.mean_mm - samples.lowest_mm
    moment_regressors = np.column_stack([np.ones(len(samples)), samples.mean_mm, samples.sd_mm])
    nuisance_regressors = [make_cosine_drift_basis(len(samples))]
    if not samples.protocol.population.is_gaussian:  # there, even the ideal observer weights single dots
        nuisance_regressors.append(NORMATIVE.compute_set_points(samples)[:, None])
    for condition, mask in samples.conditions.items():
        if condition.n_points >= MIN_POINT_COUNT:
            nuisance_regressors.append(np.where(mask[:, None], moment_regressors, 0))
    mask = samples.n_points >= MIN_POINT_COUNT
    predictors = -np.column_stack([up_mm, down_mm])
    return [Regression(trials.set_point_mm[mask], predictors[mask], np.hstack(nuisance_regressors)[mask])]


def _decide_highest_dot(estimates: Sequence[EffectEstimate]) -> Decision:
    (estimate,) = estimates
    up_weight, down_weight = estimate.compute_interval(0), estimate.compute_interval(1)
    up = format_signed_effect(up_weight, "lowers the set point by", "raises the set point by", ".2f", " mm")
    down = format_signed_effect(down_weight, "lowers it by", "raises it by", ".2f", " mm")
    effects = f"each mm that the highest lies further out {up}, and the lowest {down}"
    return _decide_asymmetry("the highest dot", estimate, effects)


def _decide_nearest_dot(estimates: Sequence[EffectEstimate]) -> Decision:
    (estimate,) = estimates
    effects = _format_weight(estimate.compute_interval(0))
    return _decide_asymmetry("the dot nearest the boundary (the lowest)", estimate, effects)


def _decide_farthest_dot(estimates: Sequence[EffectEstimate]) -> Decision:
    """Accept a weight of either sign: that dot could be an anchor, or a cue to the spread."""
    (estimate,) = estimates
    swap = np.array([[0, np.sign(estimate.values[1]) or 1], [1, 0]])
    swapped = EffectEstimate(swap @ estimate.values, swap @ estimate.covariance @ swap.T, estimate.df)
    return _decide_asymmetry("the highest dot on the screen", swapped, _format_weight(estimate.compute_interval(1)))


def _format_weight(weight: Interval) -> str:
    effect = format_signed_effect(weight, "holds the set point back by", "draws the set point on by", ".2f", " mm")
    return f"each mm that it lies further out {effect}"


def _decide_asymmetry(dot: str, estimate: EffectEstimate, effects: str) -> Decision:
    """Test whether the first of two weights exceeds both the second and its negative."""
    contrasts = [estimate.combine_linearly(1, 1), estimate.combine_linearly(1, -1)]
    verdicts = {classify_effect(contrast.compute_interval(), contrast.p, WEIGHT_SESOI) for contrast in contrasts}
    verdict: Verdict
    if verdicts == {"yes"}:
        verdict, predicate = "yes", f"favour {dot} beyond any rule that treats both tails alike"
    elif "no" in verdicts:
        verdict, predicate = "no", f"favour {dot} little or not at all"
    else:
        verdict, predicate = "unclear", f"show no clear preference for {dot}"
    # A contrast with the wrong sign gives p = 1.
    p = max(contrast.p if contrast.values[0] > 0 else 1.0 for contrast in contrasts)
    reported = min(contrasts, key=lambda item: item.values[0] / np.sqrt(item.covariance[0, 0] + ZERO_TOLERANCE))
    claim = f"Set points {predicate}: given the dots' mean and SD, {effects}"
    return Decision(verdict, claim, estimate.compute_interval(), p, reported)
