"""Simulated observers with known ground truth, for testing the verdicts.

They are implemented from their formulas, and share only the stimuli with dbayes's own models and simulations.
"""

from functools import cache, partial
from typing import NamedTuple

import numpy as np
from scipy import optimize, stats
from scipy.special import expit, logit, ndtr, softmax

from dbayes.analysis.data.decision_trials import DecisionTrials
from dbayes.analysis.data.estimation_trials import EstimationTrials
from dbayes.analysis.fitting.cross_validation import ModelRanking
from dbayes.analysis.tasks.decision.definition import DECISION
from dbayes.analysis.tasks.decision.model_results import make_model_hypotheses
from dbayes.analysis.tasks.decision.models import MODELS_WITHOUT_CONSTANTS
from dbayes.conditions.design.schedule import generate_decision_schedule, generate_estimation_schedule
from helpers.arrays import evaluate_power_hypotheses, wrap_fits
from helpers.designs import PAPER, PAPER_AS_RUN

SIGMAS = np.linspace(10, 20, 41)


def compute_posterior(y, sigmas, prior):
    n, squares = np.sum(~np.isnan(y), axis=1)[:, None], np.nansum(y**2, axis=1)[:, None]
    return softmax(np.log(prior) - n * np.log(sigmas) - squares / (2 * sigmas**2), axis=1)


# Estimators: (schedule, protocol, rng) -> one participant's estimates


def compute_ideal_estimates(schedule, protocol):
    prior = SIGMAS.copy() if protocol.population.uniform_in == "variance" else np.ones(len(SIGMAS))
    prior[[0, -1]] /= 2
    probabilities = ndtr(schedule.upper_mm[:, None] / SIGMAS) - ndtr(schedule.lower_mm[:, None] / SIGMAS)
    return (compute_posterior(schedule.y_mm, SIGMAS, prior) * probabilities).sum(axis=1)


def count_dots(schedule):
    return ((schedule.y_mm >= schedule.lower_mm[:, None]) & (schedule.y_mm <= schedule.upper_mm[:, None])).sum(
        axis=1
    ) / schedule.n_points


def add_beta_noise(means, sd_at_half, rng):
    means, concentration = means.clip(1e-4, 1 - 1e-4), 0.25 / sd_at_half**2 - 1
    return rng.beta(means * concentration, (1 - means) * concentration)


def add_estimate_lapses(estimates, lapse_rate, rng):
    return np.where(rng.random(len(estimates)) < lapse_rate, rng.random(len(estimates)), estimates)


def make_ideal_estimator(sd):
    return lambda schedule, protocol, rng: add_beta_noise(compute_ideal_estimates(schedule, protocol), sd, rng)


def simulate_true_probability_with_lapses(schedule, protocol, rng):
    return add_estimate_lapses(add_beta_noise(schedule.probability, 0.12, rng), 0.05, rng)


def apply_random_llo(p, rng):
    """Apply an LLO curve drawn from the distribution of the authors' participants' curves."""
    return expit(rng.normal(0.88, 0.2) * logit(p.clip(0.005, 0.995)) + rng.normal(0.14, 0.1))


def simulate_llo(schedule, protocol, rng):
    return add_beta_noise(apply_random_llo(compute_ideal_estimates(schedule, protocol), rng), 0.12, rng)


def simulate_counting_mixture(schedule, protocol, rng):
    weight = np.where(schedule.n_points == 30, rng.normal(0.52, 0.25), rng.normal(0.28, 0.1))
    return add_beta_noise(
        weight * count_dots(schedule) + (1 - weight) * compute_ideal_estimates(schedule, protocol), 0.12, rng
    )


def make_super_additive_estimator(between_participant_sd):
    def simulate_estimates(schedule, protocol, rng):
        excess = np.where(schedule.configuration == "S", 0, rng.normal(0.065, between_participant_sd) / 2)
        return add_beta_noise(compute_ideal_estimates(schedule, protocol) + excess, 0.12, rng)

    return simulate_estimates


# Deciders: (schedule, rng) -> one participant's set points


def compute_gaussian_score(set_point_mm, sigma, penalty):
    start, end = -set_point_mm / sigma, (180 - set_point_mm) / sigma
    ramp = set_point_mm * (ndtr(end) - ndtr(start)) + sigma * (stats.norm.pdf(start) - stats.norm.pdf(end))
    return ramp / 1.8 + penalty * ndtr(-end)


