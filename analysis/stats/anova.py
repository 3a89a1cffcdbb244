"""Repeated-measures ANOVA for any number of within-participant factors.

Importing pingouin takes three seconds, and statsmodels has no correction for sphericity. The tests compare with both.
"""

from dataclasses import dataclass
from functools import reduce
from itertools import combinations

import numpy as np
from scipy import linalg, stats

from dbayes.analysis.stats.inference import ZERO_TOLERANCE
from dbayes.conditions.arrays import Floats

INTERACTION_SEPARATOR = " × "


@dataclass(frozen=True)
class AnovaEffect:
    """One effect. `df`, `df_error` and `p` include the Greenhouse–Geisser correction, `epsilon`.

    The denominator of `eta_squared` is the total sum of squares within participants.
    """

    effect: str
    n: int
    f: float
    df: float
    df_error: float
    epsilon: float
    p: float
    sum_squares: float
    eta_squared: float
    partial_eta_squared: float


def compute_repeated_measures_anova(cell_means: Floats, factors: list[str]) -> list[AnovaEffect]:
    """Test all effects and interactions in `cell_means`, shape (participants, *levels of each factor).

    An effect is omitted if a factor has one level, or if its error variance is 0.
    """
    n, *shape = cell_means.shape
    level_counts = dict(zip(factors, shape))
    varying_factors = [factor for factor in factors if level_counts[factor] > 1]
    by_cell = cell_means.reshape(n, -1)
    within_sum_squares = ((by_cell - by_cell.mean(axis=1, keepdims=True)) ** 2).sum()
    effects = []
    for order in range(1, len(varying_factors) + 1):
        for effect_factors in combinations(varying_factors, order):
            scores = by_cell @ _make_contrasts(level_counts, effect_factors)
            residuals = scores - scores.mean(axis=0)
            effect_sum_squares, error_sum_squares = n * (scores.mean(axis=0) ** 2).sum(), (residuals**2).sum()
            if error_sum_squares < ZERO_TOLERANCE:
                continue
            epsilon = _compute_greenhouse_geisser_epsilon(residuals)
            f, df = effect_sum_squares / error_sum_squares * (n - 1), scores.shape[1] * epsilon
            effects.append(
                AnovaEffect(
                    effect=INTERACTION_SEPARATOR.join(effect_factors),
                    n=n,
                    f=f,
                    df=df,
                    df_error=df * (n - 1),
                    epsilon=epsilon,
                    p=stats.f.sf(f, df, df * (n - 1)),
                    sum_squares=effect_sum_squares,
                    eta_squared=effect_sum_squares / within_sum_squares,
                    partial_eta_squared=effect_sum_squares / (effect_sum_squares + error_sum_squares),
                )
            )
    return effects


def _make_contrasts(level_counts: dict[str, int], effect_factors: tuple[str, ...]) -> Floats:
    """Make orthonormal columns, shape (cells, df), that contrast `effect_factors` and average over the others."""
    bases = []
    for factor, level_count in level_counts.items():
        basis = linalg.helmert(level_count, full=True).T  # column 0 is the mean
        bases.append(basis[:, 1:] if factor in effect_factors else basis[:, :1])
    return reduce(np.kron, bases)


def _compute_greenhouse_geisser_epsilon(residuals: Floats) -> float:
    scatter = residuals.T @ residuals
    return np.trace(scatter) ** 2 / (len(scatter) * (scatter**2).sum())
