"""The array API, on data that are generated independently of dbayes."""

import numpy as np
import pytest
from scipy.special import expit, logit

from dbayes.analysis import UserError, fit_decision_model, fit_llo, ideal_estimates, ideal_set_points, influence
from helpers.scenarios import make_ideal_decider

RNG = np.random.default_rng(0)
DOTS = RNG.normal(0, 1, (200, 5)) * RNG.uniform(10, 20, (200, 1))
PENALTY = np.resize([0, -500], 200)
SET_POINTS = 170 + PENALTY / 50 - 0.7 * DOTS.max(axis=1) - 0.3 * DOTS.mean(axis=1) + RNG.normal(0, 1, 200)


def test_fit_llo_recovers_parameters():
    p = np.linspace(0.1, 0.9, 9)
    assert fit_llo(p, expit(0.6 * logit(p) + 0.4 * logit(0.3))).value[["gamma", "p0"]].tolist() == pytest.approx(
        [0.6, 0.3]
    )


def test_fit_decision_model_and_influence_recover_weights():
    assert fit_decision_model("blend", DOTS, PENALTY, SET_POINTS).value.tolist() == pytest.approx(
        [0.7, 170, 160, 1], abs=0.4
    )
    weights = influence(DOTS, PENALTY, SET_POINTS).query("penalty == 0").unshrunk
    assert weights.tolist() == pytest.approx([-0.06] * 4 + [-0.76], abs=0.05)


def test_ideal_set_points_match_grid_search():
    class Schedule(list):
        y_mm, penalty = DOTS, PENALTY

    class ZeroNoiseGenerator:
        def normal(*arguments):
            return 0

    assert ideal_set_points(DOTS, PENALTY) == pytest.approx(
        make_ideal_decider(10, 20)(Schedule(DOTS), ZeroNoiseGenerator()), abs=0.3
    )


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: fit_llo([10, 50, 70, 90], [20, 50, 60, 80]), "not per cent"),
        (lambda: ideal_set_points(DOTS + 500, 0), "from the population mean"),
        (lambda: ideal_set_points(DOTS[0], 0), "one list of numbers for each trial"),
        (lambda: fit_decision_model("blnd", DOTS, 0, SET_POINTS), "blend"),
        (lambda: ideal_estimates(DOTS, 10, -10), "must be below"),
        (lambda: influence(DOTS, PENALTY, SET_POINTS / 10), "median set point"),
        (lambda: influence(DOTS, PENALTY[:7], SET_POINTS), "each of the 200 trials"),
    ],
)
def test_invalid_arrays_raise_user_error(call, message):
    with pytest.raises(UserError, match=message):
        call()
