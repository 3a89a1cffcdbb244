"""Reference values, recomputed from the authors' trials. The default tolerance is 2 in the last digit."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from pymatreader import read_mat

from dbayes.analysis import analyze
from dbayes.analysis.paper.reproduce import compare_with_paper
from dbayes.analysis.simulation import default_parameters
from dbayes.analysis.tables.results import select_summary_rows
from dbayes.analysis.tasks.decision.hypotheses import make_extreme_dot_regressions
from helpers.studies import edit_trial_log, find_trial_log, insert_lapses

CONDITIONS = ("30 points, 0", "30 points, -500", "5 points, 0", "5 points, -500")


def expand_conditions(name, values, tolerance_text=""):
    return {name.format(condition): f"{value} {tolerance_text}" for condition, value in zip(CONDITIONS, values.split())}


EXPECTED = {
    "LLO gamma, 30 points, S": "0.882", "LLO p0, 30 points, S": "0.759", "LLO evidence ratio, 30 points, S": "629",
    "LLO gamma, 5 points, S": "0.874", "LLO p0, 5 points, S": "0.722", "LLO evidence ratio, 5 points, S": "2.15",
    "tversky_kahneman gamma, 30 points, S": "0.920", "tversky_kahneman gamma, 5 points, S": "0.904",
    "prelec gamma, 30 points, S": "0.956", "prelec gamma, 5 points, S": "0.929",
    "additivity b, 30 points": "0.0629", "additivity evidence ratio, 30 points": "1660",
    "additivity b, 5 points": "0.0722", "additivity evidence ratio, 5 points": "9336",
    "repetition f": "1.54", "repetition df": "2.6", "repetition df_error": "40.9", "repetition p": "0.22",
    **expand_conditions("mean set_point_mm, {}", "152.19 140.68 158.32 147.96"),
    **expand_conditions("mean normative_mm, {}", "153.65 140.71 153.53 139.94"),
    **expand_conditions("mean normative_published_mm, {}", "154.26 141.76 155.08 142.74"),
    "Max-Point boundary mean, 0": "179.0", "Max-Point boundary std, 0": "7.3",
    "Max-Point boundary mean, -500": "168.7", "Max-Point boundary std, -500": "9.6",
    "aicc of normative, default": "1612.8", "aicc of normative_offset, default": "1524.1",
    "aicc of unknown_mean, default": "1488.2", "aicc of max_point, default": "1427.2",
    "aicc of blend, default": "1371.7",
    "max_point beats normative in": "17 0", "max_point beats normative_offset in": "13 0",
    "max_point beats unknown_mean in": "11 0", "max_point beats blend in": "2 0",
    "blend w mean": "0.62", "blend w std": "0.18",
    "aicc of max_point, as published": "549.3", "bic of max_point, as published": "551.1",
    "aicc of normative_published, as published": "586.7", "evidence ratio of max_point, as published": "1.9e12 0.2e12",
    **expand_conditions("efficiency %, {}", "95.7 87.0 91.3 57.0"), "efficiency %, mean": "82.7",
    "bonus mean": "9.85", "bonus min": "4.3", "bonus max": "11.7",
    "set_point_mm ANOVA, penalty: f": "42.68", "set_point_mm ANOVA, n_points: f": "53.08",
    "set_point_mm ANOVA, n_points × penalty: f": "0.99", "set_point_mm ANOVA, penalty: eta_squared": "0.52",
    "set_point_mm ANOVA, n_points: eta_squared": "0.20", "set_point_mm ANOVA, n_points × penalty: eta_squared": "0.001",
    "penalty_trials ANOVA, n_points: f": "22.73", "penalty_trials ANOVA, penalty: f": "21.29",
    "penalty_trials ANOVA, penalty: sum_squares": "91.78",
    **expand_conditions("highest point's influence, {}, default", "-0.165 -0.224 -0.293 -0.391", 0.03),
    **expand_conditions("highest point's influence, {}, as published", "-0.197 -0.219 -0.406 -0.498", 0.04),
    **expand_conditions("highest point's normative influence, {}, as published", "-0.060 -0.106 -0.115 -0.227", 0.005),
    "aiming best_aim_mm": "15.15", "aiming best_points": "87.31", "aiming distorted_aim_mm": "15.30",
    "aiming believed_points": "85.66", "aiming true_points": "87.28", "aiming p_penalty_only": "0.005",
    "choice p_target": "0.535", "choice seen_double": "0.598", "choice seen_single": "0.565",
    "choice single_width_mm": "4.453", "choice objective_match_width_mm": "5.108",
    "choice objective widening %": "14.7", "choice subjective widening %": "8.7",
}  # fmt: skip


@pytest.fixture(scope="module")
def published_results(authors_study):
    return analyze(authors_study, as_published=True, n_jobs=1)


@pytest.fixture(scope="module")
def comparison(authors_results, published_results):
    return compare_with_paper(authors_results, published_results).set_index("quantity")


@pytest.mark.parametrize("name", EXPECTED)
def test_reference_value(comparison, name):
    value, *tolerance_text = EXPECTED[name].split()
    tolerance = float(tolerance_text[0]) if tolerance_text else 2 * 10.0 ** -len(value.partition(".")[2])
    assert comparison.ours[name] == pytest.approx(float(value), abs=tolerance)


def test_every_difference_from_paper_has_reason(comparison):
    assert (comparison.verdict == "differs").tolist() == (comparison.reason != "").tolist()


def reshape_like_authors(trials, column):
    """Reshape `column` to the layout of the authors' files, shape (50, 4)."""
    conditions = trials.sort_values(["n_points", "penalty"], ascending=False, kind="stable")
    return conditions[column].to_numpy().reshape(4, 50).T