@cache
def compute_optimal_set_points(penalty):
    sigmas = np.linspace(0.2, 60, 100)
    set_points_mm = [
        optimize.minimize_scalar(lambda a, s=s: -compute_gaussian_score(a, s, penalty), bounds=(0, 180)).x
        for s in sigmas
    ]
    return sigmas, set_points_mm


def make_plug_in_decider(get_centre, get_spread):
    """Make a decider that is optimal for a Gaussian with the estimated centre and spread."""

    def simulate_set_points(schedule, rng):
        sd = get_spread(schedule.y_mm)
        set_point_mm = np.where(
            schedule.penalty == 0,
            np.interp(sd, *compute_optimal_set_points(0)),
            np.interp(sd, *compute_optimal_set_points(-500)),
        )
        return set_point_mm - get_centre(schedule.y_mm) + rng.normal(0, 7.7, len(schedule))

    return simulate_set_points


def compute_mean(y):
    return np.nanmean(y, axis=1)


def compute_maximum(y):
    return np.nanmax(y, axis=1)


@cache
def compute_score_grid(low, high, penalty):
    sigmas, set_points_mm = np.linspace(low, high, 41), np.arange(100, 176, 0.1)
    return sigmas, set_points_mm, compute_gaussian_score(set_points_mm, sigmas[:, None], penalty)


def make_ideal_decider(low, high):
    def simulate_set_points(schedule, rng):
        set_point_mm = np.empty(len(schedule))
        for penalty in (0, -500):
            (sigmas, set_points_mm, scores), mask = compute_score_grid(low, high, penalty), schedule.penalty == penalty
            set_point_mm[mask] = set_points_mm[
                (compute_posterior(schedule.y_mm[mask], sigmas, sigmas) @ scores).argmax(axis=1)
            ]
        return set_point_mm + rng.normal(0, 7.7, len(schedule))

    return simulate_set_points


def make_blend_decider(w, between_participant_sd):
    def simulate_set_points(schedule, rng):
        participant_w = rng.normal(w, between_participant_sd)
        level = np.where(schedule.penalty == 0, 170, 160) + rng.normal(0, 8)
        return (
            level
            - participant_w * compute_maximum(schedule.y_mm)
            - (1 - participant_w) * compute_mean(schedule.y_mm)
            + rng.normal(0, 7.7, len(schedule))
        )

    return simulate_set_points


def generate_drift(trial_count, sd, rng, autocorrelation=0.93):
    """Generate AR(1) drift, shape (trial_count,).

    With `sd` 4 mm and 6.5 mm of noise, the autocorrelation is 0.26 at lag 1 and 0.13 at lag 10, as in the authors'
    data.
    """
    drift = [rng.normal(0, sd)]
    for innovation in rng.normal(0, sd * np.sqrt(1 - autocorrelation**2), trial_count - 1):
        drift.append(autocorrelation * drift[-1] + innovation)
    return np.array(drift)


def add_set_point_lapses(set_points, lapse_rate, rng):
    """Replace set points by premature presses, 0 to 20 mm from the start."""
    return np.where(rng.random(len(set_points)) < lapse_rate, rng.uniform(0, 20, len(set_points)), set_points)


# Nulls that shaped the verdicts.


def simulate_rounded_ideal(schedule, protocol, rng):
    """Add log-odds noise whose SD differs between participants, and round to steps of 5 %."""
    noisy = expit(
        logit(compute_ideal_estimates(schedule, protocol)) + rng.normal(0, rng.uniform(0.3, 0.8), len(schedule))
    )
    return np.round(noisy * 20) / 20


def simulate_mean_distance_rule(schedule, protocol, rng):
    """Estimate σ as the average of 15 mm and the value that the dots' mean distance implies."""
    sigma = (15 + 1.25 * np.nanmean(np.abs(schedule.y_mm), axis=1)) / 2
    return (ndtr(schedule.upper_mm / sigma) - ndtr(schedule.lower_mm / sigma) + rng.normal(0, 0.1, len(schedule))).clip(
        0, 1
    )


def simulate_fifty_percent_bias(schedule, protocol, rng):
    p = compute_ideal_estimates(schedule, protocol)
    return (np.where(np.abs(p - 0.5) < 0.1, 0.5, p) + rng.normal(0, 0.06, len(schedule))).clip(0, 1)


def simulate_rounding_to_quarters(schedule, protocol, rng):
    return (np.round(compute_ideal_estimates(schedule, protocol) * 4) / 4 + rng.normal(0, 0.06, len(schedule))).clip(
        0, 1
    )


