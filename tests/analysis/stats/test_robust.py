"""The likelihoods against SciPy's distributions, and the regressions against statsmodels."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dbayes.analysis.stats.effect_estimate import EffectEstimate, select_least_significant
from dbayes.analysis.stats.noise import ContinuousNoise, PercentNoise
from dbayes.analysis.stats.regression import Regression, RegressionBatch
from helpers.reference_implementations import compute_percent_log_likelihood, compute_set_point_log_likelihood


@given(st.floats(0, 1), st.floats(-0.2, 1.2), st.floats(0.01, 0.5))
def test_likelihoods_and_gradients_match_scipy(response, predicted, scale):
    for noise, compute_reference in (
        (PercentNoise(np.array(response)), compute_percent_log_likelihood),
        (ContinuousNoise(np.array(response), response_range=180), compute_set_point_log_likelihood),
    ):
        terms, step = noise.compute_terms(np.array(predicted), np.array(scale)), 1e-6
        assert terms.log_likelihood == pytest.approx(compute_reference(response, predicted, scale), abs=1e-7)
        slope = compute_reference(response, predicted + step, scale) - compute_reference(
            response, predicted - step, scale
        )
        assert terms.gradient_prediction == pytest.approx(slope / (2 * step), abs=1e-3)
        slope = compute_reference(response, predicted, scale * np.exp(step)) - compute_reference(
            response, predicted, scale / np.exp(step)
        )
        assert terms.gradient_log_scale == pytest.approx(slope / (2 * step), abs=1e-3)


def make_regression(seed, trial_count=300):
    rng = np.random.default_rng(seed)
    predictors, intercept = rng.normal(size=(trial_count, 2)), np.ones((trial_count, 1))
    return Regression(predictors @ [1, -2] + 3 + rng.standard_t(4, trial_count), predictors, intercept)


@pytest.mark.slow
def test_regression_estimators_match_statsmodels():
    import statsmodels.api as sm
    from statsmodels.miscmodels.tmodel import TLinearModel

    regression = make_regression(0)
    # With this response_range no trial is classified as a lapse, which statsmodels does not model.
    batch = RegressionBatch([regression], response_range=2000)
    expected = TLinearModel(regression.responses, regression.design, fix_df=4).fit(method="bfgs", disp=False)
    actual = batch.fit_robust()
    assert actual.coefficients[0, :2] == pytest.approx(expected.params[:2], abs=0.003)
    assert np.sqrt(np.diag(actual.compute_covariance()[0]))[:2] == pytest.approx(expected.bse[:2], rel=0.1)
    expected, actual = sm.OLS(regression.responses, regression.design).fit(cov_type="HC2"), batch.fit_least_squares()
    assert actual.coefficients[0] == pytest.approx(expected.params)
    assert actual.compute_covariance()[0] == pytest.approx(expected.cov_params())
    expected = sm.QuantReg(regression.responses, regression.design).fit()
    actual = RegressionBatch([regression], response_range=20).fit_median()
    assert actual.coefficients[0, :2] == pytest.approx(expected.params[:2], abs=0.02)


def test_batch_with_unequal_trial_counts_matches_separate_fits():
    regressions = [make_regression(seed, trial_count) for seed, trial_count in enumerate((40, 300, 120))]
    expected = np.vstack([RegressionBatch([regression], 100).fit_robust().coefficients for regression in regressions])
    assert RegressionBatch(regressions, 100).fit_robust().coefficients == pytest.approx(expected, abs=0.01)


def test_collinear_predictor_is_not_estimable():
    regression = make_regression(0)
    collinear = regression._replace(nuisance_regressors=regression.predictors[:, :1] * 2)
    assert regression.is_estimable and not collinear.is_estimable


def test_specifications_with_opposite_signs_are_not_significant():
    def make_estimate(*values):
        return EffectEstimate(np.array(values), np.eye(2) * 1e-4, df=16)

    assert select_least_significant([make_estimate(1, 0.3), make_estimate(-2, -0.6)]).p > 0.99
    assert select_least_significant([make_estimate(1, 0.3), make_estimate(-2, 0.6)]).p < 1e-6
