"""Fit one model to one participant's trials by robust maximum likelihood, with optional cross-validation."""

from collections.abc import Mapping

import numpy as np

from dbayes.analysis.data.samples import Dots
from dbayes.analysis.fitting.models import Model
from dbayes.analysis.fitting.result import FitResult, Parameter
from dbayes.analysis.stats import MIN_RESIDUAL_DF
from dbayes.analysis.stats.inference import Interval, compute_t_interval
from dbayes.analysis.stats.noise import Noise
from dbayes.analysis.stats.robust import Bounds, Predict, Prediction, maximize_likelihood
from dbayes.conditions.arrays import Floats, Ints

_FINITE_DIFFERENCE_STEP = 1e-6


def fit_maximum_likelihood(
    model: Model, samples: Dots, regressors: Mapping[Parameter, Floats], noise: Noise, folds: Ints | None
) -> FitResult | None:
    """Fit the model's prediction plus a weighted sum of `regressors`, each of shape (trials,), to `noise.responses`.

    `folds` gives each trial's cross-validation fold; None skips cross-validation. Return None if there are too few
    trials or the initial prediction is not finite. The intervals assume independent trials.
    """
    initial_values = np.array(list(model.initial_values.values()), dtype=float)
    initial_predictions = model.predict_at(samples, initial_values)
    parameters, trial_count = [*map(Parameter, model.initial_values), *regressors], len(samples)
    if trial_count < len(parameters) + MIN_RESIDUAL_DF or not np.isfinite(initial_predictions).all():
        return None
    design = np.column_stack([np.empty((trial_count, 0)), *regressors.values()])
    predict = _make_predictor(model, samples, design, initial_predictions)
    initial_weights, *_ = np.linalg.lstsq(design, noise.responses - initial_predictions)
    lower_bound, upper_bound = model.bounds_array
    unbounded = np.full(len(regressors), np.inf)
    bounds = Bounds(np.append(lower_bound, -unbounded), np.append(upper_bound, unbounded))
    all_trials = np.ones((1, trial_count), dtype=bool)
    fit = maximize_likelihood(predict, np.array([[*initial_values, *initial_weights]]), noise, all_trials, bounds)

    held_out_log_likelihood = np.empty(0)
    if folds is not None:
        is_held_out = np.unique(folds)[:, None] == folds
        # Each fold starts from the fit to all trials.
        fold_values, fold_scales = (array.repeat(len(is_held_out), axis=0) for array in (fit.parameters, fit.scale))
        fold_fits = maximize_likelihood(predict, fold_values, noise, ~is_held_out, bounds, fold_scales)
        held_out_log_likelihood = fold_fits.terms.log_likelihood.sum(axis=0, where=is_held_out)
    estimates, covariance, df = fit.parameters[0], fit.compute_covariance()[0], trial_count - len(parameters)
    intervals = map(Interval, *compute_t_interval(estimates, np.sqrt(np.diag(covariance)), df))
    return FitResult(
        model=model.name,
        parameters=parameters,
        estimates=estimates,
        covariance=covariance,
        df=df,
        intervals=dict(zip(parameters, intervals)),
        trial_indices=np.arange(trial_count),
        responses=noise.responses,
        predictions=fit.prediction.values[0],
        lapse_probability=fit.terms.lapse_probability[0],
        log_likelihood=fit.log_likelihood.item(),
        held_out_log_likelihood=held_out_log_likelihood,
    )


def _make_predictor(model: Model, samples: Dots, design: Floats, initial_predictions: Floats) -> Predict:
    parameter_count = len(model.initial_values)

    def predict_batch(model_values: Floats) -> Floats:
        return np.array([model.predict_at(samples, values) for values in model_values])

    def predict_with_jacobian(parameters: Floats) -> Prediction:
        model_values, weights = parameters[:, :parameter_count], parameters[:, parameter_count:]
        predictions = predict_batch(model_values) if parameter_count else initial_predictions
        jacobian = np.empty((len(parameters), len(samples), parameters.shape[1]))
        jacobian[..., parameter_count:] = design
        for index, perturbation in enumerate(_FINITE_DIFFERENCE_STEP * np.eye(parameter_count)):
            jacobian[..., index] = (predict_batch(model_values + perturbation) - predictions) / _FINITE_DIFFERENCE_STEP
        return Prediction(predictions + weights @ design.T, jacobian)

    return predict_with_jacobian
