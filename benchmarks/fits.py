"""Time the expensive fits against straightforward implementations. Usage: fits.py STUDY_DIRECTORY"""

import math
import sys
import time
from itertools import product
from pathlib import Path

import numpy as np
from scipy import integrate, optimize
from sklearn.linear_model import Ridge
from threadpoolctl import threadpool_limits

from dbayes.analysis import Samples
from dbayes.analysis.data.loading import load_study
from dbayes.analysis.fitting.fitted_trials import FittedTrials
from dbayes.analysis.fitting.models import select_models
from dbayes.analysis.options import DEFAULT_OPTIONS
from dbayes.analysis.paper.pipeline import AS_PUBLISHED_OPTIONS
from dbayes.analysis.parallel import JobRunner
from dbayes.analysis.stats import ridge
from dbayes.analysis.tasks.base import CellAnalysis
from dbayes.analysis.tasks.decision.influence import describe_influence
from dbayes.analysis.tasks.decision.models import DecisionModel, normative
from dbayes.analysis.tasks.estimation.models import EstimationModel
from dbayes.analysis.tasks.registry import DEFAULT_PIPELINE

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from helpers.reference_implementations import fit_decisions, fit_estimates


def time_call(function):
    start = time.perf_counter()
    result = function()
    return time.perf_counter() - start, result


def optimize_set_point(y, penalty, prior_power):
    squares, n = float(y @ y), len(y)
    peak = min(max(squares / n, 100), 400)

    def cdf(z):
        return math.erfc(-z / math.sqrt(2)) / 2

    def compute_integrand(variance, set_point_mm):
        sd = math.sqrt(variance)
        low, high = -set_point_mm / sd, (180 - set_point_mm) / sd
        drop = (math.exp(-low * low / 2) - math.exp(-high * high / 2)) / math.sqrt(2 * math.pi)
        score = (set_point_mm * (cdf(high) - cdf(low)) + sd * drop) / 1.8 + penalty * cdf(-high)
        return score * (variance / peak) ** (prior_power - n / 2) * math.exp(squares / 2 * (1 / peak - 1 / variance))

    def compute_loss(set_point_mm):
        return -integrate.quad(compute_integrand, 100, 400, args=(set_point_mm,))[0]

    return optimize.minimize_scalar(compute_loss, bounds=(100, 180), options={"xatol": 0.01}).x


def time_set_points(data):
    y_mm, penalty = (
        np.concatenate([getattr(trials.samples, name) for trials in data.decision.all_trials.values()])
        for name in ("y_mm", "penalty")
    )
    prior_power = 0 if data.protocol.population.uniform_in == "variance" else -0.5
    runs = [time_call(lambda: normative(Samples(y_mm, penalty, data.protocol))) for _ in range(5)]
    reference_s, reference_mm = time_call(
        lambda: [optimize_set_point(y[~np.isnan(y)], p, prior_power) for y, p in zip(y_mm, penalty)]
    )
    first_s, median_s = runs[0][0], np.median([seconds for seconds, _ in runs])
    print(
        f"{len(y_mm)} set points: {median_s * 1000:.1f} ms ({first_s * 1000:.1f} the first time), quad "
        f"{reference_s:.2f} s, {reference_s / median_s:.0f}× ({reference_s / first_s:.0f}×); they differ by "
        f"{np.abs(runs[0][1] - reference_mm).max():.4f} mm at most"
    )


def fit_ridge_with_scikit_learn(x, y, x_test, strengths):
    model = Ridge(strengths).fit(x, np.tile(y[:, None], len(strengths)))
    return model.predict(x_test), model.coef_


def fit_ridge_with_svd(x, y, x_test, strengths):
    mean, sd = x.mean(axis=0), x.std(axis=0, ddof=1)
    u, s, vt = np.linalg.svd((x - mean) / sd, full_matrices=False)
    weights = vt.T @ (s[:, None] / (s[:, None] ** 2 + strengths) * (u.T @ (y - y.mean()))[:, None]) / sd[:, None]
    return (x_test - mean) @ weights + y.mean(), weights


def cross_validate_sequentially(data, options, fit):
    rng = np.random.default_rng(0)
    for trials in data.decision.all_trials.values():
        for (n, _), mask in trials.samples.conditions.items():
            x, y = np.sort(trials.samples.y_mm[mask, :n], axis=1), trials.set_point_mm[mask]
            full_fit = ridge.compute_ridge_paths(x, y[:, None], np.ones((1, len(y)), bool), options.ridge.standardise)
            strengths, errors, total = ridge.make_strength_grid(x, full_fit, options.ridge), [], 0
            for train, test, _ in zip(*ridge.generate_folds(len(y), options.ridge, rng)):
                predicted, weights = fit(x[train], y[train], x[test], strengths)
                errors.append(((predicted - y[test, None]) ** 2).mean(axis=0))
                total += weights
            ridge.select_by_one_standard_error(np.reshape(errors, (-1, 10, len(strengths))).mean(axis=0), False)


def time_robust_fits(data):
    """Time every model of both tasks, for every participant, with cross-validation."""
    models = DEFAULT_PIPELINE.collect_models()
    decisions = list(product(select_models(models, DecisionModel).values(), data.decision.all_trials.values()))
    subsets = [subset for trials in data.estimation.all_trials.values() for subset in trials.by_sample_size.values()]
    estimates = list(product(select_models(models, EstimationModel).values(), subsets))
    actual_s, fits = time_call(
        lambda: [model.fit_trials(trials, cross_validate=True) for model, trials in decisions + estimates]
    )
    reference_s, reference_fits = time_call(
        lambda: (
            [fit_decisions(*arguments) for arguments in decisions]
            + [fit_estimates(*arguments) for arguments in estimates]
        )
    )
    differences = np.array(
        [fit.log_likelihood - reference.log_likelihood for fit, reference in zip(fits, reference_fits)]
    )
    print(
        f"{len(fits)} robust fits with their folds: {actual_s:.2f} s, scipy.optimize.minimize {reference_s:.1f} s, "
        f"{reference_s / actual_s:.0f}×; our log likelihoods are {differences.min():.4f} to {differences.max():.4f} "
        "higher"
    )


def compute_influence(data, options):
    participants = {key: FittedTrials(trials) for key, trials in data.decision.all_trials.items()}
    return list(describe_influence(CellAnalysis(data, options, {}, {"decision": participants}, JobRunner(n_jobs=1))))


def main(study_directory):
    (data,) = load_study(study_directory).cells
    with threadpool_limits(1):
        time_set_points(data)
        time_robust_fits(data)
        for options, name, fit in (
            (DEFAULT_OPTIONS, "scikit-learn", fit_ridge_with_scikit_learn),
            (AS_PUBLISHED_OPTIONS, "an SVD a fold", fit_ridge_with_svd),
        ):
            actual_s, _ = time_call(lambda o=options: compute_influence(data, o))
            reference_s, _ = time_call(lambda o=options, f=fit: cross_validate_sequentially(data, o, f))
            print(
                f"Influence, {options.name}: {actual_s:.2f} s, {name} {reference_s:.2f} s, "
                f"{reference_s / actual_s:.1f}×"
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
