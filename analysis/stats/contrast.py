"""Test a linear contrast of regression coefficients without assuming equal variances."""

import numpy as np
from scipy import special

from dbayes.analysis.stats.inference import ZERO_TOLERANCE, TestResult, compute_t_interval
from dbayes.conditions.arrays import Floats, Ints


def compute_contrast_test(design: Floats, values: Floats, weights: Floats, groups: Ints) -> TestResult | None:
    """Test `weights @ coefficients` with the HC2 standard error and Satterthwaite's degrees of freedom.

    `design` has shape (participants, columns); each level of `groups`, shape (participants,), has its own variance.
    For one mean this is the one-sample t test, and for two groups Welch's test. Return None if the design is
    rank-deficient, a participant has leverage 1, or the standard error is 0.
    """
    participant_count, column_count = design.shape
    if participant_count <= column_count or np.linalg.matrix_rank(design) < column_count:
        return None
    solver = np.linalg.pinv(design)
    residual_maker = np.eye(participant_count) - design @ solver
    if residual_maker.diagonal().min() < ZERO_TOLERANCE:
        return None
    value_weights, residual_scale = weights @ solver, np.sqrt(residual_maker.diagonal())
    residuals = residual_maker @ values / residual_scale
    estimate, standard_error = float(value_weights @ values), float(np.linalg.norm(value_weights * residuals))
    if standard_error < ZERO_TOLERANCE:
        return None
    variances = (np.bincount(groups, residuals**2) / np.bincount(groups))[groups]
    scaled_weights = value_weights / residual_scale
    quadratic_form = (residual_maker * variances) @ residual_maker * np.outer(scaled_weights, scaled_weights)
    df, t = float(quadratic_form.trace() ** 2 / (quadratic_form**2).sum()), estimate / standard_error
    _, low, high = compute_t_interval(estimate, standard_error, df)
    p = float(2 * special.stdtr(df, -abs(t)))
    return TestResult(participant_count, "t", t, df, p, estimate=estimate, low=low, high=high)
