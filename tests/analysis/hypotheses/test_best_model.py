"""The verdict and sentence when no model is significantly best."""

from types import SimpleNamespace

import numpy as np

from dbayes.analysis.hypotheses.best_model import BestModelHypothesis
from helpers.arrays import wrap_fits


def evaluate_best_model(log_likelihoods_by_participant):
    fits = {
        str(index): {
            name: SimpleNamespace(held_out_log_likelihood=values, responses=values, intervals={})
            for name, values in log_likelihoods.items()
        }
        for index, log_likelihoods in enumerate(log_likelihoods_by_participant)
    }
    hypothesis = BestModelHypothesis("best", "decision", format_parameters=lambda intervals: "")
    (result,) = hypothesis.evaluate_measurements(wrap_fits("decision", fits))
    return result


def test_reported_margin_is_between_tied_models():
    rng = np.random.default_rng(0)
    scores = [{"a": np.zeros(1), "b": rng.normal(-1, 0.01, 1), "c": np.array([score])} for score in (-12.0, 8.0) * 4]
    assert "a and c are too close to call: a leads c by 2.0" in evaluate_best_model(scores).sentence


def test_group_split_between_two_models_is_unclear():
    rng = np.random.default_rng(0)
    result = evaluate_best_model(
        {"a": rng.normal(margin, 1, 200), "b": rng.normal(0, 1, 200), "c": np.full(200, -2.0)}
        for margin in (0.5, -0.4) * 8
    )
    assert result.verdict == "unclear" and "a and b are too close to call" in result.sentence
