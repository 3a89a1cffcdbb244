"""Intraclass correlations (McGraw and Wong, 1996)."""

from typing import NamedTuple

from scipy import special

from dbayes.analysis.stats.inference import ALPHA, ZERO_TOLERANCE, TestResult
from dbayes.conditions.arrays import Floats


class _MeanSquares(NamedTuple):
    participants: float
    occasions: float
    error: float


def compute_icc_agreement(values: Floats, group_count: int = 1) -> TestResult:
    """Compute ICC(A,1) from `values`, shape (participants, occasions), from which `group_count` means were removed."""
    n, k = values.shape
    df, (participants, occasions, error) = n - group_count, _compute_mean_squares(values, group_count)
    icc = (participants - error) / (participants + (k - 1) * error + k * (occasions - error) / n)
    a, b = k * icc / (n * (1 - icc)), 1 + k * icc * (n - 1) / (n * (1 - icc))
    mixed_df = (a * occasions + b * error) ** 2 / ((a * occasions) ** 2 / (k - 1) + (b * error) ** 2 / (df * (k - 1)))
    f_low, f_high = special.fdtri(df, mixed_df, 1 - ALPHA / 2), special.fdtri(mixed_df, df, 1 - ALPHA / 2)
    within = k * occasions + (k * n - k - n) * error
    low = n * (participants - f_low * error) / (f_low * within + n * participants)
    high = n * (f_high * participants - error) / (within + n * f_high * participants)
    f, df_error = participants / error, df * (k - 1)
    return TestResult(n, "F", f, df, special.fdtrc(df, df_error, f), df_error, icc, low, high)


def compute_split_half_reliability(halves: Floats, group_count: int = 1) -> TestResult:
    """Compute ICC(C,2), the reliability of the mean of `halves`, shape (participants, 2)."""
    df, (participants, _, error) = len(halves) - group_count, _compute_mean_squares(halves, group_count)
    f, f_critical = max(participants, ZERO_TOLERANCE) / error, special.fdtri(df, df, 1 - ALPHA / 2)
    estimate, low, high = (max(1 - 1 / ratio, -1) for ratio in (f, f / f_critical, f * f_critical))
    return TestResult(len(halves), "F", f, df, special.fdtrc(df, df, f), df, estimate, low, high)


def _compute_mean_squares(values: Floats, group_count: int) -> _MeanSquares:
    n, k = values.shape
    participant_effects = values.mean(axis=1, keepdims=True) - values.mean()
    occasion_effects = values.mean(axis=0) - values.mean()
    residuals = values - values.mean() - participant_effects - occasion_effects
    return _MeanSquares(
        participants=k * float((participant_effects**2).sum()) / (n - group_count),
        occasions=n * float(occasion_effects @ occasion_effects) / (k - 1),
        error=max(float((residuals**2).sum()) / ((n - group_count) * (k - 1)), ZERO_TOLERANCE),
    )
