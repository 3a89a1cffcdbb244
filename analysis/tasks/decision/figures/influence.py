"""Fig 8: measured and normative influence, their ratio, and what the models predict."""

import math
from collections.abc import Callable, Sequence
from itertools import cycle

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dbayes.analysis.labels import get_label
from dbayes.analysis.plotting.figure_spec import define_figure
from dbayes.analysis.plotting.means import plot_means
from dbayes.analysis.plotting.model_panels import select_reported_models
from dbayes.analysis.plotting.style import (
    BLUE,
    COLOURS,
    GREY,
    LINE_STYLES,
    add_legend_above,
    format_condition_title,
    get_text_colour,
    label_outer_axes,
    make_condition_panels,
    make_legend_handle,
)
from dbayes.analysis.tables.results import Results, select_summary_rows
from dbayes.analysis.tasks.decision.figures.performance import list_present_conditions, select_condition
from dbayes.conditions.tasks.decision import Condition

_INFLUENCE_LABEL = "Influence (mm per mm)"
_ERROR_BAR_CAPTION = "Bars are 95% intervals over participants."


@define_figure(
    "fig8_influence",
    "Influence of each dot (Fig 8A)",
    "How far the set point moves when a dot lies 1 mm higher. In a symmetric population the ideal observer weighs the "
    "lowest and highest dots equally and oppositely. Ridge regression shrinks weights towards 0; the grey line is the "
    f"ideal observer after the same shrinkage. {_ERROR_BAR_CAPTION}",
)
def plot_influence(results: Results) -> Figure | None:
    def plot_panel(axes: Axes, rows: pd.DataFrame, condition: Condition) -> None:
        axes.plot(rows.normative_regressed, color=GREY)
        axes.plot(rows.normative, "s", color=get_text_colour(), markersize=0.7 * _compute_marker_size(rows))
        _plot_measured_values(axes, rows, "measured")

    handles = [
        make_legend_handle("Ideal observer", color=get_text_colour(), marker="s", ls="none"),
        make_legend_handle("Ideal observer, shrunk", color=GREY),
    ]
    return _plot_condition_panels(results, plot_panel, 0, _INFLUENCE_LABEL, handles)


@define_figure(
    "fig8_ratios",
    "Measured over ideal influence (Fig 8B)",
    "The ideal observer's ratio is 1, and the grey line is what shrinkage leaves of that. Ratios are left out in the "
    f"shaded band, where the ideal observer's influence is near 0. {_ERROR_BAR_CAPTION}",
)
def plot_influence_ratios(results: Results) -> Figure | None:
    def plot_panel(axes: Axes, rows: pd.DataFrame, condition: Condition) -> None:
        omitted_ranges = [(rank - 0.5, 1) for rank in rows.index[rows.ratio.isna()]]
        full_height_transform = axes.get_xaxis_transform()
        axes.broken_barh(
            omitted_ranges, (0, 1), facecolor=GREY, alpha=0.2, antialiased=False, transform=full_height_transform
        )
        axes.plot((rows.normative_regressed / rows.normative).where(rows.ratio.notna()), ".-", color=GREY, ms=1.5)
        _plot_measured_values(axes, rows, "ratio")

    return _plot_condition_panels(
        results, plot_panel, 1, "Influence ratio", [make_legend_handle("Ideal observer, shrunk", color=GREY)]
    )


@define_figure(
    "model_influence",
    "Influence as each model predicts it",
    "Each participant's fitted models were given the samples that they saw, and the predicted set points were put "
    "through the same regression as the real ones. A model that captures the rule follows the marks. "
    f"{_ERROR_BAR_CAPTION}",
)
def plot_model_influence(results: Results) -> Figure | None:
    predicted = results.model_influence
    if predicted.empty:
        return None
    model_styles = list(zip(select_reported_models(results, "decision").model, cycle(COLOURS[1:]), cycle(LINE_STYLES)))

    def plot_panel(axes: Axes, rows: pd.DataFrame, condition: Condition) -> None:
        for model, colour, line_style in model_styles:
            model_rows = select_condition(predicted[predicted.model == model], condition)
            axes.plot(model_rows["rank"], model_rows.predicted, line_style, color=colour, zorder=5)
        _plot_measured_values(axes, rows, "measured")

    handles = [
        make_legend_handle(get_label(model), color=colour, ls=line_style) for model, colour, line_style in model_styles
    ]
    return _plot_condition_panels(results, plot_panel, 0, _INFLUENCE_LABEL, handles)


def _plot_condition_panels(
    results: Results,
    plot_panel: Callable[[Axes, pd.DataFrame, Condition], None],
    reference_value: float,
    y_label: str,
    handles: Sequence[object],
) -> Figure | None:
    """Plot one panel per condition on a shared y axis, with a horizontal line at `reference_value`."""
    table = select_summary_rows(results.influence)
    conditions = list_present_conditions(table, results.study.protocol.decision)
    if not conditions:
        return None
    figure, all_axes = make_condition_panels(len(conditions), share="y")
    for axes, condition in zip(all_axes, conditions):
        n = condition.n_points
        axes.axhline(reference_value, color=get_text_colour(), linewidth=0.4)
        plot_panel(axes, select_condition(table, condition).set_index("rank"), condition)
        axes.set(title=format_condition_title(condition), xlim=(0.5 - n / 40, n + 0.5 + n / 40))
        axes.set_xticks(sorted({1, (n + 1) // 2, n}))
    label_outer_axes(all_axes, "Dot's rank, lowest first", y_label)
    add_legend_above(
        figure,
        [make_legend_handle("Measured", color=get_text_colour(), mfc=BLUE, mew=0.5, marker="o", ls="none"), *handles],
    )
    return figure


def _plot_measured_values(axes: Axes, rows: pd.DataFrame, column: str) -> None:
    half_width = (rows[f"{column}_high"] - rows[column]).astype(float)
    plot_means(
        axes, rows.index, rows[column], half_width, BLUE, fmt="o", ms=_compute_marker_size(rows), lw=0.6, mew=0.3
    )


def _compute_marker_size(rows: pd.DataFrame) -> float:
    return min(4, 15 / math.sqrt(len(rows)))
