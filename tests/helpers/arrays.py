"""In-memory trials and analyses, for tests that need hundreds of participants."""

from dataclasses import replace
from pathlib import Path

from dbayes.analysis.data.study import DesignCellData, TaskData
from dbayes.analysis.fitting.fitted_trials import FittedTrials
from dbayes.analysis.measures.measurements import Measurements
from dbayes.analysis.tables.builder import build_tables
from dbayes.analysis.tasks.base import CellAnalysis
from dbayes.analysis.tasks.registry import DEFAULT_PIPELINE
from dbayes.conditions.design.schedule import generate_schedule
from helpers.designs import PAPER


def simulate_trials(participant, task, seed):
    return participant.simulators[task].simulate_trials(generate_schedule(PAPER, task, seed))


def run_steps(steps, task, trials_by_participant, models=(), pipeline=DEFAULT_PIPELINE):
    """Fit `models` to one task's trials, run `steps`, and return the result tables by name."""
    models_by_name, fit_models = {model.name: model for model in models}, pipeline.get_task(task).fit_models
    participants = {
        participant_id: FittedTrials(trials, fit_models(models_by_name, trials) if models else {})
        for participant_id, trials in trials_by_participant.items()
    }
    data = DesignCellData(Path(), PAPER, {}, {task: TaskData(trials_by_participant, trials_by_participant)}, [], [])
    analysis = CellAnalysis(data, pipeline.options, models_by_name, {task: participants})
    return build_tables(output for step in steps for output in analysis.run_step(step))


def evaluate_hypotheses(make_hypotheses, task, trials_by_participant, protocol=PAPER):
    """Return the results of the hypotheses that `make_hypotheses(protocol)` yields."""
    measurements = Measurements.from_trials(protocol, task, trials_by_participant)
    return [result for item in make_hypotheses(protocol) for result in item.evaluate_measurements(measurements)]


def evaluate_power_hypotheses(task, trials_by_participant, protocol=PAPER):
    """Return the results of the hypotheses of `task` that `power` counts. None of them needs a model fit."""
    hypotheses = [item for item in DEFAULT_PIPELINE.get_task(task).make_hypotheses(protocol) if item.in_power]
    return evaluate_hypotheses(lambda protocol: hypotheses, task, trials_by_participant, protocol)


def wrap_fits(task, fits_by_participant):
    """Make Measurements that hold only fits, by participant ID and model name."""
    measurements = Measurements.from_trials(PAPER, task, fits_by_participant)
    participants = {participant_id: FittedTrials(None, fits) for participant_id, fits in fits_by_participant.items()}
    return replace(measurements, trials={measurements.cell: {task: participants}})
