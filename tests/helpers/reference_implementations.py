"""Reference implementations of the robust fits: SciPy's special functions, and a general optimizer per fold."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import optimize, special

LAPSE_RATE = 0.005


class ReferenceFit(NamedTuple):
    log_likelihood: float
    predictions: np.ndarray
    held_out_log_likelihood: float


def compute_set_point_log_likelihood(response, predicted, scale):
    density = special.gamma(2.5) / np.sqrt(4 * np.pi) * (1 + ((response - predicted) / scale) ** 2 / 4) ** -2.5 / scale
    return np.log((1 - LAPSE_RATE) * density + LAPSE_RATE / 180)


def compute_percent_log_likelihood(response, predicted, scale):
    percent = np.round(100 * response)
    lower_cdf = np.where(percent == 0, 0, special.stdtr(4, ((percent - 0.5) / 100 - predicted) / scale))
    upper_cdf = np.where(percent == 100, 1, special.stdtr(4, ((percent + 0.5) / 100 - predicted) / scale))
    return np.log((1 - LAPSE_RATE) * (upper_cdf - lower_cdf) + LAPSE_RATE / 101)


def fit_decisions(model, trials):
    indices = np.arange(len(trials.trial))
    regressors = [np.cos(np.pi * frequency * (indices + 0.5) / len(indices)) for frequency in (1, 2, 3, 4)]
    if model.constant:
        regressors += [trials.samples.penalty == penalty for penalty in set(trials.samples.penalty)]
    design, folds = np.column_stack(regressors), indices % 10
    return _fit_model(model, trials.samples, design, trials.set_point_mm, compute_set_point_log_likelihood, folds)


def fit_estimates(model, trials):
    """Fit the trials of one sample size, with one fold per repetition."""
    folds = pd.Series(trials.trial).groupby([trials.configuration, trials.probability]).cumcount().to_numpy()
    design = np.empty((len(folds), 0))
    return _fit_model(model, trials.samples, design, trials.estimate, compute_percent_log_likelihood, folds)


def _fit_model(model, samples, design, responses, compute_log_likelihood, folds):
    """Fit all trials, and then each fold from that solution, as dbayes does."""
    parameter_count = len(model.initial_values)
    weights = np.linalg.lstsq(design, responses - model(samples, **model.initial_values))[0]
    bounds = [model.bounds.get(name, (None, None)) for name in model.initial_values]
    bounds += [(None, None)] * (len(weights) + 1)

    def predict_responses(values):
        return model.predict_at(samples, values[:parameter_count]) + design @ values[parameter_count:-1]

    def compute_terms(values):
        return compute_log_likelihood(responses, predict_responses(values), np.exp(values[-1]))

    def maximize_likelihood(initial_values, mask):
        return optimize.minimize(lambda x: -compute_terms(x)[mask].sum(), initial_values, bounds=bounds, tol=1e-11).x

    values = maximize_likelihood([*model.initial_values.values(), *weights, np.log(responses.std() / 2)], folds >= 0)
    held_out = sum(
        compute_terms(maximize_likelihood(values, folds != fold))[folds == fold].sum() for fold in set(folds)
    )
    return ReferenceFit(compute_terms(values).sum(), predict_responses(values), held_out)
