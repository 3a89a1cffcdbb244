"""Fig 6: the cost of the fitted distortion in two motor tasks."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dbayes.analysis.plotting.figure_spec import define_figure
from dbayes.analysis.plotting.style import BLUE, GREY, RED, get_text_colour, make_panels
from dbayes.analysis.tables.results import Results, select_summary_rows
from dbayes.analysis.tasks.estimation.costs import REGION_POINTS, compute_believed_points


@define_figure(
    "fig6_costs",
    "What the distortion would cost in motor tasks (Fig 6)",
    "Drawn for the first sample size. A: the expected score by aim, between a penalty circle at 0 mm and "
    "a reward circle at 13.5 mm, truly and as a distorted observer believes; the cost is the drop in the true "
    "curve between the two marked aims. B: each region's probability at the best aim, and how it is seen. "
    "C: two targets that are equally easy to hit, and how they are seen.",
)
def plot_costs(results: Results) -> Figure | None:
    if results.costs.empty:
        return None
    n_points = results.costs.n_points.iloc[0]
    values = results.costs[results.costs.n_points == n_points].set_index("quantity").value
    fit = (
        select_summary_rows(results.distortion)
        .set_index(["n_points", "configuration", "model"])
        .loc[n_points, "S", "llo"]
    )
    has_choice_task = "p_target" in values
    figure, (aiming_axes, region_axes, *choice_axes) = make_panels(3 if has_choice_task else 2, max_column_count=3)
    _plot_aiming_task(aiming_axes, values, fit.gamma, fit.intercept)
    _plot_region_probabilities(region_axes, values)
    for axes in choice_axes:
        _plot_choice_task(axes, values)
    return figure


def _plot_aiming_task(axes: Axes, values: pd.Series, gamma: float, intercept: float) -> None:
    aim_points_mm = np.linspace(11, 20, 60)
    axes.plot(aim_points_mm, compute_believed_points(aim_points_mm, 1, 0), color=get_text_colour(), label="True")
    axes.plot(
        aim_points_mm, compute_believed_points(aim_points_mm, gamma, intercept), "--", color=BLUE, label="Believed"
    )
    axes.plot(values.best_aim_mm, values.best_points, "D", color=RED, markersize=5, label="Best aim")
    axes.plot(values.distorted_aim_mm, values.true_points, "o", color=BLUE, label="Distorted aim")
    cost = values.best_points - values.true_points
    axes.set(title=f"True cost: {cost:z.2f} points", xlabel="Aim (mm)", ylabel="Expected score (points)")
    axes.legend(loc="lower center")


def _plot_region_probabilities(axes: Axes, values: pd.Series) -> None:
    positions = np.arange(len(REGION_POINTS))
    axes.bar(positions - 0.2, [values[f"p_{region}"] for region in REGION_POINTS], 0.4, color=GREY, label="True")
    axes.bar(positions + 0.2, [values[f"seen_{region}"] for region in REGION_POINTS], 0.4, color=BLUE, label="Seen")
    axes.set_xticks(positions, [region.replace("_", "\n") for region in REGION_POINTS])
    axes.set(title="Regions", ylabel="Probability")
    axes.legend(loc="upper left")


def _plot_choice_task(axes: Axes, values: pd.Series) -> None:
    heights = {
        "either,\ntrue": values.p_target,
        "double,\nseen": values.seen_double,
        "single,\nseen": values.seen_single,
    }
    bars = axes.bar(list(heights), list(heights.values()), 0.6, color=[GREY, BLUE, BLUE])
    axes.bar_label(bars, fmt="%.3f")
    axes.set(title="Double and single targets", ylabel="Probability of a hit", ylim=(0, 1))
