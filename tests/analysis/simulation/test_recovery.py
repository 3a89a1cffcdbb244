"""Parameter recovery, interval coverage and false-positive rates for simulated participants."""

import numpy as np
import pandas as pd
import pytest

from dbayes.analysis import analyze
from dbayes.analysis.options import DEFAULT_OPTIONS
from dbayes.analysis.paper.pipeline import AS_PUBLISHED_PIPELINE
from dbayes.analysis.simulation.simulated_participant import SimulatedParticipant
from dbayes.analysis.tables.results import select_summary_rows
from dbayes.analysis.tasks.decision.influence import measure_influence
from dbayes.analysis.tasks.decision.model_results import tabulate_decision_parameters
from dbayes.analysis.tasks.estimation.accuracy import describe_accuracy
from dbayes.analysis.tasks.estimation.additivity import describe_additivity
from dbayes.analysis.tasks.estimation.distortion import compute_llo_intercept
from dbayes.conditions.tasks.decision import Condition
from helpers.arrays import run_steps, simulate_trials
from helpers.designs import PAPER
from helpers.studies import make_participant_spec, make_simulated_study

pytestmark = pytest.mark.slow


def test_llo_and_max_point_recovery_from_logs(tmp_path):
    results = analyze(
        make_simulated_study(
            tmp_path, "llo", "max_point", participants=8, gamma=0.6, p0=0.4, boundary_mm="175,160", noise_mm=6
        )
    )
    fits = select_summary_rows(results.distortion).query("model == 'llo' and configuration == 'S'")
    assert fits.gamma.tolist() == pytest.approx([0.6, 0.6], abs=0.05)
    assert fits.p0.tolist() == pytest.approx([0.4, 0.4], abs=0.05)
    assert results.max_point.boundary_mm.tolist() == pytest.approx([175, 160] * 8, abs=2)
    assert results.model_comparison.set_index("model").beaten_by_max_point["normative"] == 8
    highest_rank = select_summary_rows(results.influence).query("rank == n_points")
    assert highest_rank.unshrunk.tolist() == pytest.approx([-1] * 4, abs=0.2)


@pytest.mark.parametrize(
    ("estimator", "decider"), [("prelec", "normative"), ("tversky_kahneman", "unknown_mean"), ("counting", "blend")]
)
def test_model_recovery_for_other_observers(tmp_path, estimator, decider):
    curve = {} if estimator == "counting" else {"gamma": 0.6}
    results = analyze(
        make_simulated_study(tmp_path, estimator, decider, participants=3, noise_mm=3, estimate_noise=0.01, **curve)
    )
    assert results.model_comparison.set_index("model").bic.idxmin() == decider
    if curve:
        fit = select_summary_rows(results.distortion).query("model == @estimator and configuration == 'S'")
        assert fit.gamma.tolist() == pytest.approx([0.6, 0.6], abs=0.05)
    else:
        assert (results.counting.rmse_counting < 0.02).all()


def fit_mean_estimates(observers, rng):
    study = {
        f"p{index}": simulate_trials(observer, "estimation", int(rng.integers(2**31)))
        for index, observer in enumerate(observers)
    }
    return run_steps([describe_accuracy, describe_additivity], "estimation", study)


def compute_coverage(table, name, true_value):
    return ((table[f"{name}_low"] <= true_value) & (true_value <= table[f"{name}_high"])).mean()


def assert_nominal_coverage(label, rate):
    """Assert that `rate` is near 95 %. `pytest -k coverage -rP` prints the rates."""
    print(f"{label}: {rate:.1%}")
    assert 0.915 <= rate <= 0.98, label


