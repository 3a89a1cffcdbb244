"""S3 and S5 Figs: a grid with one tile per participant."""

import math
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from dbayes.analysis.plotting.figure_spec import define_figure
from dbayes.analysis.plotting.style import (
    COLOURS,
    COLUMN_WIDTH,
    GREY,
    MARKERS,
    PAGE_WIDTH,
    add_legend_above,
    make_figure,
)
from dbayes.analysis.tables.results import Results
from dbayes.analysis.tasks.estimation.additivity import make_additivity_table
from dbayes.analysis.tasks.estimation.cell_means import compute_cell_means
from dbayes.analysis.tasks.estimation.distortion import apply_llo
from dbayes.conditions.arrays import Floats

# The distance between the origins of adjacent tiles, in tile widths.
_TILE_PITCH = 1.25
# The x and y of a fitted line, by participant and sample size.
FittedLines = dict[tuple[str, int], tuple[Floats, Floats]]


@define_figure(
    "figS3_accuracy_each",
    "Each participant's accuracy (S3 Fig)",
    "Mean estimates of the whole interval, with their LLO fits. Marks on the diagonal are accurate.",
)
def plot_participant_accuracy(results: Results) -> Figure | None:
    means = results.estimates.query("level == 'participant' and configuration == 'S'")
    rows = results.distortion.query("level == 'participant' and configuration == 'S' and model == 'llo'")
    p = np.linspace(0.005, 0.995, 30)
    fits: FittedLines = {
        (row.participant, row.n_points): (p, apply_llo(p, row.gamma, row.intercept)) for row in rows.itertuples()
    }
    return _plot_tiles(
        results, means.assign(x=means.probability, y=means.estimate), fits, "True probability", "Estimate"
    )


@define_figure(
    "figS5_additivity_each",
    "Each participant's additivity (S5 Fig)",
    "Mean estimates, with the fitted excess as a line. Marks above the diagonal are super-additive.",
)
def plot_participant_additivity(results: Results) -> Figure | None:
    if results.additivity.empty:
        return None
    means, fits = make_additivity_table(compute_cell_means(results.study.estimation.all_trials)), {}
    for row in results.additivity.query("level == 'participant'").itertuples():
        endpoints = np.array([max(0, -row.b), 1])
        fits[row.participant, row.n_points] = (endpoints, endpoints + row.b)
    return _plot_tiles(
        results, means.assign(x=means.S, y=means.halves), fits, "Estimate of the whole", "Sum of the halves"
    )


def _plot_tiles(results: Results, points: pd.DataFrame, fits: FittedLines, x_label: str, y_label: str) -> Figure | None:
    """Plot all tiles in a single Axes, because creating a hundred Axes takes ten seconds."""
    participant_ids = list(points.participant.unique())
    if len(participant_ids) < 2:
        return None
    column_count = min(len(participant_ids), max(6, math.ceil(math.sqrt(len(participant_ids)))))
    row_count, width = math.ceil(len(participant_ids) / column_count), COLUMN_WIDTH if column_count < 4 else PAGE_WIDTH
    figure = make_figure(width, 0.6 + row_count * (width - 0.5) / column_count)
    axes = figure.subplots()
    tile_size = math.ceil(10 * max(1, points.y.max(), *(y.max() for _, y in fits.values()))) / 10
    lefts, bottoms = _TILE_PITCH * tile_size * np.arange(column_count), -_TILE_PITCH * tile_size * np.arange(row_count)
    origins = {
        participant_id: np.array([lefts[index % column_count], bottoms[index // column_count]])
        for index, participant_id in enumerate(participant_ids)
    }
    outline = tile_size * np.array([(1, 0), (0, 0), (0, 1), (0, 0), (1, 1)])  # two axes, and the diagonal
    axes.add_collection(LineCollection([origin + outline for origin in origins.values()], color=GREY, lw=0.5))
    for participant_id, (left, bottom) in origins.items():
        axes.text(left + 0.05 * tile_size, bottom + tile_size, participant_id, va="top", size="small", clip_on=True)
    for n, colour, marker in zip(results.study.protocol.estimation.n_points, cycle(COLOURS), cycle(MARKERS)):
        lines = [
            origins[participant_id] + np.column_stack(fits[participant_id, n])
            for participant_id in participant_ids
            if (participant_id, n) in fits
        ]
        axes.add_collection(LineCollection(lines, color=colour, lw=0.6))
        size_points = points[points.n_points == n]
        positions = size_points[["x", "y"]].to_numpy() + np.reshape(
            [origins[participant_id] for participant_id in size_points.participant], (-1, 2)
        )
        axes.plot(*positions.T, marker, color=colour, markersize=min(2.2, 14 / column_count), mew=0, label=f"{n} dots")
    ticks = (0, 0.5, 1) if column_count <= 8 else (0, 1)
    for axis, starts in ((axes.xaxis, lefts), (axes.yaxis, bottoms)):
        axis.set_ticks(np.add.outer(starts, ticks).ravel(), [f"{tick:g}" for tick in ticks] * len(starts), size="small")
    axes.set(xlabel=x_label, ylabel=y_label, frame_on=False)
    axes.set(xlim=(-0.03, lefts[-1] + tile_size + 0.03), ylim=(bottoms[-1] - 0.03, tile_size + 0.03))
    add_legend_above(figure, axes.get_lines())
    return figure