def simulate_line_distance_rule(schedule, protocol, rng):
    """Divide the lines' distance by 70 mm, which none reaches, so that the means are exactly additive."""
    return ((schedule.upper_mm - schedule.lower_mm) / 70 + rng.normal(0, 0.1, len(schedule))).clip(0, 1)


def simulate_fixed_set_points(schedule, rng):
    return np.where(schedule.penalty == 0, 150, 140) + rng.normal(0, 7.7, len(schedule))


# Nulls that played no part in shaping the verdicts.


def simulate_counting_with_attractors(schedule, protocol, rng):
    """Mix counting and the ideal estimate, and snap values near 1/3, 1/2 or 2/3 to them."""
    estimates = (
        0.4 * count_dots(schedule)
        + 0.6 * compute_ideal_estimates(schedule, protocol)
        + rng.normal(0, 0.04, len(schedule))
    )
    capture_radius = rng.uniform(0.03, 0.08)
    for attractor in (1 / 3, 1 / 2, 2 / 3):
        estimates = np.where(np.abs(estimates - attractor) < capture_radius, attractor, estimates)
    return (estimates + rng.normal(0, 0.03, len(schedule))).clip(0, 1)


def simulate_proportional_noise(schedule, protocol, rng):
    """Add Laplace noise that grows with the estimate, and repeat 3 % of the previous estimates."""
    p = compute_ideal_estimates(schedule, protocol)
    estimates = (p + rng.laplace(0, 0.02 + 0.1 * p)).clip(0, 1)
    return np.where(rng.random(len(schedule)) < 0.03, np.roll(estimates, 1), estimates)


def simulate_zero_mean_biases(schedule, protocol, rng):
    """Give each participant a distortion curve, such that the group's is the diagonal."""
    p = compute_ideal_estimates(schedule, protocol)
    return add_beta_noise(p + p * (1 - p) * (rng.normal(0, 0.15) + rng.normal(0, 0.15) * logit(p)), 0.1, rng)


def simulate_quartile_rule(schedule, rng):
    low, middle, high = np.nanpercentile(schedule.y_mm, [25, 50, 75], axis=1)
    skewed_noise = 8 - rng.gamma(2, 4, len(schedule))
    set_point_mm = np.where(schedule.penalty == 0, 168, 158) - middle - 0.9 * (high - low)
    return add_set_point_lapses(set_point_mm + skewed_noise + generate_drift(len(schedule), 4, rng), 0.03, rng)


def simulate_farthest_dot_rule(schedule, rng):
    farthest = np.nanmax(np.abs(schedule.y_mm), axis=1)
    return np.where(schedule.penalty == 0, 172, 162) - 0.7 * farthest + rng.normal(0, 7.7, len(schedule))


# Studies


def simulate_estimation_study(estimator, seed, protocol=PAPER, participant_count=17):
    rng, study = np.random.default_rng([seed, 1]), {}
    for index in range(participant_count):
        schedule = generate_estimation_schedule(protocol, int(rng.integers(2**31)), order=index % 6 + 1)
        study[f"p{index}"] = EstimationTrials.from_schedule(schedule, protocol, estimator(schedule, protocol, rng))
    return study


def simulate_decision_study(decider, seed, protocol=PAPER, participant_count=17):
    rng, study = np.random.default_rng([seed, 2]), {}
    for index in range(participant_count):
        schedule = generate_decision_schedule(protocol, int(rng.integers(2**31)))
        study[f"p{index}"] = DecisionTrials.from_schedule(schedule, protocol, decider(schedule, rng))
    return study


def get_estimation_findings(estimator, seed, protocol=PAPER):
    """Return the (question, n_points) pairs with the verdict yes, such as ("distorted", 5)."""
    results = evaluate_power_hypotheses("estimation", simulate_estimation_study(estimator, seed, protocol), protocol)
    return {(result.question, result.n_points) for result in results if result.verdict == "yes"}


def get_decision_findings(decider, seed):
    """Return the (question, None) pairs with the verdict yes, and ("best", model) if one model predicts best."""
    study, models = simulate_decision_study(decider, seed), {model.name: model for model in DECISION.models}
    results = evaluate_power_hypotheses("decision", study)
    findings = {(result.question, None) for result in results if result.verdict == "yes"}
    fits = {participant_id: DECISION.fit_models(models, trials) for participant_id, trials in study.items()}
    (hypothesis,) = make_model_hypotheses(PAPER)
    if hypothesis.evaluate_measurements(wrap_fits("decision", fits))[0].verdict == "yes":
        candidates = set(models).difference(MODELS_WITHOUT_CONSTANTS)
        findings.add(("best", ModelRanking.from_fits(list(fits.values()), candidates).best))
    return findings


