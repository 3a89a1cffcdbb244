"""Distortion curves and their costs, against SciPy and sampling."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize

from dbayes.analysis.tasks.estimation.costs import RADIUS_MM, REACH_SD_MM, SEPARATION_MM, compute_region_probabilities
from dbayes.analysis.tasks.estimation.distortion import CURVES


@pytest.mark.parametrize("model", ["tversky_kahneman", "prelec"])
@given(gamma=st.floats(0.4, 2), seed=st.integers(0, 99))
def test_one_parameter_curve_fits_match_scipy(model, gamma, seed):
    p = np.arange(1, 10) / 10
    means = CURVES[model].function(p, gamma) + np.random.default_rng(seed).normal(0, 0.03, 9)
    reference = optimize.curve_fit(CURVES[model].function, p, means, [gamma], xtol=1e-12, ftol=1e-14)[0]
    assert CURVES[model].fit(p, means).parameters == pytest.approx(reference, abs=1e-4)


def test_region_probabilities_match_monte_carlo():
    x, y = np.random.default_rng(0).normal(0, REACH_SD_MM, (2, 2_000_000))
    in_penalty, in_reward = (np.hypot(x + 12 - centre, y) < RADIUS_MM for centre in (0, SEPARATION_MM))
    proportions = [
        mask.mean()
        for mask in (in_penalty & ~in_reward, in_penalty & in_reward, in_reward & ~in_penalty, ~in_penalty & ~in_reward)
    ]
    assert compute_region_probabilities(np.array([12.0]))[0] == pytest.approx(proportions, abs=0.001)
