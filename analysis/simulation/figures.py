"""Figures of a power analysis."""

import re
from itertools import cycle
from textwrap import fill

import numpy as np
from matplotlib.figure import Figure

from dbayes.analysis.labels import get_label
from dbayes.analysis.plotting.style import (
    BLUE,
    COLOURS,
    GREY,
    MARKERS,
    PAGE_WIDTH,
    make_figure,
    make_panels,
    plot_diagonal,
)
from dbayes.analysis.simulation.power_results import TARGET_POWER, PowerResults
from dbayes.analysis.stats.inference import ALPHA


def _format_title(name: str) -> str:
    """Format a table key, such as "llo gamma, 30 points", as a panel title."""
    return re.sub(r"\w+", lambda match: get_label(match[0]), name).replace(" points", " dots")


def plot_power(results: PowerResults) -> Figure:
    """Plot power as solid lines, and the false-positive rate as dotted lines."""
    by_test = results.power.groupby("test")
    figure, all_axes = make_panels(len(by_test), max_column_count=3, height=2.2)
    for axes, (test, rows) in zip(all_axes, by_test):
        for rate in (ALPHA, TARGET_POWER):
            axes.axhline(rate, color=GREY, linewidth=0.6)
        for (trial_count, line_rows), colour, marker in zip(rows.groupby("trials"), cycle(COLOURS), cycle(MARKERS)):
            axes.plot(
                line_rows.participants, line_rows.power, color=colour, marker=marker, label=f"{trial_count} trials"
            )
            axes.plot(
                line_rows.participants, line_rows.false_positive_rate, ":", color=colour, marker=marker, markersize=2
            )
        axes.plot([], [], ":", color="black", label="no effect")
        axes.set(title=_format_title(test), xlabel="Participants", xticks=rows.participants.unique())
        axes.set(ylabel="Share of studies with a yes", ylim=(0, 1.03))
    all_axes[0].legend(loc="center right")
    return figure


def plot_recovery(results: PowerResults) -> Figure | None:
    recovered = results.recovered[results.recovered.trials == results.reference_trial_count]
    if recovered.empty:
        return None
    by_parameter = recovered.groupby("parameter", sort=False)
    figure, all_axes = make_panels(len(by_parameter), max_column_count=3, height=2.0)
    for axes, (name, rows) in zip(all_axes, by_parameter):
        values = rows[["true", "fitted"]].to_numpy()
        plot_diagonal(axes, values.min() - 0.01, values.max() + 0.01)
        axes.plot(rows.true, rows.fitted, "o", color=BLUE, markersize=2, alpha=0.4, markeredgewidth=0)
        unit = " (mm)" if "_mm" in name else ""
        title = name.replace(" offset_mm", "").replace(" boundary_mm", "")
        axes.set(title=_format_title(title), xlabel=f"True{unit}", ylabel=f"Fitted{unit}")
    return figure


def plot_confusion(results: PowerResults) -> Figure | None:
    table = results.confusion_matrix
    if table.empty:
        return None
    figure = make_figure(PAGE_WIDTH, 0.8 + 0.35 * len(table))
    axes = figure.subplots()
    axes.imshow(table.to_numpy(), cmap="Blues", vmin=0, vmax=1, aspect="auto")
    for (row, column), rate in np.ndenumerate(table.to_numpy()):
        axes.text(column, row, f"{rate:.0%}", ha="center", va="center", color="white" if rate > 0.55 else "black")
    axes.set_title(f"True model (rows) and model that predicts best (columns), {results.reference_trial_count} trials")
    axes.set_xticks(
        range(len(table.columns)), [fill(get_label(name), 10, break_long_words=False) for name in table.columns]
    )
    axes.set_yticks(range(len(table)), table.index.map(get_label))
    return figure
