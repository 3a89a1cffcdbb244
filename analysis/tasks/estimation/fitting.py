"""Fit estimation models to one participant's trials, once per sample size."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from dbayes.analysis.data.estimation_trials import EstimationTrials
from dbayes.analysis.fitting.maximum_likelihood import fit_maximum_likelihood
from dbayes.analysis.fitting.models import Model
from dbayes.analysis.fitting.result import FitResult
from dbayes.analysis.stats.noise import PercentNoise

FOLD_COUNT = 5


@dataclass(frozen=True, eq=False)
class EstimationModel(Model):
    """`predict` takes `IntervalSamples`, and returns estimates from 0 to 1."""

    task = "estimation"

    def fit_trials(self, trials: EstimationTrials, cross_validate: bool = False) -> FitResult | None:
        fit = fit_estimation_models({self.name: self}, trials, cross_validate).get(self.name)
        return fit if fit and len(fit.trial_indices) == len(trials.trial) else None


def fit_estimation_models(
    models: Mapping[str, EstimationModel], trials: EstimationTrials, cross_validate: bool = True
) -> dict[str, FitResult]:
    """Fit every model to the same trials: a sample size with too few trials for one model is omitted from all."""
    fits_by_size = {
        name: {n: fit for n in trials.by_sample_size if (fit := _fit_sample_size(model, trials, n, cross_validate))}
        for name, model in models.items()
    }
    sample_sizes = [n for n in trials.by_sample_size if all(n in fits for fits in fits_by_size.values() if fits)]
    return {
        name: FitResult.from_disjoint_fits([fits[n] for n in sample_sizes])
        for name, fits in fits_by_size.items()
        if fits and sample_sizes
    }


def _fit_sample_size(
    model: EstimationModel, all_trials: EstimationTrials, n_points: int, cross_validate: bool
) -> FitResult | None:
    trials = all_trials.by_sample_size[n_points]
    # With five repetitions of each interval, each fold holds one of them.
    folds = np.lexsort((trials.trial, trials.probability, trials.configuration)).argsort() % FOLD_COUNT
    noise = PercentNoise(trials.estimate)
    fit = fit_maximum_likelihood(model, trials.samples, {}, noise, folds if cross_validate else None)
    if fit is None:
        return None
    intervals = {parameter._replace(n_points=n_points): interval for parameter, interval in fit.intervals.items()}
    trial_indices = np.flatnonzero(all_trials.n_points == n_points)
    return replace(fit, parameters=list(intervals), intervals=intervals, trial_indices=trial_indices)
