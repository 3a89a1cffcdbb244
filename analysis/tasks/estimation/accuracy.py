"""Accuracy (Fig 5A, S3, S4, S1 Table): which distortion curve describes the mean estimates?"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from dbayes.analysis.data.requirements import MIN_LEVEL_COUNT
from dbayes.analysis.data.study import Note
from dbayes.analysis.labels import get_label
from dbayes.analysis.stats.inference import Interval, TestResult, compute_hotelling_test, compute_t_interval
from dbayes.analysis.stats.information_criteria import (
    InformationCriteriaOptions,
    compute_evidence_ratio,
    compute_information_criteria,
)
from dbayes.analysis.tables.group_test import GroupTest
from dbayes.analysis.tables.results import Results
from dbayes.analysis.tables.rows import Output, Record, Rows, make_level_columns
from dbayes.analysis.tasks.base import CellAnalysis
from dbayes.analysis.tasks.estimation.cell_means import MeanEstimates, compute_cell_means, is_flat
from dbayes.analysis.tasks.estimation.distortion import CURVES, LLO, CurveFit, clip_means, compute_crossover, fit_llo
from dbayes.conditions.arrays import Floats
from dbayes.conditions.stimuli.intervals import compute_true_probability


class Series(NamedTuple):
    """The mean estimates that one curve is fitted to. `participant_id` is None for the group."""

    participant_id: str | None
    n_points: int
    configuration: str

    @property
    def label(self) -> str:
        return f"{self.n_points}-dot {get_label(self.configuration)}"

    @property
    def key_columns(self) -> Record:
        return make_level_columns(self.participant_id) | {
            "n_points": self.n_points,
            "configuration": self.configuration,
        }


@dataclass(frozen=True)
class DistortionFit:
    """One curve's fit. Only the LLO curve has `p` (against the diagonal), a `note`, and "p0" among its `parameters`."""

    series: Series
    model: str
    parameters: dict[str, Interval]
    aicc: float
    evidence_ratio: float
    n: int
    p: float = math.nan
    note: str | None = None

    def make_rows(self) -> Iterator[Rows]:
        record = {"model": self.model, "aicc": self.aicc, "evidence_ratio": self.evidence_ratio}
        for name, interval in self.parameters.items():
            record |= interval.to_columns(name)
        yield Results.distortion.make_row(**self.series.key_columns, **record, p=self.p, n=self.n, note=self.note)


def describe_accuracy(analysis: CellAnalysis) -> Iterator[Output]:
    protocol, all_trials = analysis.data.protocol, analysis.data.estimation.all_trials
    task, options = protocol.estimation, analysis.options.criteria
    all_means = compute_cell_means(all_trials)
    rows_by_series = dict(iter(all_means.groupby(["participant", "n_points", "configuration"])))
    for n_points, configuration in product(task.n_points, task.configurations):
        complete_means = []
        for participant_id in all_trials:
            series = Series(participant_id, n_points, configuration)
            rows = rows_by_series.get(series, all_means.head(0))
            means = MeanEstimates(rows.estimate.to_numpy(), np.diag(rows["sem"] ** 2), df=rows.n.to_numpy() - 1.0)
            probabilities = rows.probability.to_numpy()
            yield from _tabulate_means(series, probabilities, means, rows.n.tolist())
            yield from _fit_curves(series, probabilities, means, int(rows.n.sum()), options)
            is_incomplete = len(rows) < len(task.probabilities)
            if not is_incomplete and not is_flat(means.values):
                complete_means.append(means.values)
            elif len(all_trials) > 1:
                reason = "some probabilities were not judged" if is_incomplete else "their estimates do not vary"
                yield Note(participant_id, "accuracy", f"Not in the group's {series.label} means: {reason}.")
        if len(complete_means) > 1:
            series = Series(None, n_points, configuration)
            means = MeanEstimates.from_participant_means(np.array(complete_means))
            probabilities = np.sort(
                [compute_true_probability(protocol.population, configuration, p) for p in task.probabilities]
            )
            yield from _tabulate_means(series, probabilities, means, [len(complete_means)] * len(probabilities))
            yield from _fit_curves(series, probabilities, means, len(complete_means), options)