class Scenario(NamedTuple):
    """`get_positive_findings` takes a seed. It should return all `true_findings` and no `false_findings`."""

    name: str
    get_positive_findings: object
    false_findings: set
    true_findings: set = frozenset()


def pair_with_sample_sizes(*questions):
    return {(question, n) for question in questions for n in (30, 5)}


def make_estimation_scenario(name, estimator, effects=(), ignored=(), protocol=PAPER):
    absent = {"distorted", "super_additive", "counts_dots"} - {*effects, *ignored}
    get_findings = partial(get_estimation_findings, estimator, protocol=protocol)
    return Scenario(name, get_findings, pair_with_sample_sizes(*absent), pair_with_sample_sizes(*effects))


def make_symmetric_scenario(name, decider):
    highest_dot_findings = {
        ("favours_highest_dot", None),
        ("best", "blend"),
        ("best", "max_point"),
        ("best", "softmax"),
    }
    return Scenario(name, partial(get_decision_findings, decider), highest_dot_findings)


def make_highest_dot_scenario(name, decider):
    return Scenario(
        name, partial(get_decision_findings, decider), set(), {("favours_highest_dot", None), ("best", "blend")}
    )


def compute_sd(y):
    return np.nanstd(y, axis=1)


def compute_quarter_range(y):
    return (compute_maximum(y) - np.nanmin(y, axis=1)) / 4


SCENARIOS = [
    make_estimation_scenario("Ideal estimator, noise SD 0.12", make_ideal_estimator(0.12)),
    make_estimation_scenario("Ideal estimator, noise SD 0.06", make_ideal_estimator(0.06)),
    make_estimation_scenario("Ideal estimator, one list of σ", make_ideal_estimator(0.12), protocol=PAPER_AS_RUN),
    make_estimation_scenario("True probability, 5 % random answers", simulate_true_probability_with_lapses),
    make_symmetric_scenario("Aims by the dots' mean and SD", make_plug_in_decider(compute_mean, compute_sd)),
    make_symmetric_scenario("Aims by their mean and range", make_plug_in_decider(compute_mean, compute_quarter_range)),
    make_symmetric_scenario("Ideal decider", make_ideal_decider(10, 20)),
    make_symmetric_scenario("Ideal decider who expects σ of 5 to 30 mm", make_ideal_decider(5, 30)),
    make_estimation_scenario("Ideal estimator in steps of 5 %", simulate_rounded_ideal),
    # Its σ is not the ideal observer's, so a small distortion would be real.
    make_estimation_scenario("Judges spread by mean distance", simulate_mean_distance_rule, ignored=["distorted"]),
    make_estimation_scenario("Says 50 % when near it", simulate_fifty_percent_bias, ignored=["distorted"]),
    make_estimation_scenario("Rounds to quarters", simulate_rounding_to_quarters, ignored=["distorted"]),
    make_estimation_scenario("Goes by the lines' distance", simulate_line_distance_rule, effects=["distorted"]),
    Scenario(
        "Ignores the dots",
        partial(get_decision_findings, simulate_fixed_set_points),
        false_findings={("favours_highest_dot", None), ("best", "heavy_tailed"), ("best", "normative_offset")},
        true_findings={("best", "fixed_aim")},
    ),
    make_estimation_scenario(
        "Partly counts; drawn to thirds", simulate_counting_with_attractors, ["counts_dots"], ["distorted"]
    ),
    make_estimation_scenario("Ideal estimator with growing noise and repeats", simulate_proportional_noise),
    make_estimation_scenario("Biases that cancel between people", simulate_zero_mean_biases),
    make_symmetric_scenario("Aims by quartiles; drifts and slips", simulate_quartile_rule),
    make_symmetric_scenario("Aims by the farthest dot on either side", simulate_farthest_dot_rule),
    make_estimation_scenario("LLO, γ 0.88 and intercept 0.14", simulate_llo, effects=["distorted"]),
    make_estimation_scenario("Partly counts", simulate_counting_mixture, effects=["counts_dots"]),
    make_estimation_scenario(
        "Excess of 0.065 in everyone", make_super_additive_estimator(0), effects=["super_additive"]
    ),
    make_estimation_scenario(
        "Excess of 0.065, SD 0.06 between people", make_super_additive_estimator(0.06), effects=["super_additive"]
    ),
    make_highest_dot_scenario("Blend, w 0.62, SD 0.18", make_blend_decider(0.62, 0.18)),
    make_highest_dot_scenario("Blend, w 0.35", make_blend_decider(0.35, 0)),
]
