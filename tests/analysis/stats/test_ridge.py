"""Ridge regression against scikit-learn."""

import numpy as np
import pytest

from dbayes.analysis.paper.pipeline import AS_PUBLISHED_OPTIONS
from dbayes.analysis.stats import ridge
from dbayes.analysis.stats.ridge import RidgeOptions


def simulate_sorted_dots(trial_count, n_points):
    rng = np.random.default_rng(trial_count * n_points)
    x = np.sort(rng.normal(0, 15, (trial_count, n_points)), axis=1)
    return x, 170 - x[:, -1] + rng.normal(0, 8, trial_count)


@pytest.mark.parametrize("standardise", [False, True])
@pytest.mark.parametrize(("trial_count", "n_points"), [(50, 5), (50, 30), (43, 12), (40, 100)])
def test_ridge_weights_match_scikit_learn(trial_count, n_points, standardise):
    from sklearn.linear_model import Ridge

    x, y = simulate_sorted_dots(trial_count, n_points)
    train = np.arange(trial_count) % 3 > 0
    scale = x[train].std(axis=0, ddof=1) if standardise else 1
    paths = ridge.compute_ridge_paths(x, y[:, None], train[None], standardise)
    for strength in (0.01, 3, 1e4):
        reference = Ridge(strength).fit(x[train] / scale, y[train])
        assert paths.compute_weights(strength)[0, :, 0] == pytest.approx(reference.coef_ / scale, abs=1e-6)
        residuals = paths.compute_residuals(x[None, ~train], y[None, ~train], np.array([strength]))
        assert residuals[0, :, 0] == pytest.approx(y[~train] - reference.predict(x[~train] / scale), abs=1e-5)


@pytest.mark.parametrize(("trial_count", "n_points"), [(50, 30), (43, 5)])
@pytest.mark.slow
def test_one_standard_error_rule_matches_scikit_learn(trial_count, n_points):
    from sklearn.linear_model import Ridge
    from sklearn.model_selection import GridSearchCV

    (x, y), options = simulate_sorted_dots(trial_count, n_points), RidgeOptions(resamples=1)
    train, test, is_real = ridge.generate_folds(trial_count, options, np.random.default_rng(1))
    folds = [
        (np.flatnonzero(train_mask), test_indices[mask]) for train_mask, test_indices, mask in zip(train, test, is_real)
    ]
    assert sorted(np.concatenate([test_indices for _, test_indices in folds])) == list(range(trial_count))
    grid = ridge.make_strength_grid(x, None, options)
    search = GridSearchCV(Ridge(), {"alpha": grid}, scoring="neg_mean_squared_error", cv=folds).fit(x, y)
    error, sd = -search.cv_results_["mean_test_score"], search.cv_results_["std_test_score"]
    expected = grid[error <= error.min() + sd[error.argmin()] / 3].max()
    weights, strength = ridge.fit_cross_validated_ridge(x, y[:, None], options, np.random.default_rng(1))
    assert strength == expected and weights[:, 0] == pytest.approx(Ridge(expected).fit(x, y).coef_)


def test_bootstrap_training_and_test_sets_are_disjoint():
    train, test, _ = ridge.generate_folds(50, AS_PUBLISHED_OPTIONS.ridge, np.random.default_rng(0))
    assert test.shape == (5000, 5) and not np.take_along_axis(train, test, axis=1).any()
    assert train.sum(axis=1).mean() == pytest.approx(50 * (1 - 0.98**45) * 0.98**5, abs=0.3)
