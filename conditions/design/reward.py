"""Scores and payments. Heights are in mm from the start square towards the boundary. Array arguments broadcast."""

from itertools import pairwise

import numpy as np

from dbayes.conditions.arrays import Floats, Mask
from dbayes.conditions.design.protocol import Payment
from dbayes.conditions.stimuli.families import GAUSSIAN, StandardizedDistribution
from dbayes.conditions.tasks.decision import DecisionSettings


def is_above_boundary(task: DecisionSettings, y_mm: float | Floats) -> Mask:
    """Return whether a dot at `y_mm` incurs the penalty. A dot exactly on the boundary does not."""
    return np.greater(y_mm, task.boundary_mm)


def compute_penalty_probability(
    task: DecisionSettings, mean_mm: Floats, sigma_mm: Floats, distribution: StandardizedDistribution
) -> Floats:
    return 1 - distribution.cdf((task.boundary_mm - mean_mm) / sigma_mm)


def get_reward_breakpoints(task: DecisionSettings) -> list[tuple[float, float]]:
    """Return (height in mm, score) pairs. The reward is linear between them, and constant below the first."""
    if task.reward is None:
        return [(0.0, 0.0), (task.boundary_mm, task.max_score)]
    _, last_score = task.reward[-1]
    return list(dict.fromkeys([*task.reward, (task.boundary_mm, last_score)]))


def compute_max_reward_slope(task: DecisionSettings) -> float:
    """Compute the maximum absolute slope of the reward function in points per mm, ignoring discontinuities."""
    slopes = [
        abs(end_score - start_score) / (end_mm - start_mm)
        for (start_mm, start_score), (end_mm, end_score) in pairwise(get_reward_breakpoints(task))
        if end_mm > start_mm
    ]
    return max(slopes, default=0.0)


def compute_score(task: DecisionSettings, y_mm: float | Floats, penalty: float | Floats) -> Floats:
    """Compute G(y) of Fig 7: 0 below the start, linear up to the boundary, and `penalty` above it.

    If `task.reward` is set, it defines the score up to the boundary.
    """
    if task.reward is None:
        points = np.maximum(y_mm, 0.0) * task.max_score / task.boundary_mm
    else:
        points = np.interp(y_mm, *np.transpose(get_reward_breakpoints(task)))
    return np.where(is_above_boundary(task, y_mm), penalty, points)


def compute_expected_score(
    task: DecisionSettings,
    mean_mm: Floats,
    sigma_mm: Floats,
    penalty: float | Floats,
    distribution: StandardizedDistribution = GAUSSIAN,
) -> Floats:
    """Compute the expectation of G(y), which is the inner integral of Eq 10.

    It equals `penalty` minus, for each segment of the reward function, the segment's change in score times the mean
    of the CDF over that segment.
    """
    breakpoints = [*get_reward_breakpoints(task), (task.boundary_mm, penalty)]
    expected_score = penalty
    for (start_mm, start_score), (end_mm, end_score) in pairwise(breakpoints):
        start_z, end_z = (start_mm - mean_mm) / sigma_mm, (end_mm - mean_mm) / sigma_mm
        if start_mm == end_mm:  # A discontinuity has zero width, so its mean CDF is the CDF at that height.
            mean_cdf = distribution.cdf(start_z)
        else:
            mean_cdf = (distribution.integrate_cdf(end_z) - distribution.integrate_cdf(start_z)) / (end_z - start_z)
        expected_score = expected_score - (end_score - start_score) * mean_cdf
    return np.asarray(expected_score)


def compute_bonus(payment: Payment, total_score: float) -> float:
    return round(max(total_score, 0.0) * payment.bonus_per_1000_points / 1000, payment.decimals)


def compute_wage(payment: Payment, duration_s: float) -> float:
    return round(payment.hourly_rate * duration_s / 3600, payment.decimals)
