"""The rows that the report prints for either task's cross-validated models."""

from collections.abc import Iterator

from dbayes.analysis.fitting.result import NOISE
from dbayes.analysis.plotting.model_panels import select_reported_models
from dbayes.analysis.plotting.section import TableContent
from dbayes.analysis.plotting.table_layouts import HELD_OUT
from dbayes.analysis.plotting.text_tables import TableLayout
from dbayes.analysis.tables.results import Results, select_summary_rows
from dbayes.conditions.tasks.base import TaskName


def select_model_tables(task: TaskName, parameter_layout: TableLayout, results: Results) -> Iterator[TableContent]:
    reported, parameters = select_reported_models(results, task), results.tables[f"{task}_parameters"]
    yield HELD_OUT, reported
    yield parameter_layout, select_summary_rows(parameters[parameters.model.isin(reported.model)])


def select_participant_model_tables(
    task: TaskName, parameter_layout: TableLayout, results: Results
) -> Iterator[TableContent]:
    reported, parameters = select_reported_models(results, task).model, results.tables[f"{task}_parameters"]
    held_out = results.held_out[results.held_out.task == task]
    yield HELD_OUT, held_out[held_out.model.isin(reported) | held_out.is_best]
    yield parameter_layout, parameters[parameters.model.isin(reported) & (parameters.parameter != NOISE.name)]
