"""Fit one model to one participant's trials by least squares."""

from collections.abc import Mapping

import numpy as np
from scipy import optimize

from dbayes.analysis.data.samples import Dots
from dbayes.analysis.fitting.models import Model
from dbayes.analysis.fitting.result import NOISE, FitResult, Parameter
from dbayes.analysis.stats import MIN_RESIDUAL_DF
from dbayes.analysis.stats.inference import Interval, compute_sd_interval, compute_t_interval
from dbayes.conditions.arrays import Floats


def fit_least_squares(
    model: Model, samples: Dots, indicators: Mapping[Parameter, Floats], responses: Floats
) -> FitResult | None:
    """Fit the model's prediction plus one constant per indicator to `responses`, shape (trials,).

    `indicators` are 0/1 columns that mark disjoint sets of trials. Return None if there are too few trials, the initial
    prediction is not finite, the optimizer fails, or the Jacobian is rank-deficient.
    """
    design = np.column_stack([np.empty((len(samples), 0)), *indicators.values()])
    parameters, trial_counts = [*indicators, *map(Parameter, model.initial_values)], design.sum(axis=0)
    if len(samples) < len(parameters) + MIN_RESIDUAL_DF or (trial_counts < 2).any():
        return None

    def predict_responses(values: Floats) -> Floats:
        return model.predict_at(samples, values)

    def compute_constants(values: Floats) -> Floats:
        """Profile out the constants: each is the mean residual of its trials."""
        return (responses - predict_responses(values)) @ design / trial_counts

    def compute_residuals(values: Floats) -> Floats:
        return responses - predict_responses(values) - design @ compute_constants(values)

    values, jacobian = np.array(list(model.initial_values.values()), dtype=float), design
    if not np.isfinite(predict_responses(values)).all():
        return None
    if model.initial_values:
        method = "dogbox" if model.bounds else "lm"
        solution = optimize.least_squares(compute_residuals, values, "3-point", model.bounds_array, method)
        values = solution.x
        jacobian = np.column_stack([design, optimize.approx_fprime(values, predict_responses, epsilon=1e-5)])
        if not solution.success or not _has_full_rank(jacobian):
            return None
    estimates, residuals = np.append(compute_constants(values), values), compute_residuals(values)
    df, solver = len(samples) - len(parameters), np.linalg.pinv(jacobian)
    leverage = (jacobian * solver.T).sum(axis=1)
    # HC2, because the noise differs between conditions.
    contributions = solver * residuals / np.sqrt(1 - leverage)
    covariance = contributions @ contributions.T
    intervals = map(Interval, *compute_t_interval(estimates, np.sqrt(np.diag(covariance)), df))
    return FitResult(
        model=model.name,
        parameters=parameters,
        estimates=estimates,
        covariance=covariance,
        df=df,
        intervals=dict(zip(parameters, intervals))
        | {NOISE: compute_sd_interval(float(residuals @ residuals) / df, df)},
        trial_indices=np.arange(len(samples)),
        responses=responses,
        predictions=responses - residuals,
        lapse_probability=np.zeros(len(samples)),
        # Leave-one-out; exact if the model is linear in its parameters.
        held_out_rmse=float(np.sqrt(np.mean((residuals / (1 - leverage)) ** 2))),
    )


def _has_full_rank(jacobian: Floats) -> bool:
    gram = jacobian.T @ jacobian
    return bool(np.linalg.det(gram) > 1e-10 * gram.diagonal().prod())
