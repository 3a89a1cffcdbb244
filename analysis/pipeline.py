"""Run a pipeline on a study: trials → fits → measures → hypothesis results → tables."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from threadpoolctl import threadpool_limits

from dbayes.analysis.data.study import DesignCellData, Study
from dbayes.analysis.fitting.fitted_trials import FittedTrials
from dbayes.analysis.fitting.models import Model, index_models, select_applicable_models
from dbayes.analysis.hypotheses.base import HypothesisResult
from dbayes.analysis.measures.base import Measure
from dbayes.analysis.measures.measurements import Measurements
from dbayes.analysis.measures.parameters import make_parameter_measures
from dbayes.analysis.parallel import JobRunner
from dbayes.analysis.tables.builder import build_tables
from dbayes.analysis.tables.concatenation import concatenate_results
from dbayes.analysis.tables.overview import tabulate_participants
from dbayes.analysis.tables.results import Results
from dbayes.analysis.tables.rows import Output
from dbayes.analysis.tasks.base import CellAnalysis, Pipeline, TaskAnalysis
from dbayes.conditions.design.protocol import Protocol

# Fitting every model of a task takes about 40 ms per participant.
_MIN_FITS_PER_WORKER = 25


def analyze_study(study: Study, pipeline: Pipeline, user_models: Iterable[Model], runner: JobRunner) -> Results:
    user_models_by_name = index_models(user_models)
    models = pipeline.collect_models(user_models_by_name.values())
    # Limit BLAS to 1 thread: for matrices this small, threading overhead exceeds the speedup.
    with threadpool_limits(1):
        analyses = [_fit_cell(data, pipeline, models, runner) for data in study.cells]
        measurements = _make_measurements(study, analyses)
        cell_results = [
            _analyze_cell(study, analysis, pipeline, measurements.select_cell(analysis.data.cell))
            for analysis in analyses
        ]
        measures = make_compared_measures(pipeline, models, user_models_by_name, list(measurements.protocols.values()))
        outputs = [output for step in pipeline.study_steps for output in step(measurements, measures)]
    return concatenate_results(study, cell_results, [*study.notes, *outputs])


def make_compared_measures(
    pipeline: Pipeline, models: Mapping[str, Model], user_models: Mapping[str, Model], protocols: list[Protocol]
) -> list[Measure]:
    """Make the measures that every design cell has: the tasks' own, and all parameters of `user_models`."""
    built_in = {name: model for name, model in models.items() if name not in user_models}
    measures = [
        measure for task in reversed(pipeline.tasks) for measure in task.make_compared_measures(built_in, protocols)
    ]
    measures.sort(key=lambda measure: measure.is_descriptive)
    for model in user_models.values():
        measures += make_parameter_measures(model, protocols, shows_model=True)
    return [measure for measure in measures if all(measure.task in protocol.tasks for protocol in protocols)]


def _fit_cell(data: DesignCellData, pipeline: Pipeline, models: Mapping[str, Model], runner: JobRunner) -> CellAnalysis:
    models = select_applicable_models(data.protocol, models)
    participants: dict[Any, dict[str, FittedTrials[Any]]] = {}
    for task in pipeline.tasks:
        all_trials = data.tasks[task.name].all_trials
        task_models = {name: model for name, model in models.items() if model.task == task.name}
        jobs = [partial(task.fit_models, task_models, trials) for trials in all_trials.values()]
        all_fits = runner.run_jobs(jobs, f"{task.name.capitalize()} models", len(jobs), _MIN_FITS_PER_WORKER)
        participants[task.name] = {
            participant_id: FittedTrials.from_fits(trials, task_models.values(), fits)
            for (participant_id, trials), fits in zip(all_trials.items(), all_fits)
        }
    return CellAnalysis(data, pipeline.options, models, participants, runner)


def _make_measurements(study: Study, analyses: list[CellAnalysis]) -> Measurements:
    trials = {
        analysis.data.cell: {
            task: {
                participant_id: fitted[participant_id] for participant_id in analysis.data.tasks[task].included_trials
            }
            for task, fitted in analysis.participants.items()
        }
        for analysis in analyses
    }
    protocols = {data.cell: data.protocol for data in study.cells}
    return Measurements(study.design, protocols, trials, study.sessions_by_participant, study.variables)


def _analyze_cell(study: Study, analysis: CellAnalysis, pipeline: Pipeline, measurements: Measurements) -> Results:
    data = analysis.data
    outputs: list[Output] = list(tabulate_participants(data))
    for task in pipeline.tasks:
        # If no participant's trials are usable, each hypothesis reports that it cannot be tested.
        if any(session.has_trials_for(task.name) for session in data.participants.values()):
            outputs += _evaluate_hypotheses(task, data.protocol, measurements)
        for step in task.steps if data.tasks[task.name].all_trials else ():
            outputs += analysis.run_step(step)
    for step in pipeline.cell_steps:
        outputs += analysis.run_step(step)
    tables = build_tables(outputs)
    return Results(data, pipeline.options, dict(analysis.models), tables, Study(study.design, [data]), outputs)


def _evaluate_hypotheses(
    task: TaskAnalysis, protocol: Protocol, measurements: Measurements
) -> Iterator[HypothesisResult]:
    for hypothesis in task.make_hypotheses(protocol):
        remark = hypothesis.format_remark(measurements)
        for result in hypothesis.evaluate_measurements(measurements):
            yield replace(result, sentence=f"{result.sentence} {remark}".strip())
