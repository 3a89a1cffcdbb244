"""Tests and ANOVAs against SciPy, statsmodels and pingouin."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from dbayes.analysis.stats.anova import compute_repeated_measures_anova
from dbayes.analysis.stats.inference import compute_hotelling_test, compute_t_test
from dbayes.analysis.stats.model_selection import compute_exceedance_probabilities, compute_random_effects_selection


def make_long_table(values):
    index = pd.MultiIndex.from_product(map(range, values.shape), names=["participant", *"abc"[: values.ndim - 1]])
    return pd.Series(values.ravel(), index, name="y").reset_index()


def test_three_way_anova_matches_statsmodels():
    from statsmodels.stats.anova import AnovaRM

    values = np.random.default_rng(0).normal(size=(9, 2, 4, 3)) + np.arange(3) / 4
    expected = AnovaRM(make_long_table(values), "y", "participant", list("abc")).fit().anova_table
    actual = {row.effect.replace(" × ", ":"): row.f for row in compute_repeated_measures_anova(values, list("abc"))}
    assert actual == pytest.approx(expected["F Value"].to_dict())


def test_corrected_two_way_anova_matches_pingouin():
    import pingouin

    values = np.random.default_rng(1).normal(size=(12, 2, 4)) * np.arange(1, 5)
    expected = pingouin.rm_anova(make_long_table(values), "y", ["a", "b"], "participant", effsize="np2")
    actual = pd.DataFrame(compute_repeated_measures_anova(values, ["a", "b"]))
    for name, reference_name in (
        ("f", "F"),
        ("epsilon", "eps"),
        ("p", "p_GG_corr"),
        ("sum_squares", "SS"),
        ("partial_eta_squared", "np2"),
    ):
        assert actual[name].tolist() == pytest.approx(expected[reference_name].tolist())


def test_t_and_hotelling_tests_match_scipy_and_pingouin():
    import pingouin

    values = np.random.default_rng(2).normal(0.4, 1, (17, 2))
    expected, actual = stats.ttest_1samp(values[:, 0], 0), compute_t_test(values[:, 0])
    assert [actual.value, actual.p, actual.low, actual.high] == pytest.approx(
        [*expected[:2], *expected.confidence_interval()]
    )
    p = compute_hotelling_test(values.mean(axis=0), np.cov(values.T) / 17, 17).p
    assert p == pytest.approx(pingouin.multivariate_ttest(values).pval.iloc[0])
    assert compute_t_test([1.0]) is None and compute_t_test([2.0, 2.0]) is None


def test_random_effects_selection():
    alpha = np.array([6.0, 4.5, 1.0])
    win_rates = np.bincount(np.random.default_rng(0).dirichlet(alpha, 400_000).argmax(axis=1)) / 400_000
    assert compute_exceedance_probabilities(alpha) == pytest.approx(win_rates, abs=0.003)
    # With decisive evidence the posterior is the Dirichlet of the win counts, so an outlier counts only once.
    frequency, exceedance, protected = compute_random_effects_selection(np.array([[50.0, 0]] * 9 + [[0, 5000.0]]))
    null_probability = 0.5**10 / (0.5**10 + special.beta(10, 2))
    assert frequency == pytest.approx([10 / 12, 2 / 12])
    assert exceedance[0] == pytest.approx(stats.beta.sf(0.5, 10, 2), abs=1e-8)
    assert protected[0] == pytest.approx((1 - null_probability) * exceedance[0] + null_probability / 2)
