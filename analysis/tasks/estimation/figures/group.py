"""Figures of the estimation task, for the group or the only participant."""

from itertools import product

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dbayes.analysis.labels import capitalize_first, get_label
from dbayes.analysis.plotting.figure_spec import define_figure
from dbayes.analysis.plotting.means import compute_half_width, compute_means_by, plot_means
from dbayes.analysis.plotting.style import (
    BLUE,
    GREY,
    OPEN_CIRCLE,
    add_colorbar,
    get_colormap_colours,
    get_text_colour,
    label_outer_axes,
    make_panels,
    plot_diagonal,
    plot_trial_scatter,
)
from dbayes.analysis.tables.results import Results, select_summary_rows
from dbayes.analysis.tasks.estimation.accuracy import mask_unidentified_p0
from dbayes.analysis.tasks.estimation.additivity import make_additivity_table
from dbayes.analysis.tasks.estimation.cell_means import compute_cell_means
from dbayes.analysis.tasks.estimation.distortion import apply_llo
from dbayes.conditions.formatting import format_number
from dbayes.conditions.stimuli.intervals import get_width_fraction

_COLORBAR_LABEL = "True probability of the whole"


@define_figure(
    "fig5_accuracy_additivity",
    "Accuracy and additivity (Fig 5)",
    "Accuracy: mean estimates of the whole interval against the truth. Marks above the dashed diagonal are "
    "overestimates; the curve is the LLO fit. Additivity: the sum of the two halves' estimates against the estimate "
    "of the whole. Marks above the diagonal are super-additive; the line is the fit. Bars are 95% intervals.",
)
def plot_accuracy_and_additivity(results: Results) -> Figure | None:
    sample_sizes = list(select_summary_rows(results.estimates).query("configuration == 'S'").n_points.unique())
    fits = list(select_summary_rows(results.additivity).itertuples())
    if not sample_sizes:
        return None
    panel_count = len(sample_sizes) + len(fits)
    figure, all_axes = make_panels(panel_count, max_column_count=4, height=2.0 if panel_count > 2 else 3.0)
    points = make_additivity_table(compute_cell_means(results.study.estimation.all_trials)) if fits else None
    for axes, n in zip(all_axes, sample_sizes):
        axes.set(title=f"Accuracy, {n} dots", xlabel="True probability", ylabel="Estimate")
        _plot_accuracy(axes, results, n, "S")
    for axes, fit in zip(all_axes[len(sample_sizes) :], fits):
        axes.set(title=f"Additivity, {fit.n_points} dots", xlabel="Estimate of the whole", ylabel="Sum of the halves")
        _plot_additivity(axes, results, points, fit.n_points, fit.b)
    axis_limit = max(1.05, *(axes.dataLim.ymax + 0.02 for axes in all_axes))
    for axes in all_axes:
        plot_diagonal(axes, 0, axis_limit)
        axes.set(xticks=(0, 0.5, 1), yticks=(0, 0.5, 1))
    if fits:
        add_colorbar(figure, all_axes, _COLORBAR_LABEL)
    return figure


@define_figure(
    "figS4_halves",
    "Accuracy in the half intervals (S4 Fig)",
    "Mean estimates against the truth, with 95% intervals and the LLO fit. Open circles are participants.",
)
def plot_halves(results: Results) -> Figure | None:
    means = select_summary_rows(results.estimates).query("configuration != 'S'")
    if means.empty:
        return None
    conditions = list(product(means.configuration.unique(), means.n_points.unique()))
    figure, all_axes = make_panels(
        len(conditions), max_column_count=4, height=2.1 if len(conditions) > 2 else 2.8, share="xy"
    )
    participant_means = results.estimates.query("level == 'participant' and configuration != 'S'")
    for axes, (configuration, n) in zip(all_axes, conditions):
        rows = participant_means.query("n_points == @n and configuration == @configuration")
        axes.plot(rows.probability, rows.estimate, color=GREY, **OPEN_CIRCLE)
        plot_diagonal(axes, 0, max(0.5, means.probability.max() + 0.05))
        _plot_accuracy(axes, results, n, configuration)
        axes.set(
            title=f"{capitalize_first(get_label(configuration))}, {n} dots",
            ylim=(0, max(0.6, 1.2 * participant_means.estimate.max())),
        )
    label_outer_axes(all_axes, "True probability", "Estimate")
    return figure


