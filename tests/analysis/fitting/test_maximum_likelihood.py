"""Robust fits against a general optimizer, and the coverage of their intervals."""

import numpy as np
import pytest

from dbayes.analysis.tasks.decision.models import blend
from dbayes.analysis.tasks.estimation.models import llo_mixture
from dbayes.analysis.tasks.registry import DEFAULT_PIPELINE
from helpers import reference_implementations, scenarios
from helpers.scenarios import simulate_decision_study, simulate_estimation_study

pytestmark = pytest.mark.slow


def assert_fits_match(actual, expected, prediction_tolerance):
    assert actual.log_likelihood == pytest.approx(expected.log_likelihood, abs=0.01)
    assert actual.predictions == pytest.approx(expected.predictions, abs=prediction_tolerance)
    assert actual.held_out_log_likelihood.sum() == pytest.approx(expected.held_out_log_likelihood, abs=0.1)


def assert_nominal_coverage(fits, true_values):
    """Check the first parameters of each fit against `true_values`. `pytest -k coverage -rP` prints the rates."""
    is_covered = [
        [interval.low <= value <= interval.high for interval, value in zip(fit.intervals.values(), true_values)]
        for fit in fits
    ]
    print(list(fits[0].intervals), np.mean(is_covered, axis=0))
    assert np.mean(is_covered, axis=0) == pytest.approx([0.95] * len(true_values), abs=0.02)


@pytest.mark.parametrize("model_name", ["blend", "softmax", "loss_averse"])
def test_cross_validated_decision_fit_matches_general_optimizer(model_name):
    def simulate_set_points(schedule, rng):
        set_points_mm = scenarios.make_blend_decider(0.6, 0)(schedule, rng) + scenarios.generate_drift(200, 4, rng)
        return scenarios.add_set_point_lapses(set_points_mm, 0.02, rng)

    model = DEFAULT_PIPELINE.collect_models()[model_name]
    (trials,) = simulate_decision_study(simulate_set_points, seed=0, participant_count=1).values()
    expected = reference_implementations.fit_decisions(model, trials)
    assert_fits_match(model.fit_trials(trials, cross_validate=True), expected, prediction_tolerance=0.1)


def test_cross_validated_estimation_fit_matches_general_optimizer():
    study = simulate_estimation_study(scenarios.simulate_true_probability_with_lapses, seed=0, participant_count=1)
    trials = study["p0"].by_sample_size[5]
    expected = reference_implementations.fit_estimates(llo_mixture, trials)
    assert_fits_match(llo_mixture.fit_trials(trials, cross_validate=True), expected, prediction_tolerance=0.002)


@pytest.mark.parametrize(("drift_mm", "lapse_rate"), [(0, 0), (4, 0.02), (7, 0.05)])
def test_decision_interval_coverage_with_drift_and_lapses(drift_mm, lapse_rate):
    def simulate_set_points(schedule, rng):
        highest_mm, mean_mm = np.nanmax(schedule.y_mm, axis=1), np.nanmean(schedule.y_mm, axis=1)
        means_mm = np.where(schedule.penalty == 0, 170, 160) - 0.6 * highest_mm - 0.4 * mean_mm
        noise_mm = rng.normal(0, 6.5, 200) + scenarios.generate_drift(200, drift_mm, rng)
        return scenarios.add_set_point_lapses(means_mm + noise_mm, lapse_rate, rng)

    study = simulate_decision_study(simulate_set_points, seed=0, participant_count=2000)
    assert_nominal_coverage([blend.fit_trials(trials) for trials in study.values()], (0.6, 170, 160))


def test_estimation_interval_coverage_with_lapses():
    def simulate_estimates(schedule, protocol, rng):
        p = 0.4 * scenarios.count_dots(schedule) + 0.6 * scenarios.compute_ideal_estimates(schedule, protocol)
        p = p.clip(0.005, 0.995)
        means = 1 / (1 + np.exp(-0.14) * ((1 - p) / p) ** 0.88)
        return scenarios.add_estimate_lapses((means + rng.normal(0, 0.1, len(schedule))).clip(0, 1), 0.02, rng)

    study = simulate_estimation_study(simulate_estimates, seed=0, participant_count=1000)
    fits = [llo_mixture.fit_trials(subset) for trials in study.values() for subset in trials.by_sample_size.values()]
    assert_nominal_coverage(fits, (0.88, 0.14, 0.4))
