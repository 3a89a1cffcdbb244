"""The style that all figures share. Colours are indices into matplotlib's colour cycle, which a user can change."""

import math
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from io import BytesIO
from itertools import chain, cycle, product
from string import ascii_uppercase
from typing import Any, Literal

import numpy as np
from matplotlib import colormaps, rcParams, style
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure, SubFigure
from matplotlib.lines import Line2D

from dbayes.conditions.arrays import Floats
from dbayes.conditions.formatting import format_number
from dbayes.conditions.tasks.decision import Condition, DecisionSettings

COLOURS = tuple(f"C{index}" for index in range(7))
BLUE, RED, GREEN, *_ = COLOURS
GREY = "#8a8a8a"
MARKERS = "os^Dv"
LINE_STYLES = ("-", "--", ":", "-.")
# A journal's column width, page width, and maximum figure height with a caption, in inches.
COLUMN_WIDTH, PAGE_WIDTH, MAX_HEIGHT = 89 / 25.4, 183 / 25.4, 230 / 25.4
# Larger text would not fit those widths, so the figure is scaled up with it.
_MAX_FONT_SIZE = 8
# More markers than this make a PDF slow to write and to open, so they are rasterized.
MAX_VECTOR_MARKER_COUNT = 500
# The marker of a single participant.
OPEN_CIRCLE: dict[str, Any] = {"marker": "o", "linestyle": "none", "fillstyle": "none", "mew": 0.5, "ms": 3}
LAPSE_MARKER: dict[str, Any] = {"marker": "x", "color": RED, "ms": 3.5, "ls": "none"}
RC: dict[str, Any] = {
    # Okabe and Ito's colours, which stay distinct in colour blindness.
    "axes.prop_cycle": "cycler(color=['#0072b2', '#d55e00', '#009e73', '#cc79a7', '#e69f00', '#56b4e9', '#5d3a9b'])",
    "font.size": 7,
    "axes.titlesize": "medium",
    "axes.linewidth": 0.6,
    # A fixed title position avoids matplotlib's slow automatic placement.
    "axes.titley": 1.0,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "legend.handletextpad": 0.4,
    "lines.linewidth": 1.0,
    "lines.markersize": 3.5,
    "figure.dpi": 300,
    "text.parse_math": False,
    # Journals refuse Type 3 fonts.
    "pdf.fonttype": 42,
    # Text stays editable, and the same results give the same file.
    "svg.fonttype": "none",
    "svg.hashsalt": "dbayes",
}


class NotebookFigure(Figure):
    """A figure that a notebook shows even if pyplot was never imported."""

    def _repr_png_(self) -> bytes:
        buffer = BytesIO()
        self.savefig(buffer, format="png", dpi=130)
        return buffer.getvalue()


def use_report_style() -> AbstractContextManager[None]:
    """Apply the report style over matplotlib's defaults, so that a user's rcParams do not affect the files."""
    return style.context(["default", RC])


def get_text_colour() -> Any:
    return rcParams["text.color"]


def make_figure(width: float, height: float) -> Figure:
    scale = max(1, rcParams["font.size"] / _MAX_FONT_SIZE)
    return NotebookFigure((scale * width, scale * min(height, MAX_HEIGHT)), layout="constrained")


def make_panels(
    panel_count: int, max_column_count: int, height: float = 2.2, share: Literal["", "y", "xy"] = ""
) -> tuple[Figure, list[Axes]]:
    """Make `panel_count` panels, row by row, each `height` inches tall. A single column has `COLUMN_WIDTH`."""
    row_count = math.ceil(panel_count / max_column_count)
    column_count = math.ceil(panel_count / row_count)
    figure = make_figure(COLUMN_WIDTH if column_count == 1 else PAGE_WIDTH, row_count * height)
    grid = (
        figure.subplots(row_count, column_count, sharex="x" in share, sharey="y" in share, squeeze=False)
        .ravel()
        .tolist()
    )
    for unused_axes in grid[panel_count:]:
        unused_axes.remove()
    for axes in grid[panel_count - column_count : panel_count]:  # these may have no panel below them
        axes.tick_params(labelbottom=True)
    return figure, grid[:panel_count]


