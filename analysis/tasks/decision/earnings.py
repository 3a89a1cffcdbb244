"""Do decisions earn less than the ideal observer expects from the same dots?"""

from collections.abc import Iterator, Sequence

import numpy as np

from dbayes.analysis.data.decision_trials import DecisionTrials
from dbayes.analysis.hypotheses.base import Hypothesis, classify_effect
from dbayes.analysis.hypotheses.formatting import format_estimate
from dbayes.analysis.hypotheses.mean import Decision, MeanHypothesis
from dbayes.analysis.measures.base import FunctionMeasure, ParticipantEstimate
from dbayes.analysis.stats.effect_estimate import EffectEstimate
from dbayes.analysis.stats.inference import Interval
from dbayes.analysis.tasks.decision.ideal_observer import NORMATIVE
from dbayes.analysis.tasks.decision.performance import MIN_EXPECTED_SCORE_PROPORTION
from dbayes.conditions.arrays import Floats
from dbayes.conditions.design.protocol import Protocol
from dbayes.conditions.design.reward import compute_expected_score, compute_penalty_probability

LOSS_SESOI = 0.05


def make_earnings_hypotheses(protocol: Protocol) -> Iterator[Hypothesis]:
    yield MeanHypothesis(
        "earns_less_than_ideal",
        FunctionMeasure("loss", "decision", estimate_loss),
        decision_rule=_decide_earnings,
        untestable_sentence=(
            "Earnings cannot be compared with the ideal observer's: nobody in the results has enough trials with a "
            "score, or the ideal observer expects almost nothing."
        ),
        lists_untested=False,
        in_power=False,  # response noise alone makes it true
    )


def estimate_loss(trials: DecisionTrials) -> ParticipantEstimate | None:
    """Estimate the shortfall in score, as a proportion of the ideal observer's expected score."""
    expected = NORMATIVE.compute_expected_scores(trials)
    min_expected = MIN_EXPECTED_SCORE_PROPORTION * trials.samples.protocol.decision.max_score
    if len(expected) < 2 or not np.isfinite(trials.score).all() or expected.mean() <= min_expected:
        return None
    # Penalties are rare and large, so if few occurred the sample variance of the scores is much too small.
    min_variance = _compute_penalty_variance(trials).sum() / expected.sum() ** 2
    return ParticipantEstimate.from_trial_values((expected - trials.score) / expected.mean(), min_variance)


def _decide_earnings(estimates: Sequence[EffectEstimate]) -> Decision:
    (estimate,) = estimates
    loss = estimate.compute_interval()
    verdict = classify_effect(loss, estimate.p, LOSS_SESOI)
    relation = {"yes": "less than", "no": "little or no less than", "unclear": "not clearly less than"}[verdict]
    earned = Interval(100 * (1 - loss.value), 100 * (1 - loss.high), 100 * (1 - loss.low))
    claim = f"Decisions earned {relation} the ideal observer expects: {format_estimate(earned, '.0f', '%')} of it"
    return Decision(verdict, claim, loss, estimate.p, estimate)


def _compute_penalty_variance(trials: DecisionTrials) -> Floats:
    """Compute the variance that the penalty adds to each trial's score. An unrecorded σ is taken as the largest."""
    protocol, penalty = trials.samples.protocol, trials.samples.penalty
    task, distribution = protocol.decision, protocol.population.distribution
    sigma_mm = np.nan_to_num(trials.sigma_mm, nan=protocol.population.sigma_max_mm)
    probability = compute_penalty_probability(task, trials.set_point_mm, sigma_mm, distribution).clip(max=1 - 1e-9)
    expected = compute_expected_score(task, trials.set_point_mm, sigma_mm, penalty, distribution)
    penalty_cost = (expected - penalty) / (1 - probability)
    return probability * (1 - probability) * penalty_cost**2
