"""Every family's ideal observer, against reference values and numerical integration over SciPy's distributions."""

import math

import numpy as np
import pytest
from scipy import integrate, optimize, stats

from dbayes.analysis import IntervalSamples, Samples
from dbayes.analysis.options import DEFAULT_OPTIONS
from dbayes.analysis.tasks.decision.influence import compute_normative_influence
from dbayes.analysis.tasks.decision.models import normative
from dbayes.conditions.design.reward import compute_expected_score, compute_score
from dbayes.conditions.design.schedule import generate_decision_schedule, generate_estimation_schedule
from dbayes.conditions.tasks.decision import Condition
from helpers.designs import make_paper_variant

DOTS = np.array([-14.0, -6, 1, 8, 19])
# By (family, shape): the set points at penalty 0 and −500, and the probability of −10 to 10 mm, computed independently
# of dbayes.
REFERENCE = {
    ("gaussian", None): (154.04, 140.54, 0.517),
    ("student_t", 4): (157.02, 139.88, 0.594),
    ("laplace", None): (156.70, 137.06, 0.608),
    ("uniform", None): (154.76, 148.34, 0.430),
    ("skew_normal", 4): (153.90, 135.48, 0.519),
    ("skew_normal", -4): (155.28, 147.90, 0.489),
    ("bimodal", 0.9): (155.36, 148.52, 0.358),
}
PROTOCOLS = {key: make_paper_variant(population={"family": key[0], "shape": key[1]}) for key in REFERENCE}
parametrize_population = pytest.mark.parametrize("population", PROTOCOLS, ids=str)


def make_pdf(population):
    """Return the family's density, standardized to mean 0 and SD 1."""
    family, shape = population
    if family == "bimodal":
        return lambda z: (stats.norm.pdf(z, -0.9, 0.19**0.5) + stats.norm.pdf(z, 0.9, 0.19**0.5)) / 2
    name = {"gaussian": "norm", "student_t": "t", "skew_normal": "skewnorm"}.get(family, family)
    distribution = getattr(stats, name)(*filter(None, [shape]))
    return lambda z: distribution.pdf(distribution.mean() + distribution.std() * z) * distribution.std()


@parametrize_population
def test_ideal_observer_matches_reference_values(population):
    *set_points_mm, probability = REFERENCE[population]
    protocol = PROTOCOLS[population]
    assert normative(Samples(np.array([DOTS] * 2), np.array([0, -500]), protocol)) == pytest.approx(
        set_points_mm, abs=0.05
    )
    interval = IntervalSamples(DOTS[None], np.array([-10.0]), np.array([10.0]), protocol)
    assert interval.ideal_share == pytest.approx([probability], abs=0.001)


@pytest.mark.slow
@parametrize_population
@pytest.mark.parametrize(
    "reward", [None, [[0, -20], [100, 100], [140, 40], [140, 90], [170, 60]]], ids=["ramp", "custom"]
)
def test_set_points_match_numerical_integration(population, reward):
    protocol, pdf = (
        make_paper_variant(population={"family": population[0], "shape": population[1]}, decision={"reward": reward}),
        make_pdf(population),
    )
    schedule = generate_decision_schedule(protocol, 4)
    actual_mm = normative(Samples(schedule.y_mm, schedule.penalty, protocol))
    sigma, z = np.linspace(10, 20, 801), np.sinh(np.linspace(-5, 5, 100_001))
    cdf = integrate.cumulative_trapezoid(pdf(z), z, initial=0)
    edges = np.arange(-400, 600, 0.05)
    for trial in range(4):
        y = schedule.get_sample(trial)[1]
        truncated_mass = (
            np.interp(90 / sigma, z, cdf) - np.interp(-90 / sigma, z, cdf) if population[0] != "gaussian" else 1
        )
        weight = sigma * np.prod([pdf(dot / sigma) / sigma / truncated_mass * 30 for dot in y], axis=0)
        weight[[0, -1]] /= 2
        # The new dot's distribution function, averaged over σ.
        predictive_cdf = sum(w * np.interp(edges / s, z, cdf) for w, s in zip(weight / weight.sum(), sigma) if w > 1e-9)
        heights = np.arange(0.025, 180, 0.05)
        points = compute_score(protocol.decision, heights, 0)

        def compute_loss(set_point_mm, predictive_cdf=predictive_cdf, points=points, penalty=schedule.penalty[trial]):
            below = np.interp(np.arange(0, 180.01, 0.05) - set_point_mm, edges, predictive_cdf)
            return -(points[0] * below[0] + points @ np.diff(below) + penalty * (1 - below[-1]))

        coarse_mm = min(np.arange(40, 180.0), key=compute_loss)
        expected_mm = optimize.minimize_scalar(
            compute_loss, bounds=(coarse_mm - 1, coarse_mm + 1), options={"xatol": 1e-4}
        ).x
        assert actual_mm[trial] == pytest.approx(expected_mm, abs=0.05)


