"""Verdicts on simulated studies with known ground truth. benchmarks/verdicts.py runs 200 studies per scenario."""

from collections import Counter

import numpy as np
import pytest
from scipy.special import expit, logit

from dbayes.analysis.data.samples import Samples
from dbayes.analysis.tasks.decision.earnings import make_earnings_hypotheses
from dbayes.analysis.tasks.decision.ideal_observer import NORMATIVE
from dbayes.analysis.tasks.estimation.hypotheses import make_distortion_hypotheses
from dbayes.conditions.design.protocol_files import load_protocol
from helpers import scenarios
from helpers.arrays import evaluate_hypotheses, evaluate_power_hypotheses
from helpers.designs import PAPER, make_paper_variant
from helpers.scenarios import simulate_decision_study, simulate_estimation_study

pytestmark = pytest.mark.slow
STUDY_COUNT = 12
IDEAL_ESTIMATOR = scenarios.make_ideal_estimator(0.12)


def evaluate_null_study(decider, seed, participant_count):
    estimates = simulate_estimation_study(IDEAL_ESTIMATOR, seed, participant_count=participant_count)
    decisions = simulate_decision_study(decider, seed, participant_count=participant_count)
    return [*evaluate_power_hypotheses("estimation", estimates), *evaluate_power_hypotheses("decision", decisions)]


@pytest.mark.parametrize("scenario", scenarios.SCENARIOS, ids=lambda scenario: scenario.name)
def test_false_positive_rate_and_power(scenario):
    counts = Counter(finding for seed in range(STUDY_COUNT) for finding in scenario.get_positive_findings(seed))
    # At a rate of 5 %, more than 3 of 12 has a probability of 0.002.
    assert {finding: counts[finding] for finding in scenario.false_findings if counts[finding] > 3} == {}
    assert sum(counts[finding] for finding in scenario.false_findings) <= 0.1 * STUDY_COUNT * len(
        scenario.false_findings
    )
    assert {finding: counts[finding] for finding in scenario.true_findings if counts[finding] < 7} == {}


def test_single_participant_false_positive_rate():
    decider = scenarios.make_plug_in_decider(scenarios.compute_mean, scenarios.compute_sd)
    results = [result for seed in range(150) for result in evaluate_null_study(decider, seed, participant_count=1)]
    counts = Counter((result.question, result.n_points) for result in results if result.verdict == "yes")
    assert 0 < max(counts.values()) <= 15


def test_large_null_study_gives_verdict_no():
    results = evaluate_null_study(scenarios.make_ideal_decider(5, 30), seed=0, participant_count=170)
    assert [result.verdict for result in results] == ["no"] * 7


def test_sample_size_with_constant_estimates_is_not_tested():
    def simulate_estimates(schedule, protocol, rng):
        return np.where(schedule.n_points == 5, 0.5, IDEAL_ESTIMATOR(schedule, protocol, rng))

    results = evaluate_power_hypotheses("estimation", simulate_estimation_study(simulate_estimates, seed=0))
    untested = [result for result in results if not result.is_tested]
    assert [result.n_points for result in untested] == [5, 5, 5]
    assert all("cannot be tested" in result.sentence for result in untested)


def test_sentence_states_effect_direction_in_words():
    def simulate_estimates(schedule, protocol, rng):
        means = expit(1.5 * logit(scenarios.compute_ideal_estimates(schedule, protocol)) - 0.3)
        return scenarios.add_beta_noise(means, 0.1, rng)

    study = simulate_estimation_study(simulate_estimates, seed=0)
    results = evaluate_hypotheses(make_distortion_hypotheses, "estimation", study)
    (sentence,) = [result.sentence for result in results if result.n_points == 30]
    assert "lowered by 0.0" in sentence and "steepened by 0." in sentence and "−" not in sentence


def simulate_risky_set_points(schedule, rng):
    ideal_mm = NORMATIVE.compute_set_points(Samples(schedule.y_mm, schedule.penalty, PAPER))
    return ideal_mm + np.where(schedule.penalty < 0, 12, 0)


def evaluate_earnings(seed, participant_count, trial_count=200):
    study = simulate_decision_study(simulate_risky_set_points, seed, participant_count=participant_count)
    study = {key: trials.select_trials(trials.trial <= trial_count) for key, trials in study.items()}
    (result,) = evaluate_hypotheses(make_earnings_hypotheses, "decision", study)
    return result


@pytest.fixture(scope="module")
def true_loss():
    return evaluate_earnings(seed=0, participant_count=1000).effect.value


@pytest.mark.parametrize(("participant_count", "trial_count"), [(1, 50), (1, 200), (3, 50)])
def test_earnings_loss_interval_coverage_with_rare_penalties(true_loss, participant_count, trial_count):
    results = [evaluate_earnings(seed, participant_count, trial_count) for seed in range(1, 201)]
    assert true_loss > 0.05 and [result.verdict for result in results].count("no") <= 5
    assert np.mean([result.effect.low <= true_loss <= result.effect.high for result in results]) >= 0.93


@pytest.mark.parametrize(
    "protocol",
    [load_protocol("pilot"), make_paper_variant(estimation={"repetitions": 1}), PAPER],
    ids=["15", "54", "270"],
)
def test_false_positive_rate_by_session_trial_count(protocol):
    counts = Counter()
    for seed in range(100):
        study = simulate_estimation_study(IDEAL_ESTIMATOR, seed, protocol=protocol, participant_count=1)
        for result in evaluate_power_hypotheses("estimation", study, protocol):
            counts[result.question, result.n_points] += result.verdict == "yes"
    assert len(counts) >= 3 and max(counts.values()) <= 10
