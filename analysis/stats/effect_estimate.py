"""Estimates with their covariance, and tests that must hold under every specification."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import optimize

from dbayes.analysis.stats.inference import (
    ZERO_TOLERANCE,
    Interval,
    TestResult,
    compute_hotelling_test,
    compute_t_interval,
)
from dbayes.conditions.arrays import Floats


@dataclass(frozen=True)
class EffectEstimate:
    """Estimates `values`, shape (components,), with their `covariance` and its degrees of freedom."""

    values: Floats
    covariance: Floats
    df: int

    @classmethod
    def from_participant_estimates(cls, rows: Floats) -> "EffectEstimate":
        """Estimate the column means of independent `rows`, shape (participants, components)."""
        return cls(rows.mean(axis=0), np.atleast_2d(np.cov(rows, rowvar=False)) / len(rows), len(rows) - 1)

    def combine_linearly(self, *weights: float) -> "EffectEstimate":
        row = np.array([weights])
        return EffectEstimate(row @ self.values, row @ self.covariance @ row.T, self.df)

    def compute_interval(self, index: int = 0) -> Interval:
        return compute_t_interval(float(self.values[index]), math.sqrt(max(self.covariance[index, index], 0)), self.df)

    @property
    def test(self) -> TestResult | None:
        """The joint test that all components are 0, or None if there are too few degrees of freedom."""
        # Regularize the diagonal, so that participants with identical values can still be tested.
        covariance = self.covariance + np.eye(len(self.values)) * 10 * ZERO_TOLERANCE
        return compute_hotelling_test(self.values, covariance, n=self.df + 1)

    @property
    def t(self) -> float:
        """The t statistic of a single component, or NaN if `test` is None."""
        test = self.test
        return math.copysign(math.sqrt(test.value), self.values[0]) if test else math.nan

    @property
    def p(self) -> float:
        """The p value of `test`, or NaN if that is None."""
        test = self.test
        return float(test.p) if test else math.nan


def compute_enclosing_interval(estimates: Sequence[EffectEstimate], index: int = 0) -> Interval:
    """Return the mean of component `index` over `estimates`, and the interval that encloses all their intervals."""
    values, lows, highs = zip(*(estimate.compute_interval(index) for estimate in estimates))
    return Interval(float(np.mean(values)), float(min(lows)), float(max(highs)))


def select_least_significant(estimates: Sequence[EffectEstimate]) -> EffectEstimate:
    """Return the estimate with the largest p, among `estimates` and their convex combination nearest to 0.

    Its p is small only if the effect holds under every specification.
    """
    values = np.array([estimate.values for estimate in estimates])
    covariances = np.array([estimate.covariance for estimate in estimates])
    # Find the weights, summing to 1, that minimize the Mahalanobis distance of the combination from 0.
    cholesky_factor = np.linalg.cholesky(covariances.mean(axis=0) + np.eye(values.shape[1]) * ZERO_TOLERANCE)
    system = np.vstack([np.linalg.solve(cholesky_factor, values.T), np.ones(len(estimates))])
    weights, _ = optimize.nnls(system, np.append(np.zeros(values.shape[1]), 1))
    weights /= weights.sum()
    combination = EffectEstimate(
        weights @ values, np.tensordot(weights, covariances, 1), min(estimate.df for estimate in estimates)
    )
    candidates = [*estimates, combination]
    return candidates[np.argmax([estimate.p for estimate in candidates])]
