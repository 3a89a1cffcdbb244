"""Fig 9: the Max-Point model, and how each decision model fits."""

import math
from collections.abc import Callable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dbayes.analysis.labels import get_label
from dbayes.analysis.plotting.figure_spec import define_figure
from dbayes.analysis.plotting.model_checks import CAPTION, plot_model_checks
from dbayes.analysis.plotting.model_panels import plot_held_out_panel, plot_trials_panel, select_reported_models
from dbayes.analysis.plotting.style import (
    GREEN,
    GREY,
    PAGE_WIDTH,
    RED,
    add_legend_above,
    get_penalty_colours,
    get_size_markers,
    make_figure,
    make_jitter,
    make_legend_handle,
    make_penalty_handles,
    plot_diagonal,
)
from dbayes.analysis.tables.results import Results
from dbayes.analysis.tasks.decision.figures.performance import select_condition


@define_figure(
    "fig9_models",
    "Decision models (Fig 9)",
    "A: the Max-Point model puts the highest dot on a boundary of its own (dashed; for the largest penalty), so "
    "smaller samples are set higher (diamonds). B: the models' scores; open circles are participants and diamonds are "
    "means, with 95% intervals. A higher held-out log likelihood is better, and so is a lower AICc. "
    "From C on: each participant's mean set point in each condition against a model's prediction. A good model "
    "keeps the marks on the diagonal. Single trials, where drawn, are set against that participant's best model.",
)
def plot_models(results: Results) -> Figure | None:
    reported = list(select_reported_models(results, "decision").model)
    if "max_point" not in reported:
        return None
    return plot_model_overview(
        results,
        list(dict.fromkeys(["max_point", reported[0]])),
        lambda axes: plot_held_out_panel(axes, results, "decision"),
        lambda axes: _plot_single_trials(axes, results),
    )


def plot_model_overview(
    results: Results,
    names: list[str],
    plot_comparison: Callable[[Axes], None],
    *plot_extra_panels: Callable[[Axes], None],
) -> Figure:
    """Lay out Fig 9: the Max-Point rule, a model comparison, one panel per model in `names`, and any extra panels."""
    panel_count = len(names) + len(plot_extra_panels)
    row_count = math.ceil(panel_count / 3)
    figure = make_figure(PAGE_WIDTH, 2.3 * (1 + row_count))
    grid = figure.add_gridspec(2, height_ratios=(1, 1.1 * row_count))
    upper, lower = figure.add_subfigure(grid[0]), figure.add_subfigure(grid[1])
    rule_axes, comparison_axes = upper.subplots(1, 2, width_ratios=(2, 3))
    lower_panels = [lower.add_subplot(row_count, min(panel_count, 3), index + 1) for index in range(panel_count)]

    _plot_max_point_rule(rule_axes, results)
    comparison_axes.set_title("Model comparison")
    plot_comparison(comparison_axes)
    _plot_condition_means(lower_panels, results, names)
    for axes, plot_panel in zip(lower_panels[len(names) :], plot_extra_panels):
        plot_panel(axes)
    low, high = min(axes.get_xlim()[0] for axes in lower_panels), max(axes.get_xlim()[1] for axes in lower_panels)
    for axes in lower_panels:
        for line in axes.get_lines()[:1]:
            line.set_data([low, high], [low, high])
        axes.set(xlim=(low, high), ylim=(low, high))
    task = results.study.protocol.decision
    size_handles = [
        make_legend_handle(f"{n} dots", color=GREY, marker=marker, ls="none")
        for n, marker in get_size_markers(task).items()
    ]
    add_legend_above(lower, [*make_penalty_handles(task), *size_handles])
    return figure


def _plot_single_trials(axes: Axes, results: Results) -> None:
    plot_trials_panel(axes, results, "decision")
    axes.set(title="Single trials", xlabel="Predicted set point (mm)", ylabel="Set point (mm)")


@define_figure("decision_checks", "Checks of the decision models", CAPTION)
def plot_decision_checks(results: Results) -> Figure | None:
    return plot_model_checks(results, "decision", unit=" (mm)")


def _plot_condition_means(panels: list[Axes], results: Results, names: list[str]) -> None:
    columns, task = ["set_point_mm", *(f"{name}_mm" for name in names)], results.study.protocol.decision
    trials = results.select_included_decisions(results.set_points)
    means = trials.groupby(["n_points", "penalty", "participant"], as_index=False)[columns].mean()
    for name, axes in zip(names, panels):
        plot_diagonal(axes, means[columns].min(axis=None) - 4, means[columns].max(axis=None) + 4)
        for condition in task.conditions:
            rows, colour = select_condition(means, condition), get_penalty_colours(task)[condition.penalty]
            marker = get_size_markers(task)[condition.n_points]
            axes.plot(rows[f"{name}_mm"], rows.set_point_mm, marker, color=colour, ms=3, mew=0, alpha=0.8)
        axes.set(title=get_label(name), xlabel="Predicted set point (mm)", ylabel="Mean set point (mm)")


def _plot_max_point_rule(axes: Axes, results: Results) -> None:
    """Illustrate the rule with one real sample per sample size: the one whose highest dot is the median."""
    largest_penalty = results.max_point.penalty.min()
    boundary_mm = results.max_point[results.max_point.penalty == largest_penalty].boundary_mm.mean()
    samples = max((trials.samples for trials in results.study.decision.all_trials.values()), key=len)
    sizes = sorted(set(samples.n_points.tolist()), reverse=True)
    for x, n in enumerate(sizes):
        sorted_indices = sorted(np.flatnonzero(samples.n_points == n), key=lambda index: samples.highest_mm[index])
        median_index = sorted_indices[len(sorted_indices) // 2]
        set_point_mm = boundary_mm - samples.highest_mm[median_index]
        axes.plot(
            x + 1.5 * make_jitter(n), samples.y_mm[median_index, :n] + set_point_mm, "o", color=GREY, markersize=2
        )
        axes.plot(x, set_point_mm, "D", color=RED, markersize=5)
    axes.axhline(results.study.protocol.decision.boundary_mm, color=GREEN)
    axes.axhline(boundary_mm, color=GREEN, linestyle="--")
    axes.set_xticks(range(len(sizes)), [f"{n} dots" for n in sizes])
    axes.set(title="The Max-Point rule", ylabel="Height above the start (mm)", xlim=(-0.6, len(sizes) - 0.4))
