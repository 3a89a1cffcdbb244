"""Means with 95 % intervals: over participants for a group, and over trials for a single participant."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from dbayes.analysis.plotting.style import get_text_colour
from dbayes.analysis.stats.inference import compute_t_critical

MAX_BIN_COUNT = 6


def compute_half_width(sem: Any, n: Any) -> Any:
    return compute_t_critical(np.asarray(n, dtype=float) - 1) * np.asarray(sem, dtype=float)


def compute_means_by(trials: pd.DataFrame, by: str | list[str], column: str) -> pd.DataFrame:
    """Compute the `mean` of `column` and the `half_width` of its interval, for each value of `by`."""
    keys = [by] if isinstance(by, str) else by
    if trials.participant.nunique() > 1:
        trials = trials.groupby(["participant", *keys], as_index=False)[column].mean()
    summary = trials.groupby(keys)[column].agg(["mean", "sem", "count"])
    return summary.assign(half_width=compute_half_width(summary["sem"], summary["count"]))


def compute_binned_means(trials: pd.DataFrame, x: str, y: str) -> pd.DataFrame:
    """Compute the means of `y` as `compute_means_by` does, in quantile bins of `x`, with each bin's mean `x`."""
    bin_count = max(min(MAX_BIN_COUNT, len(trials) // 5), 1)
    trials = trials.assign(bin=(trials[x].rank(method="first") - 1) * bin_count // len(trials))
    return compute_means_by(trials, "bin", y).assign(x=compute_means_by(trials, "bin", x)["mean"])


def plot_means(axes: Axes, x: Any, y: Any, y_error: Any, colour: Any, x_error: Any = None, **properties: Any) -> Any:
    """Plot means with error bars. `y_error` and `x_error` are the half-widths of the intervals."""
    defaults = {"fmt": "D", "color": get_text_colour(), "mfc": colour, "ms": 4, "mew": 0.5, "lw": 0.8, "zorder": 4}
    return axes.errorbar(x, y, y_error, x_error, **(defaults | properties))
