"""Additivity (Eq 5, Fig 5B, S5, S2 Table): do the estimates of two half intervals sum to that of the whole?"""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from dbayes.analysis.data.estimation_trials import EstimationTrials
from dbayes.analysis.data.requirements import MIN_LEVEL_COUNT
from dbayes.analysis.data.study import Note
from dbayes.analysis.stats.inference import Interval, compute_t_interval, compute_t_test
from dbayes.analysis.stats.information_criteria import (
    InformationCriteriaOptions,
    compute_evidence_ratio,
    compute_information_criteria,
)
from dbayes.analysis.tables.group_test import GroupTest
from dbayes.analysis.tables.results import Results
from dbayes.analysis.tables.rows import Output, Rows, make_level_columns
from dbayes.analysis.tasks.base import CellAnalysis
from dbayes.analysis.tasks.estimation.cell_means import MeanEstimates, compute_cell_means, is_flat
from dbayes.conditions.stimuli.intervals import INTERVAL_BOUNDS
from dbayes.conditions.tasks.estimation import EstimationSettings


@dataclass(frozen=True)
class AdditivityFit:
    """The mean excess `b`, and the AICc of the models that hold it at, above and below 0. None stands for the group."""

    participant_id: str | None
    n_points: int
    b: Interval
    aicc: dict[str, float]
    n: int

    def make_rows(self) -> Iterator[Rows]:
        directional_model = "super_additive" if self.b.value > 0 else "sub_additive"
        evidence_ratio = compute_evidence_ratio(self.aicc[directional_model], self.aicc["additive"])
        yield Results.additivity.make_row(
            **make_level_columns(self.participant_id),
            n_points=self.n_points,
            **self.b.to_columns("b"),
            **{f"aicc_{model}": aicc for model, aicc in self.aicc.items()},
            evidence_ratio=evidence_ratio,
            best_model=None if math.isnan(evidence_ratio) else min(self.aicc, key=lambda model: self.aicc[model]),
            n=self.n,
        )


def make_additivity_table(cell_means: pd.DataFrame) -> pd.DataFrame:
    """Make one row per participant, sample size and width at which S, SU and SL were all judged."""
    wide = cell_means.pivot(index=["participant", "n_points", "whole"], columns="configuration")
    mean, sem, count = (wide[name].reindex(columns=list(INTERVAL_BOUNDS)) for name in ("estimate", "sem", "n"))
    table = mean.assign(
        halves=mean.SU + mean.SL,
        excess=mean.SU + mean.SL - mean.S,
        S_sem=sem.S,
        halves_sem=np.hypot(sem.SU, sem.SL),
        trials=count.sum(axis=1),
    )
    return table.dropna(subset="excess").reset_index()


def describe_additivity(analysis: CellAnalysis) -> Iterator[Output]:
    data = analysis.data
    return fit_additivity(data.estimation.all_trials, data.protocol.estimation, analysis.options.criteria)


def fit_additivity(
    all_trials: Mapping[str, EstimationTrials], task: EstimationSettings, options: InformationCriteriaOptions
) -> Iterator[Output]:
    if len(task.configurations) < len(INTERVAL_BOUNDS):
        yield Note(None, "additivity", "Skipped: it needs all of S, SU and SL, and the protocol lacks one.")
        return
    table = make_additivity_table(compute_cell_means(all_trials))
    rows_by_series = dict(iter(table.groupby(["participant", "n_points"])))
    for n_points in task.n_points:
        complete_excesses = []
        for participant_id in all_trials:
            rows = rows_by_series.get((participant_id, n_points), table.head(0))
            is_constant = is_flat(rows[list(INTERVAL_BOUNDS)].to_numpy().T)
            if len(rows) == len(task.probabilities) and not is_constant:
                complete_excesses.append(rows.excess.to_numpy())
            elif len(all_trials) > 1:
                reason = "for want of varied estimates of every interval"
                yield Note(participant_id, "additivity", f"Not in the group's {n_points}-dot means, {reason}.")
            if len(rows) < MIN_LEVEL_COUNT:
                yield Note(participant_id, "additivity", f"No {n_points}-dot fit: too few have S, SU and SL.")
            elif is_constant:
                yield Note(participant_id, "additivity", f"No {n_points}-dot fit: the estimates do not vary.")
            else:
                variance, df = rows.S_sem**2 + rows.halves_sem**2, rows.trials.to_numpy() - len(INTERVAL_BOUNDS)
                excess = MeanEstimates(rows.excess.to_numpy(), np.diag(variance), df)
                yield AdditivityFit(participant_id, n_points, *_fit_excess(excess, options), int(rows.trials.sum()))
        if len(complete_excesses) > 1:
            excess = MeanEstimates.from_participant_means(np.array(complete_excesses))
            yield AdditivityFit(None, n_points, *_fit_excess(excess, options), len(complete_excesses))
            test = compute_t_test(np.mean(complete_excesses, axis=1))
            subject, reference = "the sum of the halves' estimates", "the estimate of the whole"
            yield GroupTest("additivity", test, subject, reference, number_format=".3f", n_points=n_points)


def select_summary_fits(outputs: Iterable[Output]) -> dict[int, AdditivityFit]:
    """Return the group's fits by sample size or, if only one participant has any, theirs."""
    fits = [output for output in outputs if isinstance(output, AdditivityFit)]
    has_group = len({fit.participant_id for fit in fits} - {None}) > 1
    return {fit.n_points: fit for fit in fits if fit.participant_id is None or not has_group}


def _fit_excess(excess: MeanEstimates, options: InformationCriteriaOptions) -> tuple[Interval, dict[str, float]]:
    level_count, b = len(excess.values), float(excess.values.mean())
    covariance, df = excess.propagate_covariance(np.full((1, level_count), 1 / level_count), excess.values - b)
    aicc = {
        "additive": compute_information_criteria(excess.values, 0, options).aicc,
        "super_additive": compute_information_criteria(excess.values - max(b, 0), 1, options).aicc,
        "sub_additive": compute_information_criteria(excess.values - min(b, 0), 1, options).aicc,
    }
    return compute_t_interval(b, math.sqrt(max(covariance.item(), 0)), df.item()), aicc
