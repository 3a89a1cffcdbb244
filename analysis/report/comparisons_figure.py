"""Each participant's compared measures, by group and session and against covariates."""

from itertools import cycle, product

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dbayes.analysis.data.study import Study
from dbayes.analysis.labels import get_label
from dbayes.analysis.plotting.figure_spec import define_figure
from dbayes.analysis.plotting.means import plot_means
from dbayes.analysis.plotting.style import (
    COLOURS,
    GREY,
    OPEN_CIRCLE,
    add_legend_above,
    make_jitter,
    make_legend_handle,
    make_panels,
)
from dbayes.analysis.stats.inference import compute_mean_interval
from dbayes.analysis.tables.measure_values import ComparedValues
from dbayes.analysis.tables.results import Results

MAX_COVARIATE_COUNT = 2


@define_figure(
    "figC_contrasts",
    "Parameters by group and session",
    "Open circles are participants, and lines join one person's sessions. Diamonds are means, with 95% intervals. "
    "Panels with a covariate show each participant's mean over sessions. w and B are from the model Blend, γ "
    "and the intercept from LLO of ideal, and the weight of counting from Mixture.",
)
def plot_compared_values(results: Results) -> Figure | None:
    study, covariates = results.full_study, list(results.full_study.variables.covariates)[:MAX_COVARIATE_COUNT]
    outputs = [
        output
        for output in results.get_outputs(ComparedValues)
        if not output.measure.is_descriptive and any(output.values.values())
    ]
    x_variables: list[str | None] = [None, *covariates] if study.is_split else [*covariates]
    if not outputs or not x_variables:
        return None
    figure, all_axes = make_panels(len(x_variables) * len(outputs), 3 if len(study.cells) < 5 else 2, height=2.1)
    shared_axes: dict[tuple[str | None, str], Axes] = {}
    for axes, (covariate, output) in zip(all_axes, product(x_variables, outputs)):
        measure, rows = output.measure, _make_value_table(output)
        if (first_axes := shared_axes.setdefault((measure.model_name, measure.name), axes)) is not axes:
            axes.sharey(first_axes)
        if covariate:
            _plot_against_covariate(axes, study, rows, covariate)
        else:
            _plot_by_cell(axes, study, rows)
        axes.set(title=measure.label, ylabel=get_label(measure.name) + (f" ({measure.unit})" if measure.unit else ""))
    if covariates and len(colours := _get_group_colours(study)) > 1:
        add_legend_above(figure, [make_legend_handle(name, color=colours[name], **OPEN_CIRCLE) for name in colours])
    return figure


def _make_value_table(output: ComparedValues) -> pd.DataFrame:
    rows = [
        (participant_id, cell.group or "", cell_index, value)
        for cell_index, (cell, values) in enumerate(output.values.items())
        for participant_id, value in values.items()
    ]
    return pd.DataFrame(rows, columns=["participant", "group", "cell_index", "value"])


def _get_group_colours(study: Study) -> dict[str, str]:
    return dict(zip(dict.fromkeys(data.cell.group or "" for data in study.cells), cycle(COLOURS)))


def _plot_by_cell(axes: Axes, study: Study, rows: pd.DataFrame) -> None:
    offsets = dict(zip(study.participants, make_jitter(len(study.participants))))
    rows = rows.assign(x=rows.cell_index + rows.participant.map(offsets))
    for _, participant_rows in rows.groupby("participant") if study.design.sessions else ():
        axes.plot(participant_rows.x, participant_rows.value, color=GREY, linewidth=0.4, alpha=0.6)
    for (cell_index, group), cell_rows in rows.groupby(["cell_index", "group"]):
        colour, mean = _get_group_colours(study)[group], compute_mean_interval(cell_rows.value)
        axes.plot(cell_rows.x, cell_rows.value, color=colour, **OPEN_CIRCLE)
        plot_means(axes, cell_index, mean.value, np.nan_to_num(mean.high - mean.value), colour)
    labels = ["\n".join(filter(None, data.cell)) or "no group" for data in study.cells]
    axes.set_xticks(range(len(labels)), labels)
    axes.set_xlim(-0.5, len(labels) - 0.5)


def _plot_against_covariate(axes: Axes, study: Study, rows: pd.DataFrame, covariate: str) -> None:
    for group, group_rows in rows.groupby("group", sort=False):
        means = group_rows.groupby("participant").value.mean()
        x = means.index.map(study.variables.covariates[covariate])
        axes.plot(x, means, color=_get_group_colours(study)[group], **OPEN_CIRCLE)
    axes.set_xlabel(covariate)
