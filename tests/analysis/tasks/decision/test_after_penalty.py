"""Adjustment after a penalty, with autocorrelated errors that would bias a before-and-after comparison."""

from dataclasses import replace

import numpy as np
import pytest

from dbayes.analysis.data.decision_trials import DecisionTrials
from dbayes.analysis.data.samples import Samples
from dbayes.analysis.tasks.decision.after_penalty import describe_after_penalty
from helpers.arrays import run_steps
from helpers.designs import PAPER
from helpers.scenarios import generate_drift


def simulate_participant(rng, shift_mm):
    sigma_mm, penalty = rng.uniform(10, 20, 200), rng.choice([0.0, -500.0], 200)
    dots_mm, new_dots_mm = rng.normal(0, 1, (200, 5)) * sigma_mm[:, None], rng.normal(0, sigma_mm)
    set_points_mm = 172 - 0.6 * dots_mm.max(axis=1) + rng.normal(0, 6.5, 200) + generate_drift(200, 4, rng)
    for trial in range(199):
        set_points_mm[trial + 1] += shift_mm * (set_points_mm[trial] + new_dots_mm[trial] > 180 and penalty[trial] < 0)
    trials = DecisionTrials.from_set_points(Samples(dots_mm, penalty, PAPER), set_points_mm)
    return replace(trials, sigma_mm=sigma_mm, outcome_y_mm=set_points_mm + new_dots_mm)


def estimate_shifts(seed, shift_mm):
    rng = np.random.default_rng(seed)
    study = {f"p{index}": simulate_participant(rng, shift_mm) for index in range(17)}
    return run_steps([describe_after_penalty], "decision", study)["after_penalty"]


def test_adjustment_is_recovered_at_its_lag_and_penalty():
    assert estimate_shifts(0, -6).shift_mm.tolist() == pytest.approx([0, 0, 0, -6, 0, 0], abs=1.6)


@pytest.mark.slow
def test_false_positive_rate_and_bias_without_adjustment():
    tables = [estimate_shifts(seed, 0) for seed in range(150)]
    rate, bias = np.mean([table.p < 0.05 for table in tables]), np.mean([table.shift_mm for table in tables])
    assert 0.025 < rate < 0.075 and abs(bias) < 0.15