def make_condition_panels(panel_count: int, share: Literal["y", "xy"]) -> tuple[Figure, list[Axes]]:
    return (
        make_panels(panel_count, max_column_count=2, height=2.1, share=share)
        if panel_count <= 4
        else make_panels(panel_count, 4, 1.8, share)
    )


def label_outer_axes(all_axes: Sequence[Axes], x_label: str, y_label: str) -> None:
    """Label the left column and the bottom panels of a grid whose panels all show the same quantities."""
    column_count = sum(axes.get_subplotspec().is_first_row() for axes in all_axes)  # type: ignore[union-attr]
    for axes in all_axes[::column_count]:
        axes.set_ylabel(y_label)
    for axes in all_axes[-column_count:]:
        axes.set_xlabel(x_label)


def add_panel_letters(figure: Figure) -> None:
    """Label the panels that have a title A, B, … Z, AA, AB, …, if there are several."""
    titled_axes = [axes for axes in figure.axes if axes.get_title(rcParams["axes.titlelocation"])]
    letters = chain(ascii_uppercase, map("".join, product(ascii_uppercase, repeat=2)))
    for axes, letter in zip(titled_axes if len(titled_axes) > 1 else (), letters):
        offset = (-3, rcParams["axes.titlepad"])
        axes.annotate(letter, (0, 1), offset, "axes fraction", "offset points", weight="bold", size="large", ha="right")


def get_penalty_colours(task: DecisionSettings) -> dict[float, str]:
    return dict(zip(task.penalties, cycle(COLOURS)))


def get_size_markers(task: DecisionSettings) -> dict[int, str]:
    return dict(zip(task.n_points, cycle(MARKERS)))


def format_condition_title(condition: Condition) -> str:
    return f"{condition.n_points} dots, penalty {format_number(condition.penalty)}"


def make_penalty_handles(task: DecisionSettings) -> list[Line2D]:
    return [
        make_legend_handle(f"Penalty {format_number(penalty)}", color=colour, lw=3)
        for penalty, colour in get_penalty_colours(task).items()
    ]


def make_legend_handle(label: str, **properties: Any) -> Line2D:
    return Line2D([], [], label=label, **properties)


def add_legend_above(figure: Figure | SubFigure, handles: Iterable[Any]) -> None:
    """Add a legend above the panels, where it covers no data, wrapped to the figure's width."""
    handles = list(handles)
    characters_per_row = 19 * figure.bbox.width / figure.dpi * 7 / rcParams["font.size"]
    max_column_count = max(int(characters_per_row / (8 + np.mean([len(handle.get_label()) for handle in handles]))), 1)
    column_count = math.ceil(len(handles) / math.ceil(len(handles) / max_column_count))
    figure.legend(handles=handles, loc="outside upper center", ncols=column_count, columnspacing=1.2, borderpad=0)


def get_colormap_colours(values: Any) -> Floats:
    """Map `values` from 0 to 1 to RGBA colours, shape (values, 4)."""
    return colormaps[rcParams["image.cmap"]](np.asarray(values, dtype=float))


def add_colorbar(figure: Figure, all_axes: Sequence[Axes], label: str) -> None:
    figure.colorbar(ScalarMappable(Normalize(0, 1)), ax=all_axes, label=label, shrink=0.8, aspect=25, pad=0.02)


def plot_diagonal(axes: Axes, low: float, high: float) -> None:
    axes.plot([low, high], [low, high], "--", color=GREY, linewidth=0.7, zorder=0)
    axes.set(xlim=(low, high), ylim=(low, high))


def plot_trial_scatter(axes: Axes, x: Any, y: Any, colour: str) -> None:
    """Plot single trials, with an opacity that decreases with their number."""
    opacity = min(0.6, 10 / math.sqrt(len(x) + 1))
    axes.plot(
        x, y, "o", color=colour, ms=2, mew=0, alpha=opacity, rasterized=len(x) > MAX_VECTOR_MARKER_COUNT, zorder=1
    )


def make_jitter(count: int) -> Floats:
    """Make deterministic offsets, shape (count,), that separate markers. Golden-ratio steps avoid clusters."""
    if count == 1:
        return np.zeros(1)
    return 0.35 * (np.arange(count) * 0.618 % 1 - 0.5)
