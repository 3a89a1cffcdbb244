"""Fit every decision model by least squares, and compare them by AICc and BIC (Fig 9)."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from dbayes.analysis.data.decision_trials import DecisionTrials
from dbayes.analysis.data.samples import Samples
from dbayes.analysis.data.study import Note
from dbayes.analysis.fitting.models import select_models
from dbayes.analysis.fitting.result import FitResult, Parameter
from dbayes.analysis.labels import get_label
from dbayes.analysis.options import Options
from dbayes.analysis.stats.inference import compute_t_test
from dbayes.analysis.stats.information_criteria import (
    InformationCriteria,
    compute_evidence_ratio,
    compute_information_criteria,
)
from dbayes.analysis.stats.model_selection import compute_random_effects_selection
from dbayes.analysis.tables.group_test import GroupTest
from dbayes.analysis.tables.results import Results
from dbayes.analysis.tables.rows import Output, Record, Rows
from dbayes.analysis.tasks.base import CellAnalysis
from dbayes.analysis.tasks.decision.fitting import DecisionModel, fit_models_by_least_squares
from dbayes.analysis.tasks.decision.ideal_observer import get_ideal_observer
from dbayes.analysis.tasks.decision.models import decision_model, max_point, normative
from dbayes.conditions.arrays import Floats


@dataclass(frozen=True)
class ModelComparison:
    """`summary` is indexed by model name, and has the other columns of model_comparison.csv."""

    summary: pd.DataFrame

    def make_rows(self) -> Iterator[Rows]:
        yield Results.model_comparison.make_rows(self.summary.reset_index())


def compare_information_criteria(analysis: CellAnalysis, reports_tests: bool = False) -> Iterator[Output]:
    """Compare the models. With `reports_tests`, the report gives each test a sentence, not only a row in tests.csv."""
    data, models = analysis.data.decision, select_models(analysis.models, DecisionModel)
    scores: dict[str, list[Record]] = {}
    for participant_id, trials in data.all_trials.items():
        scores[participant_id] = []
        for name, fit in fit_models_by_least_squares(models, trials).items():
            criteria = compute_criteria(fit, trials.samples, analysis.options)
            key = {"participant": participant_id, "model": name, "held_out_rmse_mm": fit.held_out_rmse}
            aicc, bic = np.mean(criteria, axis=0)
            yield Results.decision_models.make_row(**key, aicc=aicc, bic=bic, n=len(trials.trial))
            scores[participant_id] += [key | {"subset": index} | item._asdict() for index, item in enumerate(criteria)]
    if len(data.included_trials) > 1:
        weights = [
            weight for weight in map(fit_max_point_weight, data.included_trials.values()) if not math.isnan(weight)
        ]
        subject = "the pull from the ideal observer towards Max-Point"
        yield GroupTest("pull towards Max-Point", compute_t_test(weights), subject, "zero", is_reported=reports_tests)
    included_scores = {participant_id: scores[participant_id] for participant_id in data.included_trials}
    yield from _summarize_scores(included_scores, get_ideal_observer(analysis.options).name, reports_tests)


def compute_criteria(fit: FitResult, samples: Samples, options: Options) -> list[InformationCriteria]:
    """Compute AICc and BIC for all trials or, with `options.criteria_per_condition`, for each condition."""
    if not options.criteria_per_condition:
        return [compute_information_criteria(fit.residuals, len(fit.parameters), options.criteria)]
    # A condition has one penalty, and so one constant.
    parameter_count = len({parameter.name for parameter in fit.parameters})
    return [
        compute_information_criteria(fit.residuals[mask], parameter_count, options.criteria)
        for mask in samples.conditions.values()
    ]


@decision_model(constant="offset_mm", max_point_weight=0.0)
def normative_max_point_mixture(samples: Samples, max_point_weight: float) -> Floats:
    """Nests both models (weights 0 and 1), which makes "normative" a testable null hypothesis."""
    return (1 - max_point_weight) * normative(samples) + max_point_weight * max_point(samples)


def fit_max_point_weight(trials: DecisionTrials) -> float:
    fit = normative_max_point_mixture.fit_least_squares(trials)
    return fit.intervals[Parameter("max_point_weight")].value if fit else math.nan


def _summarize_scores(scores: Mapping[str, list[Record]], ideal_model: str, reports_tests: bool) -> Iterator[Output]:
    """Summarize the participants who have every fit that anyone has, so that all models are scored on the same data."""
    models_by_id = {key: list(dict.fromkeys(row["model"] for row in rows)) for key, rows in scores.items()}
    names = max(models_by_id.values(), key=len, default=[])
    if ideal_model not in names:
        return
    records = []
    for participant_id, rows in scores.items():
        if models_by_id[participant_id] == names and all(np.isfinite(row["aicc"]) for row in rows):
            records += rows
        else:
            yield Note(participant_id, "decision models", "Not in the comparison of models, for want of some fits.")
    if not records:
        return
    table = pd.DataFrame(records)
    aicc = table.pivot_table("aicc", "participant", "model", sort=False)
    aicc_by_subset = table.pivot_table("aicc", "subset", "model", sort=False)
    by_model = table.groupby("model", sort=False)
    summary = by_model[["aicc", "bic", "held_out_rmse_mm"]].mean().assign(n=len(aicc))
    summary["evidence_ratio"] = [
        np.mean(list(map(compute_evidence_ratio, aicc_by_subset[name], aicc_by_subset[ideal_model]))) for name in names
    ]
    summary["best_for"] = aicc.idxmin(axis=1).value_counts().reindex(names, fill_value=0)
    if max_point.name in names:
        differences = aicc.drop(columns=max_point.name).sub(aicc[max_point.name], axis=0)
        summary["beaten_by_max_point"] = (differences > 0).sum()
        for name, values in differences.items() if len(aicc) > 1 else ():
            yield GroupTest(
                f"AICc of {name} minus max_point",
                compute_t_test(values),
                f"the AICc of {get_label(name)}",
                "that of Max-Point",
                number_format=".1f",
                is_reported=reports_tests,
            )
    if len(aicc) > 1:
        bic = table.pivot_table("bic", "participant", "model", aggfunc="sum", sort=False)
        summary = summary.assign(**compute_random_effects_selection(-bic.to_numpy() / 2)._asdict())
    yield ModelComparison(summary)
