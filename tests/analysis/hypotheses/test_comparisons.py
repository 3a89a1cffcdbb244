"""Contrasts and reliabilities against statsmodels and pingouin, and under the null hypothesis."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from dbayes.analysis.data.variables import ParticipantVariables
from dbayes.analysis.fitting.fitted_trials import FittedTrials
from dbayes.analysis.hypotheses.reliability import ReliabilityHypothesis
from dbayes.analysis.measures.base import FunctionMeasure, ParticipantEstimate
from dbayes.analysis.measures.measurements import Measurements
from dbayes.analysis.stats.inference import adjust_p_holm
from dbayes.analysis.stats.reliability import compute_icc_agreement, compute_split_half_reliability
from dbayes.analysis.tasks.comparisons import make_contrast_hypotheses
from helpers.designs import make_paper_variant

pytestmark = pytest.mark.slow
DESIGN = make_paper_variant(sessions={"x": {}, "y": {}})
# In place of trials, each participant has the measure's value.
MEASURE = FunctionMeasure("value", "decision", lambda value: ParticipantEstimate(np.array([[value]]), 1))


def make_measurements(values, groups=(), **covariates):
    """Wrap `values`, shape (participants, 2), as the sessions x and y."""
    ids = [str(index) for index in range(len(values))]
    variables = ParticipantVariables(covariates={name: dict(zip(ids, column)) for name, column in covariates.items()})
    if groups:
        variables.factors["group"], variables.levels["group"] = dict(zip(ids, groups)), sorted(set(groups))
    trials = {
        cell: {"decision": dict(zip(ids, map(FittedTrials, column)))}
        for cell, column in zip(DESIGN.design_cells, values.T)
    }
    return Measurements(DESIGN, dict.fromkeys(trials, DESIGN), trials, dict.fromkeys(ids, ("x", "y")), variables)


def compute_tests_by_term(measurements):
    return {
        contrast.term: contrast.test
        for hypothesis in make_contrast_hypotheses(measurements, [MEASURE])
        if hypothesis.within in (None, "session")
        for result in hypothesis.evaluate_measurements(measurements)
        for contrast in result.contrasts
    }


def test_group_contrasts_with_covariate_match_statsmodels():
    import statsmodels.formula.api as smf

    rng = np.random.default_rng(0)
    data = pd.DataFrame({"group": [*"a" * 9, *"b" * 14, *"c" * 7], "age": rng.uniform(20, 70, 30)})
    data["w"] = 0.01 * data.age + (data.group == "b") * 0.2 + rng.normal(0, 0.1, 30)
    tests = compute_tests_by_term(make_measurements(data[["w", "w"]].to_numpy(), data.group.tolist(), age=data.age))
    reference_fit = smf.ols("w ~ group + age", data).fit(cov_type="HC2")
    for term, weights in {"b - a": [0, 1, 0, 0], "c - b": [0, -1, 1, 0], "age": [0, 0, 0, 1]}.items():
        expected, actual = reference_fit.t_test(weights), tests[term]
        assert actual.estimate == pytest.approx(expected.effect.item())
        assert actual.p == pytest.approx(2 * stats.t.sf(abs(expected.tvalue.item()), actual.df))
        assert actual.high - actual.estimate == pytest.approx(stats.t.ppf(0.975, actual.df) * expected.sd.item())


def test_group_session_and_interaction_contrasts_match_pingouin():
    import pingouin

    values = np.random.default_rng(1).normal(size=(20, 2)) + np.array([0, 0.5])
    means, changes = values.mean(axis=1), values[:, 1] - values[:, 0]
    tests = compute_tests_by_term(make_measurements(values, [*"a" * 7, *"b" * 13]))
    assert list(tests) == ["b - a", "y - x", "(b - a) x (y - x)"]
    (paired_test,) = compute_tests_by_term(make_measurements(values)).values()
    for actual, expected in (
        (tests["b - a"], pingouin.ttest(means[7:], means[:7], correction=True)),
        (tests["(b - a) x (y - x)"], pingouin.ttest(changes[7:], changes[:7], correction=True)),
        (paired_test, pingouin.ttest(values[:, 1], values[:, 0], paired=True)),
    ):
        assert (actual.df, actual.p) == pytest.approx((expected.dof.item(), expected.filter(regex="^p.val").iloc[0, 0]))
    assert tests["y - x"].estimate == pytest.approx(changes.mean())


@pytest.mark.parametrize("session_count", [2, 3])
def test_reliabilities_and_holm_correction_match_pingouin(session_count):
    import pingouin

    rng = np.random.default_rng(session_count)
    values = rng.normal(size=(15, 1)) + rng.normal(0, 0.7, (15, session_count)) + 0.3 * np.arange(session_count)
    long_table = pd.DataFrame(values).melt(ignore_index=False).reset_index()
    expected = pingouin.intraclass_corr(long_table, "index", "variable", "value")
    tests_by_row = {1: compute_icc_agreement(values)}
    if session_count == 2:
        tests_by_row[5] = compute_split_half_reliability(values)
    for row, actual in tests_by_row.items():
        assert (actual.estimate, actual.p) == pytest.approx((expected.ICC[row], expected.pval[row]))
        assert (actual.low, actual.high) == pytest.approx(expected.filter(like="CI").iloc[row, 0], abs=0.006)
    p = rng.uniform(0, 0.3, 8)
    assert adjust_p_holm(p) == pytest.approx(pingouin.multicomp(p, method="holm")[1])


@pytest.mark.parametrize("scenario", ["equal_variances", "unequal_variances", "heavy_tails", "age_confound"])
def test_false_positive_rate_of_every_term_is_3_to_7_percent(scenario):
    rng, groups = np.random.default_rng(0), [*"a" * 8, *"b" * 16]
    in_small_group, has_confound, rejections = np.equal(groups, "a")[:, None], scenario == "age_confound", []
    for _ in range(2500):
        age = rng.uniform(20, 60, 24) + 15 * in_small_group.ravel() * has_confound
        values = rng.standard_t(4, (24, 2)) if scenario == "heavy_tails" else rng.normal(size=(24, 2))
        values *= 1 + 2 * in_small_group * (scenario == "unequal_variances")
        values += 0.05 * age[:, None] * has_confound
        tests = compute_tests_by_term(make_measurements(values, groups, age=age))
        rejections.append({term: test.p < 0.05 for term, test in tests.items()})
    rates = pd.DataFrame(rejections).mean().drop(["age"] if has_confound else [])
    assert len(rates) >= 3 and rates.between(0.03, 0.07).all(), rates


def test_group_difference_does_not_inflate_stability():
    values = np.random.default_rng(0).normal(size=(40, 2)) + np.repeat([0, 10], 20)[:, None]
    hypothesis = ReliabilityHypothesis("stable", [MEASURE], between_sessions=True)
    (result,) = hypothesis.evaluate_measurements(make_measurements(values, [*"a" * 20, *"b" * 20]))
    assert result.contrasts[0].test.high < 0.5 < compute_icc_agreement(values).low
