"""Least-squares fits against statsmodels."""

import numpy as np
import pytest

from dbayes.analysis import decision_model
from dbayes.analysis.data.decision_trials import DecisionTrials
from dbayes.analysis.options import DEFAULT_OPTIONS
from dbayes.analysis.stats.information_criteria import compute_information_criteria
from dbayes.analysis.tasks.decision.model_comparison import compute_criteria
from dbayes.analysis.tasks.decision.models import blend
from helpers.designs import DECISION_SCHEDULE, SAMPLES


def fit_model(model, set_points_mm):
    return model.fit_least_squares(DecisionTrials.from_set_points(SAMPLES, set_points_mm))


def test_linear_model_matches_statsmodels():
    import statsmodels.api as sm

    set_points = (
        170 + DECISION_SCHEDULE.penalty / 50 + blend(SAMPLES, w=0.7) + np.random.default_rng(0).normal(0, 8, 200)
    )
    design = np.column_stack(
        [DECISION_SCHEDULE.penalty == 0, DECISION_SCHEDULE.penalty == -500, SAMPLES.mean_mm - SAMPLES.highest_mm]
    )
    reference = sm.OLS(set_points + SAMPLES.mean_mm, design).fit(cov_type="HC2", use_t=True)
    fit = fit_model(blend, set_points)
    assert fit.estimates == pytest.approx(reference.params)
    assert [fit.intervals[parameter].high for parameter in fit.parameters] == pytest.approx(reference.conf_int()[:, 1])
    assert fit.held_out_rmse == pytest.approx(np.sqrt(np.mean(reference.get_influence().resid_press ** 2)))
    (criteria,) = compute_criteria(fit, SAMPLES, DEFAULT_OPTIONS)
    aic = -2 * reference.llf + 2 * 4
    assert criteria == pytest.approx([aic + 2 * 4 * 5 / 195, -2 * reference.llf + 4 * np.log(200)])
    assert np.isnan(compute_information_criteria(np.ones(4), 2, DEFAULT_OPTIONS.criteria).aicc)


def test_nonlinear_model_is_recovered():
    @decision_model(constant="boundary_mm", exponent=1.0)
    def powered(samples, exponent):
        return -((samples.sum_squares_mm2 / samples.n_points) ** (exponent / 2))

    fit = fit_model(powered, 175 + powered(SAMPLES, exponent=1.2))
    assert fit.estimates == pytest.approx([175, 175, 1.2], abs=1e-4)


def test_unidentifiable_parameter_gives_no_fit():
    @decision_model(constant="boundary_mm", shift=1.0)
    def redundant(samples, shift):
        return shift - samples.highest_mm

    assert fit_model(redundant, 170 - SAMPLES.highest_mm) is None