@pytest.mark.slow
@parametrize_population
def test_observer_of_true_family_has_highest_expected_score(population):
    protocol = make_paper_variant(
        population={"family": population[0], "shape": population[1]}, decision={"trials_per_condition": 2000}
    )
    schedule = generate_decision_schedule(protocol, 1)

    def compute_earnings(assumed_population):
        set_points_mm = normative(Samples(schedule.y_mm, schedule.penalty, PROTOCOLS[assumed_population]))
        return compute_expected_score(
            protocol.decision, set_points_mm, schedule.sigma_mm, schedule.penalty, protocol.population.distribution
        )

    matched_earnings = compute_earnings(population)
    for other in set(PROTOCOLS) - {population}:
        assert stats.ttest_1samp(matched_earnings - compute_earnings(other), 0, alternative="greater").pvalue < 0.001, (
            other
        )


@parametrize_population
def test_dots_and_interval_probabilities_follow_distribution(population):
    protocol, pdf = PROTOCOLS[population], make_pdf(population)
    schedule = generate_estimation_schedule(protocol, 2)
    z, grid = (schedule.feedback_y_mm / schedule.sigma_mm[:, None]).ravel(), np.linspace(-40, 40, 80_001)
    cdf = integrate.cumulative_trapezoid(pdf(grid), grid, initial=0)
    assert stats.kstest(z, lambda x: np.interp(x, grid, cdf)).pvalue > 0.01
    probabilities = np.interp(schedule.upper_mm / schedule.sigma_mm, grid, cdf) - np.interp(
        schedule.lower_mm / schedule.sigma_mm, grid, cdf
    )
    assert probabilities == pytest.approx(schedule.probability, abs=5e-4)


def test_heavy_tails_truncate_sample_but_not_new_dot():
    protocol = make_paper_variant(
        population={"family": "student_t", "shape": 3}, decision={"trials_per_condition": 2500}
    )
    schedule = generate_decision_schedule(protocol, 0)
    assert 85 < np.nanmax(np.abs(schedule.y_mm)) <= 90 and np.abs(schedule.feedback_y_mm).max() > 8 * 20


@pytest.mark.slow
@pytest.mark.parametrize("population", [("student_t", 4), ("uniform", None), ("skew_normal", 4)], ids=str)
def test_normative_influence_matches_finite_differences(population):
    protocol = make_paper_variant(
        population={"family": population[0], "shape": population[1]},
        decision={"n_points": [5], "penalties": [-500], "trials_per_condition": 10_000},
    )
    schedule = generate_decision_schedule(protocol, 0)

    def compute_mean_set_point(shift):
        return normative(Samples(np.sort(schedule.y_mm) + shift, schedule.penalty, protocol)).mean()

    expected = [compute_mean_set_point(step / 2) - compute_mean_set_point(-step / 2) for step in np.eye(5)]
    assert compute_normative_influence(protocol, Condition(5, -500), DEFAULT_OPTIONS) == pytest.approx(
        expected, abs=0.012
    )
    assert not math.isclose(expected[-1], 0, abs_tol=0.02)
