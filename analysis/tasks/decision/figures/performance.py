"""Figures of performance in the decision task."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dbayes.analysis.plotting.figure_spec import define_figure
from dbayes.analysis.plotting.means import compute_half_width, compute_means_by, plot_means
from dbayes.analysis.plotting.style import (
    GREY,
    OPEN_CIRCLE,
    add_legend_above,
    get_penalty_colours,
    get_text_colour,
    label_outer_axes,
    make_jitter,
    make_legend_handle,
    make_panels,
    make_penalty_handles,
)
from dbayes.analysis.tables.results import Results
from dbayes.analysis.tasks.decision.after_penalty import LAGS
from dbayes.conditions.tasks.decision import Condition, DecisionSettings


@define_figure(
    "figS7_performance",
    "Performance by condition (S7 Fig)",
    "Open circles are participants; diamonds are means, with 95% intervals. Luck can take efficiency above 100%.",
)
def plot_performance(results: Results) -> Figure | None:
    table, task = results.select_included_decisions(results.performance), results.study.protocol.decision
    if table.empty:
        return None
    table = table.assign(
        efficiency=100 * table.efficiency, efficiency_sem=100 * table.score_sem / table.expected_score, ideal=100
    )
    panels = [
        ("set_point_mm", "Set point", "Set point (mm)", "normative_mm", "set_point_sem_mm"),
        ("efficiency", "Efficiency", "Share of the ideal score (%)", "ideal", "efficiency_sem"),
        ("penalty_trials", "New dots beyond the boundary", "Number of trials", None, None),
        ("points_beyond", "Sample dots beyond the boundary", "Dots a trial", None, None),
    ]
    panels = [panel for panel in panels if table[panel[0]].notna().any()]
    figure, all_axes = make_panels(len(panels), max_column_count=2, height=2.2)
    for axes, (column, title, y_label, ideal_column, sem_column) in zip(all_axes, panels):
        axes.set(title=title, ylabel=y_label)
        plot_by_condition(axes, table, column, task, sem_column)
        if ideal_column:
            positions = _compute_condition_positions(task)
            means = [select_condition(table, condition)[ideal_column].mean() for condition in positions]
            half_width = 0.4 / (len(task.penalties) + 1)
            x = np.array([*positions.values()])
            axes.hlines(means, x - half_width, x + half_width, color=get_text_colour(), linewidth=1.2)
    add_legend_above(
        figure, [*make_penalty_handles(task), make_legend_handle("Ideal observer", color=get_text_colour())]
    )
    return figure


@define_figure(
    "figS6_set_points",
    "Set points over trials (S6 Fig)",
    "The mean set point on each repetition of a condition, with 95% intervals for a group. Dashed lines are the "
    "overall means; a drift away from them would show learning or fatigue. If everyone met one list of spreads, the "
    "zigzag is that list and not noise, and a trend in the list would pass for learning.",
)
def plot_set_points_over_trials(results: Results) -> Figure | None:
    table, task = results.select_included_decisions(results.set_points), results.study.protocol.decision
    if table.empty:
        return None
    table = table.assign(repetition=table.groupby(["participant", "n_points", "penalty"]).cumcount() + 1)
    figure, all_axes = make_panels(len(task.n_points), max_column_count=2, height=2.3, share="xy")
    for axes, n in zip(all_axes, task.n_points):
        for penalty, colour in get_penalty_colours(task).items():
            rows = select_condition(table, Condition(n, penalty))
            if len(rows):
                means = compute_means_by(rows, "repetition", "set_point_mm")
                low, high = means["mean"] - means.half_width, means["mean"] + means.half_width
                axes.fill_between(means.index, low, high, facecolor=colour, alpha=0.2)
                axes.plot(means["mean"], color=colour, linewidth=0.8)
                axes.axhline(rows.set_point_mm.mean(), color=colour, linestyle="--", linewidth=0.7)
        axes.set_title(f"{n} dots")
        axes.locator_params(axis="x", integer=True)
    label_outer_axes(all_axes, "Trial within its condition", "Set point (mm)")
    add_legend_above(figure, make_penalty_handles(task))
    return figure


@define_figure(
    "after_penalty",
    "Adjustment after a penalty",
    "The change in set point that follows a new dot beyond the boundary, by the penalty that it cost. Below 0, people "
    "held back. Only the part of each such event that was luck is used, so a return to the usual set point does not "
    "count as an adjustment. Bars are 95% intervals.",
)
def plot_after_penalty(results: Results) -> Figure | None:
    table, task = results.after_penalty, results.study.protocol.decision
    if table.empty:
        return None
    figure, (axes,) = make_panels(1, 1, height=2.5)
    axes.axhline(0, color=GREY, linewidth=0.7)
    for index, (penalty, colour) in enumerate(get_penalty_colours(task).items()):
        rows, x_offset = table[table.penalty == penalty], 0.12 * (index - (len(task.penalties) - 1) / 2)
        plot_means(axes, rows.lag + x_offset, rows.shift_mm, rows.high - rows.shift_mm, colour)
    axes.set(xlabel="Trials later", ylabel="Change in set point (mm)", xticks=LAGS, xlim=(0.5, len(LAGS) + 0.5))
    handles = zip(task.penalties, make_penalty_handles(task))
    add_legend_above(figure, [handle for penalty, handle in handles if penalty in set(table.penalty)])
    return figure


def select_condition(table: pd.DataFrame, condition: Condition) -> pd.DataFrame:
    return table[(table.n_points == condition.n_points) & (table.penalty == condition.penalty)]


def list_present_conditions(table: pd.DataFrame, task: DecisionSettings) -> list[Condition]:
    return [condition for condition in task.conditions if len(select_condition(table, condition))]


def plot_by_condition(
    axes: Axes, table: pd.DataFrame, column: str, task: DecisionSettings, sem_column: str | None = None
) -> None:
    """Plot each participant's value of `column`, and the mean. A single participant's bar needs `sem_column`."""
    for condition, x in _compute_condition_positions(task).items():
        rows = select_condition(table, condition).dropna(subset=column)
        colour = get_penalty_colours(task)[condition.penalty]
        if len(rows) > 1:
            jitter = 1.8 * make_jitter(len(rows)) / (len(task.penalties) + 1)
            axes.plot(x + jitter, rows[column], color=colour, **OPEN_CIRCLE)
            plot_means(axes, x, rows[column].mean(), compute_half_width(rows[column].sem(), len(rows)), colour)
        elif len(rows):
            plot_means(
                axes, x, rows[column], compute_half_width(rows[sem_column], rows.n) if sem_column else None, colour
            )
    axes.set_xticks(range(len(task.n_points)), [f"{n} dots" for n in task.n_points])
    axes.set_xlim(-0.5, len(task.n_points) - 0.5)


def _compute_condition_positions(task: DecisionSettings) -> dict[Condition, float]:
    """Compute each condition's x position, with the penalties side by side within a sample size."""
    penalty_count = len(task.penalties)
    return {
        condition: task.n_points.index(condition.n_points)
        + (task.penalties.index(condition.penalty) - (penalty_count - 1) / 2) / (penalty_count + 1)
        for condition in task.conditions
    }
