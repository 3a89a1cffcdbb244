"""The ideal observer against numerical integration and a general optimiser."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, optimize, special, stats

from dbayes.analysis import Samples
from dbayes.analysis.options import DEFAULT_OPTIONS
from dbayes.analysis.tasks.decision.ideal_observer import NORMATIVE, UNKNOWN_MEAN
from dbayes.analysis.tasks.decision.influence import compute_normative_influence
from dbayes.analysis.tasks.decision.models import heavy_tailed, loss_averse, normative, normative_published
from dbayes.conditions.design.protocol_files import load_protocol
from dbayes.conditions.design.reward import compute_expected_score
from dbayes.conditions.design.schedule import generate_decision_schedule
from dbayes.conditions.tasks.decision import Condition
from helpers.designs import DECISION_SCHEDULE, PAPER


def integrate_score(mean, sigma, penalty):
    ramp = integrate.quad(
        lambda y: y / 1.8 * np.exp(-(((y - mean) / sigma) ** 2) / 2), 0, 180, points=[min(max(mean, 1), 179)]
    )[0]
    return ramp / sigma / np.sqrt(2 * np.pi) + penalty * special.erfc((180 - mean) / sigma / np.sqrt(2)) / 2


@given(st.floats(-50, 250), st.floats(3, 60), st.floats(-2000, 0))
def test_expected_score_matches_quadrature(mean, sigma, penalty):
    actual = compute_expected_score(PAPER.decision, np.array(mean), np.array(sigma), penalty)
    assert actual == pytest.approx(integrate_score(mean, sigma, penalty), abs=1e-6)


@pytest.mark.parametrize(
    ("model", "protocol", "expected"),
    [
        (normative, "paper", [154.05, 140.55]),
        (normative, "paper-as-run", [154.71, 141.70]),
        (normative_published, "paper", [155.06, 142.46]),
    ],
)
def test_set_points_match_reference_values(model, protocol, expected):
    samples = Samples(np.array([[-14.0, -6, 1, 8, 19]] * 2), np.array([0, -500]), load_protocol(protocol))
    assert model(samples) == pytest.approx(expected, abs=0.03)


@pytest.mark.parametrize("observer", [NORMATIVE, UNKNOWN_MEAN], ids=lambda observer: observer.name)
@pytest.mark.parametrize(
    ("n", "penalty", "low", "high"), [(3, -200, 10, 20), (30, -500, 10, 20), (100, 0, 4, 30), (1000, -5000, 5, 20)]
)
def test_set_points_match_quadrature(write_file, observer, n, penalty, low, high):
    protocol = load_protocol(
        write_file(
            f"extends: paper\npopulation: {{sigma_min_mm: {low}, sigma_max_mm: {high}}}\ndecision: "
            f"{{n_points: {n}, penalties: {penalty}}}"
        )
    )
    y = np.random.default_rng(n).normal(0, 13, n)
    centre, df, variance_factor = (y.mean(), n - 1, 1 + 1 / n) if observer.mean_unknown else (0, n, 1)
    squares = ((y - centre) ** 2).sum()

    def compute_loss(set_point_mm):
        def compute_integrand(variance):
            weight = stats.chi2.pdf(squares / variance, df) / variance
            return weight * integrate_score(set_point_mm + centre, np.sqrt(variance * variance_factor), penalty)

        return (
            -integrate.quad(compute_integrand, low**2, high**2, points=[np.clip(squares / n, low**2, high**2)])[0]
            * squares
        )

    expected_mm = optimize.minimize_scalar(compute_loss, bounds=(100, 175), options={"xatol": 1e-4}).x
    assert observer.compute_set_points(Samples(y[None], np.array([penalty]), protocol)) == pytest.approx(
        [expected_mm], abs=0.01
    )


@pytest.mark.parametrize("name", ["paper", "paper-as-run"])
def test_normative_expected_score_exceeds_published_observer(name):
    protocol, gains = load_protocol(name), []
    for schedule in (generate_decision_schedule(protocol, seed) for seed in range(100)):
        samples = Samples(schedule.y_mm, schedule.penalty, protocol)
        normative_scores, published_scores = (
            compute_expected_score(protocol.decision, model(samples), schedule.sigma_mm, schedule.penalty)
            for model in (normative, normative_published)
        )
        gains.append((normative_scores - published_scores).mean())
    assert stats.ttest_1samp(gains, 0, alternative="greater").pvalue < 1e-10


def test_normative_influence_matches_finite_differences():
    rng = np.random.default_rng(0)
    y = np.sort(rng.normal(size=(40_000, 5)) * np.sqrt(rng.uniform(100, 400, (40_000, 1))), axis=1)

    def compute_mean_set_point(shift):
        return normative(Samples(y + shift, np.full(len(y), -500), PAPER)).mean()

    assert compute_normative_influence(PAPER, Condition(5, -500), DEFAULT_OPTIONS) == pytest.approx(
        [compute_mean_set_point(step / 2) - compute_mean_set_point(-step / 2) for step in np.eye(5)], abs=0.003
    )


def test_heavy_tailed_set_points_match_reference_values():
    samples = Samples(np.array([[-14.0, -6, 1, 8, 19]] * 2), np.array([0, -500]), PAPER)
    assert heavy_tailed(samples) == pytest.approx([157.02, 139.88], abs=0.05)


@pytest.mark.parametrize("factor", [1, 2.25, 11])
def test_loss_aversion_equals_scaled_penalty(write_file, factor):
    protocol = load_protocol(write_file(f"extends: paper\ndecision: {{penalties: [0, {-500 * factor}]}}"))
    expected = normative(Samples(DECISION_SCHEDULE.y_mm, DECISION_SCHEDULE.penalty * factor, protocol))
    assert loss_averse(
        Samples(DECISION_SCHEDULE.y_mm, DECISION_SCHEDULE.penalty, PAPER), loss_aversion=factor
    ) == pytest.approx(expected, abs=0.01)