def get_summary_llo_fits(analysis: CellAnalysis) -> list[DistortionFit]:
    """Return the group's LLO fits or, if only one participant has any, theirs."""
    fits = [fit for fit in analysis.get_outputs(describe_accuracy, DistortionFit) if fit.model == LLO.name]
    has_group = len({fit.series.participant_id for fit in fits} - {None}) > 1
    return [fit for fit in fits if fit.series.participant_id is None or not has_group]


def compute_distortion_test(llo_fit: CurveFit, means: MeanEstimates) -> TestResult | None:
    """Test γ = 1 and intercept = 0 jointly."""
    covariance, df = means.propagate_covariance(llo_fit.jacobian, llo_fit.residuals)
    return compute_hotelling_test(llo_fit.parameters - (1, 0), covariance, n=int(df.min()) + 1)


def is_p0_identified(p0: Interval) -> bool:
    return not math.isnan(p0.value) and p0.high - p0.low < 1


def mask_unidentified_p0(distortion: pd.DataFrame) -> pd.DataFrame:
    """Blank each p0 whose interval spans all of 0 to 1."""
    return distortion.assign(p0=distortion.p0.mask(distortion.p0_high - distortion.p0_low == 1))


def _tabulate_means(series: Series, probabilities: Floats, means: MeanEstimates, counts: list[int]) -> Iterator[Rows]:
    for probability, estimate, variance, count in zip(probabilities, means.values, np.diag(means.covariance), counts):
        yield Results.estimates.make_row(
            **series.key_columns, probability=probability, estimate=estimate, sem=math.sqrt(variance), n=count
        )


def _fit_curves(
    series: Series, probabilities: Floats, means: MeanEstimates, n: int, options: InformationCriteriaOptions
) -> Iterator[Output]:
    participant_id = series.participant_id
    if len(probabilities) < MIN_LEVEL_COUNT:
        reason = f"{len(probabilities)} probabilities were judged, and a fit needs {MIN_LEVEL_COUNT}"
        yield Note(participant_id, "accuracy", f"No {series.label} fit: {reason}.")
        return
    if is_flat(means.values):
        yield Note(participant_id, "accuracy", f"No {series.label} fit: the estimates do not vary.")
        return
    identity_aicc = compute_information_criteria(means.values - probabilities, 0, options).aicc
    for curve in CURVES.values():
        curve_fit = curve.fit(probabilities, means.values)
        if curve_fit is None:
            note = f"No {series.label} {get_label(curve.name)} fit: no γ from 0.05 to 8 is best."
            yield Note(participant_id, "accuracy", note)
            continue
        aicc = compute_information_criteria(curve_fit.residuals, len(curve_fit.parameters), options).aicc
        covariance, df = means.propagate_covariance(curve_fit.jacobian, curve_fit.residuals)
        intervals = map(Interval, *compute_t_interval(curve_fit.parameters, np.sqrt(np.diag(covariance).clip(0)), df))
        evidence_ratio = compute_evidence_ratio(aicc, identity_aicc)
        fit = DistortionFit(series, curve.name, dict(zip(curve.parameters, intervals)), aicc, evidence_ratio, n)
        yield _add_llo_details(fit, curve_fit, probabilities, means) if curve is LLO else fit
    if participant_id is None:
        test = compute_distortion_test(fit_llo(probabilities, means.values), means)
        condition: Record = {"n_points": series.n_points, "configuration": series.configuration}
        yield GroupTest("distortion", test, "the LLO curve", "the diagonal", **condition)


def _add_llo_details(
    fit: DistortionFit, curve_fit: CurveFit, probabilities: Floats, means: MeanEstimates
) -> DistortionFit:
    covariance, df = means.propagate_covariance(curve_fit.jacobian, curve_fit.residuals)
    p0, test = compute_crossover(curve_fit.parameters, covariance, df.min()), compute_distortion_test(curve_fit, means)
    notes = [] if is_p0_identified(p0) else ["p0 is not identified, as γ may be 1; use the intercept"]
    if clipped_count := np.count_nonzero(clip_means(probabilities, means.values) != means.values):
        notes.append(f"{clipped_count} mean(s) at 0 or 1 clipped")
    return replace(fit, parameters=fit.parameters | {"p0": p0}, p=test.p if test else math.nan, note="; ".join(notes))
