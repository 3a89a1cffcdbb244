"""The cost of a distortion in two motor tasks (Fig 6), by numerical integration."""

from collections.abc import Iterator

import numpy as np
from scipy import integrate, optimize, stats
from scipy.special import expit, logit

from dbayes.analysis.data.study import Note
from dbayes.analysis.tables.results import Results
from dbayes.analysis.tables.rows import Output
from dbayes.analysis.tasks.base import CellAnalysis
from dbayes.analysis.tasks.estimation.accuracy import get_summary_llo_fits
from dbayes.analysis.tasks.estimation.additivity import describe_additivity, select_summary_fits
from dbayes.analysis.tasks.estimation.distortion import apply_llo
from dbayes.conditions.arrays import Floats

# Task A (Trommershäuser et al., 2003): a reward circle that overlaps a penalty circle.
RADIUS_MM = 8.97
SEPARATION_MM = 1.5 * RADIUS_MM
REACH_SD_MM = 3.886
REGION_POINTS = {"penalty_only": -100, "both": 0, "reward_only": 100, "neither": 0}
# Task B (Zhang et al., 2015): two bars with a gap, against one bar that is as easy to hit.
BAR_SD_MM = 3.05
BAR_MM = 1.5 * BAR_SD_MM
GAP_MM = 0.75 * BAR_MM
# Below this slope, estimates hardly depend on probability, and a cost is not meaningful.
MIN_COST_GAMMA = 0.2


def describe_costs(analysis: CellAnalysis) -> Iterator[Output]:
    """Compute the costs from the group's fits to the symmetric interval, or from the only participant's."""
    fits = [
        fit
        for fit in get_summary_llo_fits(analysis)
        if fit.series.configuration == "S" and fit.parameters["gamma"].value > MIN_COST_GAMMA
    ]
    additivity_fits = select_summary_fits(analysis.run_step(describe_additivity))
    for fit in fits:
        n_points = fit.series.n_points
        gamma, intercept = fit.parameters["gamma"].value, fit.parameters["intercept"].value
        values = compute_aiming_cost(gamma, intercept)
        if n_points in additivity_fits:
            values |= compute_choice_cost(gamma, intercept, additivity_fits[n_points].b.value)
        for quantity, value in values.items():
            yield Results.costs.make_row(n_points=n_points, quantity=quantity, value=value)
    if not fits:
        level = "group" if len(analysis.data.estimation.all_trials) > 1 else "participant"
        yield Note(None, "costs", f"Skipped: it needs a {level} LLO fit to S with γ above {MIN_COST_GAMMA}.")


def compute_region_probabilities(aim_point_mm: float | Floats) -> Floats:
    """Compute the probability of each region, shape (..., 4). `aim_point_mm` is from the penalty circle's centre."""
    aim_point_mm = np.asarray(aim_point_mm)

    def compute_circle_probability(centre_mm: float) -> Floats:
        return stats.ncx2.cdf((RADIUS_MM / REACH_SD_MM) ** 2, df=2, nc=((aim_point_mm - centre_mm) / REACH_SD_MM) ** 2)

    def compute_overlap_integrand(angle: Floats) -> Floats:
        """Compute the probability density of vertical strips that end on the penalty circle, and their mirrors."""
        x_mm, half_height_mm = RADIUS_MM * np.cos(angle), RADIUS_MM * np.sin(angle)
        x_density = stats.norm.pdf([x_mm, SEPARATION_MM - x_mm], aim_point_mm[..., None, None], REACH_SD_MM).sum(
            axis=-2
        )
        y_probability = 2 * stats.norm.cdf(half_height_mm, scale=REACH_SD_MM) - 1
        return x_density * y_probability * half_height_mm  # the last factor is dx per radian

    penalty, reward = compute_circle_probability(0), compute_circle_probability(SEPARATION_MM)
    both, _ = integrate.fixed_quad(compute_overlap_integrand, 0, np.arccos(SEPARATION_MM / 2 / RADIUS_MM), n=24)
    return np.stack([penalty - both, both, reward - both, 1 - penalty - reward + both], axis=-1).clip(1e-12, 1)


def compute_believed_points(aim_point_mm: float | Floats, gamma: float, intercept: float) -> Floats:
    """Compute the subjectively expected score. With γ = 1 and intercept 0, it is the true expected score."""
    return apply_llo(compute_region_probabilities(aim_point_mm), gamma, intercept) @ list(REGION_POINTS.values())


def _optimize_aim_point_mm(gamma: float, intercept: float) -> float:
    def compute_loss(aim_point_mm: float) -> float:
        return -float(compute_believed_points(aim_point_mm, gamma, intercept))

    return optimize.minimize_scalar(compute_loss, bounds=(8, 24), options={"xatol": 1e-7}).x


def compute_aiming_cost(gamma: float, intercept: float) -> dict[str, float]:
    optimal_mm, distorted_mm = _optimize_aim_point_mm(1, 0), _optimize_aim_point_mm(gamma, intercept)
    optimal_probabilities = compute_region_probabilities(optimal_mm)
    return {
        "best_aim_mm": optimal_mm,
        "best_points": float(compute_believed_points(optimal_mm, 1, 0)),
        "distorted_aim_mm": distorted_mm,
        "believed_points": float(compute_believed_points(distorted_mm, gamma, intercept)),
        "true_points": float(compute_believed_points(distorted_mm, 1, 0)),
        **{f"p_{region}": p for region, p in zip(REGION_POINTS, optimal_probabilities)},
        **{f"seen_{region}": p for region, p in zip(REGION_POINTS, apply_llo(optimal_probabilities, gamma, intercept))},
    }


def compute_choice_cost(gamma: float, intercept: float, b: float) -> dict[str, float]:
    """Compute task B's widths in mm. As in the paper, the double target is perceived as p + b, the single as LLO(p)."""
    endpoint_distribution = stats.norm(scale=BAR_SD_MM)

    def compute_single_width_mm(p: float) -> float:
        return float(2 * endpoint_distribution.ppf((1 + p) / 2)) if 0 < p < 1 else np.nan

    p = float(2 * (endpoint_distribution.cdf(GAP_MM / 2 + BAR_MM) - endpoint_distribution.cdf(GAP_MM / 2)))
    return {
        "p_target": p,
        "seen_double": p + b,
        "seen_single": float(apply_llo(np.array(p), gamma, intercept)),
        "single_width_mm": compute_single_width_mm(p),
        "objective_match_width_mm": compute_single_width_mm(p + b),
        "subjective_match_width_mm": compute_single_width_mm(expit((logit(p + b) - intercept) / gamma)),
    }
