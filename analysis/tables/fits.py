"""Tabulate either task's fits: parameters, predictions and held-out log likelihoods."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from dbayes.analysis.data.study import Note
from dbayes.analysis.fitting.cross_validation import ModelRanking, find_best_model, select_comparable_fits
from dbayes.analysis.fitting.fitted_trials import FittedTrials
from dbayes.analysis.fitting.result import FitResult, Parameter, compute_group_parameters
from dbayes.analysis.stats.inference import Interval
from dbayes.analysis.tables.results import Results
from dbayes.analysis.tables.rows import Output, Rows, TableSchema, make_level_columns
from dbayes.conditions.formatting import format_list
from dbayes.conditions.tasks.base import TaskName

Participants = Mapping[str, FittedTrials[Any]]


def tabulate_parameters(
    table: TableSchema, participants: Participants, included_ids: Collection[str]
) -> Iterator[Rows]:
    """Yield each participant's parameters, and then their means over `included_ids`."""

    def make_row(participant_id: str | None, model: str, parameter: Parameter, interval: Interval, n: int) -> Rows:
        condition = {name: getattr(parameter, name) for name in ("penalty", "n_points") if name in table.columns}
        key = make_level_columns(participant_id) | {"model": model, "parameter": parameter.name} | condition
        return table.make_row(**key, **interval._asdict(), n=n)

    included_fits: defaultdict[str, list[FitResult]] = defaultdict(list)
    for participant_id, participant in participants.items():
        for model, fit in participant.fits.items():
            sample_sizes = participant.trials.n_points[fit.trial_indices]
            for parameter, interval in fit.intervals.items():
                trial_count = np.sum(sample_sizes == parameter.n_points) if parameter.n_points else len(sample_sizes)
                yield make_row(participant_id, model, parameter, interval, int(trial_count))
            if participant_id in included_ids:
                included_fits[model].append(fit)
    for model, fits in included_fits.items() if len(included_ids) > 1 else ():
        for parameter, (mean, participant_count) in compute_group_parameters(fits).items():
            yield make_row(None, model, parameter, mean, participant_count)


def tabulate_trial_fits(task: TaskName, participants: Participants, candidates: Collection[str]) -> Iterator[Output]:
    """Yield each response beside the prediction of that participant's best model, and list the lapses."""
    for participant_id, participant in participants.items():
        model = find_best_model(participant.fits, candidates)
        if model is None:
            continue
        fit, trials = participant.fits[model], participant.trials
        columns = {
            "participant": participant_id,
            "task": task,
            "trial": trials.trial[fit.trial_indices],
            "n_points": trials.n_points[fit.trial_indices],
            "response": fit.responses,
            "predicted": fit.predictions,
            "is_slip": fit.is_lapse,
            "model": model,
        }
        frame = pd.DataFrame(columns).sort_values("trial")
        yield Results.trial_fits.make_rows(frame)
        if len(lapses := frame[frame.is_slip].drop(columns="is_slip")):
            yield Results.outliers.make_rows(lapses)
            numbers = f"{'trial' if len(lapses) == 1 else 'trials'} {format_list(lapses.trial, 'and')}"
            note = (
                f"Probable slips, which hardly count in the fits but do in the score and the paper's means: {numbers}."
            )
            yield Note(participant_id, f"{task} slips", note)


def tabulate_held_out(
    task: TaskName, participants: Participants, included_ids: Collection[str], candidates: Collection[str]
) -> Iterator[Output]:
    """Yield the ranking of the models for each participant, and for the group."""
    fits = {key: value.fits for key, value in participants.items() if find_best_model(value.fits, candidates)}
    for participant_id, participant_fits in fits.items():
        yield from _tabulate_ranking(task, participant_id, ModelRanking.from_fits([participant_fits], candidates))
    comparable = select_comparable_fits({key: participants[key].fits for key in included_ids}, candidates)
    for participant_id in included_ids:
        if participant_id not in comparable:
            yield Note(participant_id, f"{task} models", "Not in the comparison of models, for want of some fits.")
    if comparable and len(fits) > 1:
        yield from _tabulate_ranking(task, None, ModelRanking.from_fits(list(comparable.values()), candidates))


def _tabulate_ranking(task: TaskName, participant_id: str | None, ranking: ModelRanking) -> Iterator[Rows]:
    win_counts = Counter(find_best_model(fits, ranking.candidates) for fits in ranking.participant_fits)
    for model, log_likelihood in ranking.log_likelihoods.items():
        margin = ranking.margins[model].compute_interval() if model in ranking.margins else Interval(0.0, None, None)
        yield Results.held_out.make_row(
            **make_level_columns(participant_id),
            task=task,
            model=model,
            log_likelihood=log_likelihood,
            **margin.to_columns("behind_best"),
            is_best=model == ranking.best,
            best_for=win_counts[model],
            n=ranking.trial_counts[0] if participant_id else len(ranking.participant_fits),
        )
