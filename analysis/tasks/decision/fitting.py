"""Fit decision models to one participant's set points: robustly and with slow drift, or by least squares."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from dbayes.analysis.data.decision_trials import DecisionTrials
from dbayes.analysis.data.requirements import count_drift_regressors
from dbayes.analysis.data.samples import Samples
from dbayes.analysis.fitting.least_squares import fit_least_squares
from dbayes.analysis.fitting.maximum_likelihood import fit_maximum_likelihood
from dbayes.analysis.fitting.models import Model
from dbayes.analysis.fitting.result import NOISE, FitResult, Parameter
from dbayes.analysis.stats.inference import Interval, compute_sd_interval, compute_t_critical
from dbayes.analysis.stats.noise import ContinuousNoise
from dbayes.conditions.arrays import Floats
from dbayes.conditions.design.protocol import Protocol

FOLD_COUNT = 10


@dataclass(frozen=True, eq=False)
class DecisionModel(Model):
    """`predict` takes `Samples` and returns set points in mm. If `constant` is named, one per penalty is added."""

    task = "decision"
    constant: str | None = None

    def list_parameters(self, protocol: Protocol) -> list[Parameter]:
        constants = (
            [Parameter(self.constant, penalty) for penalty in protocol.decision.penalties] if self.constant else []
        )
        return [*super().list_parameters(protocol), *constants]

    def fit_trials(self, trials: DecisionTrials, cross_validate: bool = False) -> FitResult | None:
        indicators, drift_basis = (
            self.make_penalty_indicators(trials.samples),
            make_cosine_drift_basis(len(trials.trial)),
        )
        if any(indicator.sum() < 2 for indicator in indicators.values()):
            return None
        drift_regressors = {Parameter(f"drift {index}"): column for index, column in enumerate(drift_basis.T, 1)}
        noise = ContinuousNoise(trials.set_point_mm, response_range=trials.samples.protocol.decision.boundary_mm)
        folds = np.arange(len(trials.trial)) % FOLD_COUNT if cross_validate else None
        fit = fit_maximum_likelihood(self, trials.samples, indicators | drift_regressors, noise, folds)
        if fit is None:
            return None
        drift_count = len(drift_regressors)
        intervals = {
            Parameter(name): Interval(
                *np.clip(fit.intervals[Parameter(name)], *self.bounds.get(name, (-np.inf, np.inf)))
            )
            for name in self.initial_values
        }
        intervals |= {constant: _compute_constant_interval(fit, constant, drift_count) for constant in indicators}
        drift_mm = drift_basis @ fit.estimates[len(intervals) :]
        return replace(fit, intervals=intervals | {NOISE: _compute_noise_interval(fit)}, drift=drift_mm)

    def fit_least_squares(self, trials: DecisionTrials) -> FitResult | None:
        return fit_least_squares(
            self, trials.samples, self.make_penalty_indicators(trials.samples), trials.set_point_mm
        )

    def make_penalty_indicators(self, samples: Samples) -> dict[Parameter, Floats]:
        """Map the constant of each penalty in `samples` to a 0/1 column, shape (trials,), that marks its trials."""
        if self.constant is None:
            return {}
        penalties = dict.fromkeys(condition.penalty for condition in samples.conditions)
        return {Parameter(self.constant, penalty): (samples.penalty == penalty).astype(float) for penalty in penalties}


def fit_decision_models(models: Mapping[str, DecisionModel], trials: DecisionTrials) -> dict[str, FitResult]:
    if trials.is_constant:
        return {}
    return {name: fit for name, model in models.items() if (fit := model.fit_trials(trials, cross_validate=True))}


def fit_models_by_least_squares(models: Mapping[str, DecisionModel], trials: DecisionTrials) -> dict[str, FitResult]:
    if trials.is_constant:
        return {}
    return {name: fit for name, model in models.items() if (fit := model.fit_least_squares(trials))}


def make_cosine_drift_basis(trial_count: int) -> Floats:
    """Make cosines of half a cycle, one cycle and so on, shape (trials, regressors), each with mean 0 and SD 1."""
    time = (np.arange(trial_count) + 0.5) / trial_count
    return math.sqrt(2) * np.cos(np.pi * np.outer(time, np.arange(1, count_drift_regressors(trial_count) + 1)))


def _compute_constant_interval(fit: FitResult, constant: Parameter, drift_count: int) -> Interval:
    """Widen a constant's interval for drift, whose mean over the session is confounded with the constant.

    That mean is the zero-frequency term of the drift, so its variance is estimated from the squared coefficients of
    the other terms, with the largest weights on the lowest frequencies.
    """
    if not drift_count:
        return fit.intervals[constant]
    index, variances = fit.parameters.index(constant), np.diag(fit.covariance)
    weights = 1 / np.sqrt(np.arange(1, drift_count + 1))
    weights /= weights.sum()
    drift_margin_mm = compute_t_critical(1 / (weights @ weights)) * math.sqrt(
        weights @ fit.estimates[-drift_count:] ** 2
    )
    # The drift coefficients already include part of the trial noise.
    noise_margin_mm = compute_t_critical(fit.df) * math.sqrt(max(variances[index] - variances[-drift_count:].mean(), 0))
    margin_mm = math.hypot(drift_margin_mm, noise_margin_mm)  # Banerjee's combination of two intervals
    value = float(fit.estimates[index])
    return Interval(value, value - margin_mm, value + margin_mm)


def _compute_noise_interval(fit: FitResult) -> Interval:
    """Estimate the residual SD in mm, given the model and the drift and without the lapses."""
    residuals_mm = fit.residuals[~fit.is_lapse]
    df = max(len(residuals_mm) - len(fit.parameters), 1)
    # Heavy tails reduce the effective degrees of freedom of a variance. A Gaussian's kurtosis is 3.
    kurtosis = np.mean(residuals_mm**4) / max(np.mean(residuals_mm**2) ** 2, 1e-30)
    return compute_sd_interval(float(residuals_mm @ residuals_mm) / df, df * 2 / (max(kurtosis, 3) - 1))