def test_published_set_points_match_authors_per_trial(authors_results, authors_data_directory):
    stored = read_mat(authors_data_directory / "dat_decision.mat", ["OptAim_Sufficient_G"])["OptAim_Sufficient_G"]
    actual_mm = [
        reshape_like_authors(rows, "normative_published_mm")
        for _, rows in authors_results.set_points.groupby("participant")
    ]
    assert np.array(actual_mm) == pytest.approx(stored, abs=0.2)


def test_missing_influence_ratios_match_paper(published_results):
    missing_ranks = (
        select_summary_rows(published_results.influence).query("ratio.isna()").groupby("n_points")["rank"].unique()
    )
    assert (list(missing_ranks[30]), list(missing_ranks[5])) == (list(range(12, 19)), [3])


def test_import_matches_stored_summaries(authors_results, authors_study, authors_data_directory):
    arrays = read_mat(authors_data_directory / "dat_percep.mat", ["MeanEstProb", "EstProb_trial", "SampleMeanY"])
    mean_estimates = authors_results.estimates.query("level == 'participant'").estimate.to_numpy().reshape(6, 17, 9)
    assert mean_estimates.transpose(1, 2, 0) == pytest.approx(arrays["MeanEstProb"], abs=1e-5)
    log = pd.read_csv(find_trial_log(authors_study, "estimation", "17"))
    assert log.estimate.to_numpy() == pytest.approx(arrays["EstProb_trial"][16].T.ravel(), abs=1e-6)
    means = log.query("n_points == 5 and configuration == 'SU'").sample_y_mm.map(
        lambda field: np.mean(json.loads(field))
    )
    assert means.to_numpy() == pytest.approx(arrays["SampleMeanY"][16, :, 4], abs=1e-5)
    assert log[["onset_s", "dropped_frames", "attempt"]].isna().all().all()


def test_all_participants_pass_quality_thresholds(authors_results):
    assert authors_results.quality.participant.nunique() == 17 and not authors_results.quality.flagged.any()


def test_simulation_defaults_match_fits(authors_results, published_results):
    by_parameter = (
        published_results.decision_parameters.query("level == 'participant'").groupby(["model", "parameter"]).value
    )
    for model, parameters in default_parameters.PARAMETERS.items():
        for name in set(parameters) & {"noise_mm", "w"}:
            assert parameters[name] == pytest.approx(
                (by_parameter.mean()[model, name], by_parameter.std()[model, name]), rel=0.03
            )
    group = select_summary_rows(published_results.decision_parameters).dropna(subset="penalty").sort_values("penalty")
    for model, constants in default_parameters.CONSTANTS_MM.items():
        assert constants == pytest.approx((group[group.model == model].value % 180 + 90) % 180 - 90, abs=0.06)
    estimation_means = (
        select_summary_rows(authors_results.estimation_parameters).groupby(["model", "parameter"]).value.mean()
    )
    for model in ("mixture", "llo_ideal", "llo_mixture"):
        for name, distribution in default_parameters.PARAMETERS[model].items():
            assert distribution.mean == pytest.approx(estimation_means[model, name], abs=0.01)
    fits = authors_results.distortion.query("configuration == 'S' and model != 'identity'")
    for model, rows in fits.groupby("model"):
        covariance = (
            rows.query("level == 'participant'").pivot(index="participant", columns="n_points", values="gamma").cov()
        )
        expected = select_summary_rows(rows).gamma.iloc[0], covariance.loc[5, 30] ** 0.5
        assert default_parameters.PARAMETERS[model]["gamma"] == pytest.approx(expected, abs=0.006)


