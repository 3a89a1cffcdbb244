"""Measure the precision of the protocol `efficient`, and the speed of the ideal observer for a Student t population."""

import math
import time

import numpy as np
from scipy import integrate, optimize, special

from dbayes.analysis import Samples
from dbayes.analysis.fitting.result import Parameter
from dbayes.analysis.simulation.participant_spec import parse_participant_spec
from dbayes.analysis.simulation.simulated_participant import SimulatedParticipant
from dbayes.analysis.stats.regression import RegressionBatch
from dbayes.analysis.tasks.decision.hypotheses import make_extreme_dot_regressions
from dbayes.analysis.tasks.decision.models import blend, normative
from dbayes.analysis.tasks.registry import DEFAULT_PIPELINE
from dbayes.conditions.design.protocol import Protocol, deep_merge
from dbayes.conditions.design.protocol_files import load_protocol
from dbayes.conditions.design.schedule import generate_decision_schedule

PARTICIPANT_COUNT = 3000


def load_with_overrides(name, **overrides):
    return Protocol.model_validate(deep_merge(load_protocol(name).model_dump(), overrides))


def estimate_highest_dot_weight(trials, includes_lowest):
    """Estimate the weight given the dots' mean and SD. The report's verdict also includes the lowest dot."""
    (regression,) = make_extreme_dot_regressions(trials)
    if not includes_lowest:
        regression = regression._replace(predictors=regression.predictors[:, :1])
    return RegressionBatch([regression], response_range=180).fit_robust().coefficients[0, 0]


def compute_errors(protocol):
    """Return the RMS errors of three robust estimates of w, and the proportion of one-sided 5-dot samples."""
    spec, rows, one_sided = parse_participant_spec(["blend"], [], DEFAULT_PIPELINE.collect_models(), protocol), [], []
    for seed in range(PARTICIPANT_COUNT):
        participant, schedule = (
            SimulatedParticipant(spec, protocol, np.random.default_rng(seed)),
            generate_decision_schedule(protocol, seed),
        )
        trials = participant.simulators["decision"].simulate_trials(schedule)
        w = blend.fit_trials(trials).intervals[Parameter("w")].value
        rows.append(
            np.array([w, estimate_highest_dot_weight(trials, False), estimate_highest_dot_weight(trials, True)])
            - participant.values["w"]
        )
        one_sided += (np.abs(np.sign(schedule.y_mm[schedule.n_points == 5, :5]).sum(axis=1)) == 5).tolist()
    return *np.sqrt(np.mean(np.square(rows), axis=0)), np.mean(one_sided)


def print_precision():
    shortened = load_with_overrides("efficient", decision={"trials_per_condition": 10, "blocks": 1})
    for protocol in (load_protocol("paper"), load_protocol("efficient"), shortened):
        w, highest, given_lowest, one_sided = compute_errors(protocol)
        print(
            f"{protocol.name}, {protocol.decision.trial_count} trials: w to {w:.4f}; the highest dot's own weight to "
            f"{highest:.4f}, or {given_lowest:.4f} given the lowest too; {one_sided:.1%} of 5-point samples on one side"
        )


def optimize_t_set_point(y, penalty):
    """Optimize for Student's t with 4 df and scale σ/√2. For a fair baseline, the score is in closed form."""

    def compute_likelihood(scale):
        truncated_mass = 2 * special.stdtr(4, 90 / scale) - 1
        return math.exp(-2.5 * np.log1p((y / scale) ** 2 / 4).sum() - len(y) * math.log(scale * truncated_mass / 10))

    def compute_integrand(variance, set_point_mm):
        scale = math.sqrt(variance / 2)
        low, high = -set_point_mm / scale, (180 - set_point_mm) / scale
        moment = ((1 + low * low / 4) ** -1.5 - (1 + high * high / 4) ** -1.5) / 2
        below = special.stdtr(4, high)
        score = (set_point_mm * (below - special.stdtr(4, low)) + scale * moment) / 1.8 + penalty * (1 - below)
        return score * compute_likelihood(scale) / reference_likelihood

    reference_likelihood = compute_likelihood(10)
    return optimize.minimize_scalar(
        lambda set_point_mm: -integrate.quad(compute_integrand, 100, 400, args=(set_point_mm,))[0],
        bounds=(100, 180),
        options={"xatol": 0.01},
    ).x


def time_t_set_points():
    protocol = load_with_overrides("paper", population={"family": "student_t"}, decision={"trials_per_condition": 850})
    schedule, durations_s = generate_decision_schedule(protocol, 0), []
    for _ in range(5):
        start = time.perf_counter()
        actual_mm = normative(Samples(schedule.y_mm, schedule.penalty, protocol))
        durations_s.append(time.perf_counter() - start)
    start = time.perf_counter()
    reference_mm = [
        optimize_t_set_point(y[~np.isnan(y)], penalty) for y, penalty in zip(schedule.y_mm, schedule.penalty)
    ]
    reference_s, median_s = time.perf_counter() - start, np.median(durations_s)
    print(
        f"{len(schedule)} Student t set points: {median_s * 1000:.0f} ms ({durations_s[0] * 1000:.0f} the first time), "
        f"quad {reference_s:.1f} s, {reference_s / median_s:.0f}×; they differ by "
        f"{np.abs(actual_mm - reference_mm).max():.4f} mm at most"
    )


if __name__ == "__main__":
    time_t_set_points()
    print_precision()
