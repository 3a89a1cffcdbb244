"""Probability distortion functions, and their least-squares fits to mean estimates."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import expit, logit

from dbayes.analysis.stats.inference import Interval, compute_t_critical
from dbayes.conditions.arrays import Floats
from dbayes.conditions.tasks.base import TaskName

# A mean of 0 or 1 has no logit, so it is clipped by half a step of the displayed estimate.
CLIP = 0.005
# If γ is this close to 1, the curve is nearly parallel to the diagonal and its crossover is undefined.
MIN_GAMMA_DEVIATION = 0.05
MIN_GAMMA, MAX_GAMMA = 0.05, 8


def apply_identity(p: Floats) -> Floats:
    return p


def apply_llo(p: Floats, gamma: float, intercept: float) -> Floats:
    """Apply the linear-in-log-odds function (Eq 4), with intercept = (1 − γ)·logit(p0)."""
    return expit(gamma * logit(p) + intercept)


def compute_llo_intercept(gamma: float, p0: float) -> float:
    return (1 - gamma) * float(logit(p0))


def apply_tversky_kahneman(p: Floats, gamma: float) -> Floats:
    return p**gamma / (p**gamma + (1 - p) ** gamma) ** (1 / gamma)


def apply_prelec(p: Floats, gamma: float) -> Floats:
    return np.exp(-((-np.log(p)) ** gamma))


@dataclass(frozen=True)
class CurveFit:
    """`jacobian`, shape (parameters, probabilities), holds each parameter's derivative by each mean."""

    parameters: Floats
    jacobian: Floats
    residuals: Floats


def clip_means(p: Floats, means: Floats) -> Floats:
    bound = min(CLIP, p.min() / 2, (1 - p.max()) / 2)
    return means.clip(bound, 1 - bound)


def _fit_identity(p: Floats, means: Floats) -> CurveFit:
    return CurveFit(parameters=np.empty(0), jacobian=np.empty((0, len(p))), residuals=means - p)


def fit_llo(p: Floats, means: Floats) -> CurveFit:
    """Regress the log odds of `means` on those of `p`. Both have shape (probabilities,)."""
    clipped_means = clip_means(p, means)
    solver = np.linalg.pinv(np.column_stack([logit(p), np.ones(len(p))]))
    parameters = solver @ logit(clipped_means)
    logit_derivative = 1 / (clipped_means * (1 - clipped_means))
    return CurveFit(parameters, solver * logit_derivative, means - apply_llo(p, *parameters))


def _fit_gamma(curve: Callable[[Floats, float], Floats], p: Floats, means: Floats) -> CurveFit | None:
    """Fit γ by least squares on the probability scale. Return None if it reaches a bound."""

    def compute_squared_error(gamma: float) -> float:
        return float(((means - curve(p, gamma)) ** 2).sum())

    # Tversky and Kahneman's curve decreases on both sides of γ = 1, so each side can have a local minimum.
    search_ranges = ((MIN_GAMMA, 1), (1, MAX_GAMMA))
    gamma = min(
        (minimize_scalar(compute_squared_error, bounds=bounds, options={"xatol": 1e-10}).x for bounds in search_ranges),
        key=compute_squared_error,
    )
    if not 1.02 * MIN_GAMMA < gamma < MAX_GAMMA / 1.02:
        return None
    # At the minimum, slope · residuals = 0. Differentiating that gives γ's derivative by each mean.
    step = 1e-4
    lower_curve, fitted_curve, upper_curve = curve(p, gamma - step), curve(p, gamma), curve(p, gamma + step)
    slope, curvature = (
        (upper_curve - lower_curve) / (2 * step),
        (upper_curve - 2 * fitted_curve + lower_curve) / step**2,
    )
    jacobian = slope / (slope @ slope - (means - fitted_curve) @ curvature)
    return CurveFit(np.array([gamma]), np.array([jacobian]), means - fitted_curve)


@dataclass(frozen=True)
class Curve:
    """`function` takes the true probability and then the `parameters`; `fit` takes it and the mean estimates."""

    task: ClassVar[TaskName] = "estimation"
    name: str
    function: Callable[..., Floats]
    parameters: tuple[str, ...]
    fit: Callable[[Floats, Floats], CurveFit | None]


IDENTITY = Curve("identity", apply_identity, (), _fit_identity)
LLO = Curve("llo", apply_llo, ("gamma", "intercept"), fit_llo)
TVERSKY_KAHNEMAN = Curve(
    "tversky_kahneman", apply_tversky_kahneman, ("gamma",), partial(_fit_gamma, apply_tversky_kahneman)
)
PRELEC = Curve("prelec", apply_prelec, ("gamma",), partial(_fit_gamma, apply_prelec))
CURVES = {curve.name: curve for curve in (IDENTITY, LLO, TVERSKY_KAHNEMAN, PRELEC)}


def compute_crossover(parameters: Floats, covariance: Floats, df: float) -> Interval:
    """Compute LLO's crossover p0 with Fieller's interval, which is 0 to 1 if γ does not differ significantly from 1."""
    gamma, intercept = parameters
    (gamma_variance, cross_covariance), (_, intercept_variance) = covariance
    p0 = float(expit(intercept / (1 - gamma))) if abs(1 - gamma) >= MIN_GAMMA_DEVIATION else math.nan
    # The interval holds each x = logit(p0) for which a·x² − 2b·x + c ≤ 0.
    t_squared = compute_t_critical(df) ** 2
    a = (1 - gamma) ** 2 - t_squared * gamma_variance
    b = intercept * (1 - gamma) + t_squared * cross_covariance
    c = intercept**2 - t_squared * intercept_variance
    if a > 0:
        root = math.sqrt(max(b * b - a * c, 0))
        return Interval(p0, float(expit((b - root) / a)), float(expit((b + root) / a)))
    return Interval(p0, 0.0, 1.0)