@define_figure(
    "figS1_drift",
    "Estimates over repetitions (S1 Fig)",
    "One line for each true probability of the whole interval, with 95% intervals for a group. Level lines mean that "
    "estimates did not drift.",
)
def plot_drift(results: Results) -> Figure | None:
    if results.drift.empty:
        return None
    by_size = results.drift.groupby("n_points", sort=False)
    figure, all_axes = make_panels(len(by_size), max_column_count=4, height=2.4, share="xy")
    for axes, (n, rows) in zip(all_axes, by_size):
        for probability, line in rows.groupby("probability"):
            half_width, colour = compute_half_width(line["sem"], line.n), get_colormap_colours([probability])[0]
            axes.fill_between(
                line.repetition, line.estimate - half_width, line.estimate + half_width, fc=colour, alpha=0.25
            )
            axes.plot(line.repetition, line.estimate, "o-", color=colour, markersize=2.5)
        axes.set(title=f"{n} dots, N = {rows.n.max()}", ylim=(0, 1))
        axes.locator_params(axis="x", integer=True)
    label_outer_axes(all_axes, "Repetition", "Estimate")
    add_colorbar(figure, all_axes, _COLORBAR_LABEL)
    return figure


@define_figure(
    "figS2_counting",
    "Estimates against counting (S2 Fig)",
    "Each small mark is one trial of the whole interval; diamonds are means, with 95% intervals. Someone who only "
    "counted the dots between the lines would put every mark on the diagonal.",
)
def plot_counting(results: Results) -> Figure | None:
    sample_sizes = list(results.counting.n_points.unique())
    if not sample_sizes:
        return None
    all_trials = pd.concat(
        pd.DataFrame(
            {
                "participant": participant_id,
                "n": task_trials.n_points,
                "counted": task_trials.samples.counted_share,
                "estimate": task_trials.estimate,
            }
        )[task_trials.configuration == "S"]
        for participant_id, task_trials in results.study.estimation.all_trials.items()
    )
    figure, all_axes = make_panels(
        len(sample_sizes), max_column_count=4, height=2.8 if len(sample_sizes) < 3 else 2.1, share="xy"
    )
    for axes, n in zip(all_axes, sample_sizes):
        trials = all_trials[all_trials.n == n]
        plot_diagonal(axes, -0.04, 1.04)
        plot_trial_scatter(axes, trials.counted, trials.estimate, BLUE)
        trials = trials.assign(tenth=trials.counted.round(1))
        x, y = compute_means_by(trials, "tenth", "counted"), compute_means_by(trials, "tenth", "estimate")
        has_enough_trials = y["count"] > 2
        plot_means(
            axes, x["mean"][has_enough_trials], y["mean"][has_enough_trials], y.half_width[has_enough_trials], BLUE
        )
        axes.set_title(f"{n} dots, {len(trials):,} trials")
    label_outer_axes(all_axes, "Share of dots between lines", "Estimate")
    return figure


def _plot_accuracy(axes: Axes, results: Results, n: int, configuration: str) -> None:
    def select_series(table: pd.DataFrame) -> pd.DataFrame:
        return table[(table.n_points == n) & (table.configuration == configuration)]

    means = select_series(select_summary_rows(results.estimates))
    axis_limit = max(get_width_fraction(configuration), min(means.probability.max() + 0.05, 1))
    for fit in (
        select_series(mask_unidentified_p0(select_summary_rows(results.distortion)))
        .query("model == 'llo'")
        .itertuples()
    ):
        p = np.linspace(0.002, axis_limit - 0.002, 100)
        axes.plot(p, apply_llo(p, fit.gamma, fit.intercept), color=get_text_colour())
        crossover_text = "" if pd.isna(fit.p0) else f"\np₀ = {fit.p0:.2f}"
        _annotate_panel(axes, f"γ = {format_number(fit.gamma, '.2f')}{crossover_text}")
    plot_means(axes, means.probability, means.estimate, compute_half_width(means["sem"], means.n), BLUE, fmt="o")


def _plot_additivity(axes: Axes, results: Results, additivity_table: pd.DataFrame, n: int, b: float) -> None:
    task, points = results.study.protocol.estimation, additivity_table.query("n_points == @n")
    if len(results.study.estimation.all_trials) > 1:
        complete = points.groupby("participant").filter(lambda rows: len(rows) == len(task.probabilities))
        x, y = compute_means_by(complete, "whole", "S"), compute_means_by(complete, "whole", "halves")
        points = pd.DataFrame({"whole": x.index, "S": x["mean"], "halves": y["mean"]})
        x_error, y_error = x.half_width, y.half_width
    else:
        x_error, y_error = (compute_half_width(sem, task.repetitions) for sem in (points.S_sem, points.halves_sem))
    axes.plot([0, 1], [b, 1 + b], color=get_text_colour())
    plot_means(axes, points.S, points.halves, y_error, None, x_error, fmt="none", zorder=2)
    axes.scatter(
        points.S,
        points.halves,
        16,
        get_colormap_colours(points.whole),
        edgecolors=get_text_colour(),
        linewidths=0.5,
        zorder=3,
    )
    _annotate_panel(axes, f"b = {format_number(b, '.3f')}")


def _annotate_panel(axes: Axes, text: str) -> None:
    axes.text(0.05, 0.97, text, transform=axes.transAxes, va="top")