@pytest.mark.parametrize("model", ["llo", "tversky_kahneman", "prelec"])
def test_curve_interval_coverage(model):
    rng, extra = np.random.default_rng(0), {"p0": 0.6} if model == "llo" else {}
    observers = [SimulatedParticipant(make_participant_spec(PAPER, model, gamma=0.7, b=0.06, **extra), PAPER, rng)] * 10
    studies = [fit_mean_estimates(observers, rng) for _ in range(120)]
    fits = pd.concat(tables["distortion"] for tables in studies).query("model == @model and configuration == 'S'")
    excess = pd.concat(tables["additivity"] for tables in studies)
    true_values = {"gamma": 0.7} | ({"p0": 0.6, "intercept": compute_llo_intercept(0.7, 0.6)} if extra else {})
    for level in ("participant", "group"):
        for name, true_value in true_values.items():
            assert_nominal_coverage(
                f"{level} {model} {name}", compute_coverage(fits[fits.level == level], name, true_value)
            )
        assert_nominal_coverage(f"{level} b", compute_coverage(excess[excess.level == level], "b", 0.06))


def test_single_participant_distortion_false_positive_rate():
    rng = np.random.default_rng(0)
    rows = fit_mean_estimates([SimulatedParticipant(make_participant_spec(PAPER, "identity"), PAPER, rng)] * 400, rng)[
        "distortion"
    ]
    fits = rows.query("level == 'participant' and model == 'llo' and configuration == 'S'")
    assert 0.025 < (fits.p < 0.05).mean() < 0.075


@pytest.mark.parametrize(
    ("model", "true_values"),
    [
        ("max_point", {"boundary_mm": 170}),
        ("blend", {"boundary_mm": 165, "w": 0.6}),
        ("normative_offset", {"offset_mm": 4}),
        ("unknown_mean", {"offset_mm": 4}),
    ],
)
def test_least_squares_interval_coverage(model, true_values):
    true_values = true_values | {"noise_mm": 9}
    observer = SimulatedParticipant(make_participant_spec(PAPER, model, **true_values), PAPER, np.random.default_rng(0))
    study = {f"p{seed}": simulate_trials(observer, "decision", seed) for seed in range(800)}
    models = [AS_PUBLISHED_PIPELINE.collect_models()[model]]
    tables = run_steps([tabulate_decision_parameters], "decision", study, models, AS_PUBLISHED_PIPELINE)
    table = tables["decision_parameters"].query("level == 'participant'")
    assert table.groupby("parameter").participant.nunique().to_dict() == dict.fromkeys(true_values, 800)
    for name, rows in table.groupby("parameter"):
        assert_nominal_coverage(
            f"{model} {name}", ((rows.low <= true_values[name]) & (true_values[name] <= rows.high)).mean()
        )


def test_unshrunk_influence_interval_coverage():
    observer = SimulatedParticipant(make_participant_spec(PAPER, "max_point"), PAPER, np.random.default_rng(0))
    rows = [
        measure_influence("a", simulate_trials(observer, "decision", seed), Condition(5, 0), DEFAULT_OPTIONS, {})[0]
        for seed in range(300)
    ]
    table = {name: np.array([row[name] for row in rows]) for name in ("unshrunk_low", "unshrunk_high")}
    assert_nominal_coverage("unshrunk influence", compute_coverage(table, "unshrunk", np.array([0, 0, 0, 0, -1])))


def test_parameter_sd_and_lapse_rate_follow_spec():
    rng = np.random.default_rng(0)
    participants = [
        SimulatedParticipant(make_participant_spec(PAPER, gamma=0.7, gamma_sd=0.1, boundary_mm=170), PAPER, rng)
        for _ in range(500)
    ]
    gammas = [participant.values["gamma"] for participant in participants]
    assert (np.mean(gammas), np.std(gammas)) == pytest.approx((0.7, 0.1), abs=0.015)
    assert {value for participant in participants for value in participant.constants.values()} == {170}
    observer = SimulatedParticipant(make_participant_spec(PAPER, boundary_mm=170, noise_mm=0, lapse=0.3), PAPER, rng)
    trials = simulate_trials(observer, "decision", seed=0)
    assert (abs(trials.set_point_mm + trials.samples.highest_mm - 170) > 1e-6).mean() == pytest.approx(0.3, abs=0.08)