def test_reproduce_command_writes_table_and_report(run_cli, authors_data_directory, tmp_path):
    output = run_cli("reproduce", authors_data_directory, "--out", "out")
    assert "differs 91.78 is this effect's sum of squares" in output
    table = pd.read_csv(tmp_path / "out" / "tables" / "reproduction.csv")
    assert set(EXPECTED) <= set(table.quantity) and all(name in output for name in EXPECTED)
    assert "Collected by Keiji Ota" in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")


def test_decision_trial_order_reproduces_running_totals(authors_study, authors_data_directory):
    stored = read_mat(authors_data_directory / "dat_decision.mat", ["TotalScore"])["TotalScore"]
    for index, totals in enumerate(stored):
        log = pd.read_csv(find_trial_log(authors_study, "decision", f"{index + 1:02d}"))
        log["total"] = log.groupby("block").score.cumsum()
        assert reshape_like_authors(log, "total") == pytest.approx(totals, abs=1e-3)


def test_held_out_likelihoods_reach_reference_values(authors_results):
    best = select_summary_rows(authors_results.held_out).query("is_best").set_index("model").log_likelihood
    assert best["blend"] > -690.2 + 32.8 - 3 and best["llo_mixture"] > -1026.2 + 47.3 - 3


def test_verdicts_on_authors_data(authors_results):
    verdicts = authors_results.findings.groupby("question").verdict.agg(set).to_dict()
    assert verdicts.pop("super_additive") == {"unclear"} and all(values == {"yes"} for values in verdicts.values())


def test_extreme_dot_weights_match_reference_values(authors_results):
    """The reference values come from a regression without drift or lapses."""
    weights = []
    for trials in authors_results.study.decision.included_trials.values():
        (regression,) = make_extreme_dot_regressions(trials)
        design_without_drift = np.delete(regression.design, [2, 3, 4, 5], axis=1)
        weights.append(-np.linalg.lstsq(design_without_drift, regression.responses)[0][:2])
    assert np.mean(weights, axis=0) == pytest.approx([-0.61, 0.05], abs=0.03)


@pytest.mark.parametrize("seed", range(3))
def test_results_are_robust_to_two_percent_lapses(authors_results, authors_study, tmp_path, seed):
    study, rng = shutil.copytree(authors_study, tmp_path / "lapses"), np.random.default_rng(seed)

    def add_estimate_lapses(table):
        table.loc[rng.choice(270, 5, replace=False), "estimate"] = rng.random(5).round(3).astype(str)

    for participant_id in authors_results.study.participants:
        edit_trial_log(
            study,
            "decision",
            lambda table: insert_lapses(table, rng.choice(200, 4, replace=False), rng.uniform(0, 20, 4)),
            participant_id,
        )
    for participant_id in authors_results.study.participants:
        edit_trial_log(study, "estimation", add_estimate_lapses, participant_id)
    lapse_results = analyze(study)

    def get_values(results, parameter):
        rows = results.decision_parameters.query("level == 'participant' and model in ('blend', 'max_point')")
        return rows[rows.parameter == parameter].value.to_numpy()

    w_change = np.sqrt(np.mean((get_values(lapse_results, "w") - get_values(authors_results, "w")) ** 2))
    boundary_change_mm = np.abs(
        get_values(lapse_results, "boundary_mm") - get_values(authors_results, "boundary_mm")
    ).max()
    print(f"w moved by {w_change:.4f} RMS, and a boundary by {boundary_change_mm:.2f} mm at most")
    assert w_change < 0.02 and boundary_change_mm < 1
    assert lapse_results.findings.verdict.tolist() == authors_results.findings.verdict.tolist()
    after, before = (len(results.outliers.query("task == 'decision'")) for results in (lapse_results, authors_results))
    assert after - before == pytest.approx(68, abs=3)
