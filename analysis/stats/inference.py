"""95 % intervals and two-sided tests."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special, stats

from dbayes.conditions.arrays import Floats

ALPHA = 0.05
# An SD or variance below this is rounding error, and is not tested.
ZERO_TOLERANCE = 1e-9


class Interval(NamedTuple):
    """A value and its 95 % interval: three scalars, or three arrays of equal shape."""

    value: Any
    low: Any
    high: Any

    def to_columns(self, name: str) -> dict[str, Any]:
        """Return the columns `name`, `name_low` and `name_high`."""
        return {name: self.value, f"{name}_low": self.low, f"{name}_high": self.high}

    def reverse_sign(self) -> "Interval":
        return Interval(-self.value, -self.high, -self.low)


@dataclass(frozen=True)
class TestResult:
    """The result of a test. `statistic` is "t" or "F", `value` is its value, and `d` is Cohen's d."""

    n: int
    statistic: str
    value: float
    df: float
    p: float
    df_error: float | None = None
    estimate: float | None = None
    low: float | None = None
    high: float | None = None
    d: float | None = None

    @property
    def interval(self) -> Interval:
        return Interval(self.estimate, self.low, self.high)


def compute_t_critical(df: float | Floats) -> Any:
    """Compute the two-sided critical t. The argument validation of `stats.t.ppf` would dominate `power`'s time."""
    return special.stdtrit(df, 1 - ALPHA / 2)


def compute_t_interval(value: ArrayLike, standard_error: ArrayLike, df: float | Floats) -> Interval:
    half_width = compute_t_critical(df) * standard_error
    return Interval(value, value - half_width, value + half_width)


def compute_mean_interval(values: ArrayLike) -> Interval:
    """Compute the mean over the first axis. For a single value, the interval is NaN."""
    array = np.asarray(values, dtype=float)
    n = len(array)
    standard_error = array.std(axis=0, ddof=1) / np.sqrt(n) if n > 1 else np.nan
    return compute_t_interval(array.mean(axis=0), standard_error, df=n - 1)


def compute_t_test(values: ArrayLike) -> TestResult | None:
    """Test the mean of `values`, shape (n,), against 0. Return None if n < 2 or their SD is 0."""
    array = np.asarray(values, dtype=float)
    if len(array) < 2 or array.std(ddof=1) < ZERO_TOLERANCE:
        return None
    test, mean = stats.ttest_1samp(array, 0), compute_mean_interval(array)
    return TestResult(
        n=len(array),
        statistic="t",
        value=test.statistic,
        df=test.df,
        p=test.pvalue,
        estimate=mean.value,
        low=mean.low,
        high=mean.high,
        d=mean.value / array.std(ddof=1),
    )


def compute_hotelling_test(means: Floats, covariance: Floats, n: int) -> TestResult | None:
    """Test jointly that `means`, shape (k,), are 0. Return None if n ≤ k or `covariance` is singular.

    `covariance`, shape (k, k), is that of the means, which are estimated from `n` observations.
    """
    k = len(means)
    if n <= k or np.linalg.det(covariance) < ZERO_TOLERANCE**2:
        return None
    t_squared = means @ np.linalg.solve(covariance, means)
    f = t_squared * (n - k) / (k * (n - 1))
    return TestResult(n=n, statistic="F", value=f, df=k, df_error=n - k, p=stats.f.sf(f, k, n - k))


def compute_satterthwaite_df(variances: Floats, df: Floats) -> Floats:
    """Compute the degrees of freedom of the sum of independent `variances` along the last axis."""
    variances = variances + 1e-30  # avoids 0 / 0 if all are 0
    return variances.sum(axis=-1) ** 2 / (variances**2 / df).sum(axis=-1)


def compute_sd_interval(variance: float, df: float) -> Interval:
    """Return the SD and its χ² interval, for a `variance` that was estimated with `df` degrees of freedom."""
    low, high = np.sqrt(variance * df / special.chdtri(df, np.array([ALPHA / 2, 1 - ALPHA / 2])))
    return Interval(float(np.sqrt(variance)), low, high)


def adjust_p_holm(p: Floats) -> Floats:
    """Adjust the p values, shape (tests,), so that the family-wise error rate is at most α."""
    order = np.argsort(p)
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return adjusted.clip(max=1)
