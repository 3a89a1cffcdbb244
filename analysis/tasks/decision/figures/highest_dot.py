"""Set points against the highest dot, for single trials."""

import pandas as pd
from matplotlib.figure import Figure
from numpy.polynomial import Polynomial

from dbayes.analysis.plotting.figure_spec import define_figure
from dbayes.analysis.plotting.means import compute_binned_means, plot_means
from dbayes.analysis.plotting.model_panels import split_inliers_and_lapses
from dbayes.analysis.plotting.style import (
    BLUE,
    GREEN,
    LAPSE_MARKER,
    RED,
    add_legend_above,
    format_condition_title,
    get_text_colour,
    label_outer_axes,
    make_condition_panels,
    make_legend_handle,
    plot_trial_scatter,
)
from dbayes.analysis.tables.results import Results
from dbayes.analysis.tasks.decision.figures.performance import list_present_conditions, select_condition
from dbayes.analysis.tasks.decision.ideal_observer import get_ideal_observer


@define_figure(
    "highest_dot",
    "Set point against the highest dot",
    "Each small mark is one trial; diamonds are means of bins, with 95% intervals. In each panel, every participant's "
    "trials are moved up or down together to the group's mean. Lines are fitted through predictions for the same "
    "trials, moved to the same mean, so only their slopes are to be compared. Probable slips are neither moved nor in "
    "the means.",
)
def plot_highest_dot(results: Results) -> Figure | None:
    table = results.select_included_decisions(results.set_points)
    ideal_column = f"{get_ideal_observer(results.options).name}_mm"
    inliers, lapses = split_inliers_and_lapses(table, results, "decision")
    conditions = list_present_conditions(inliers, results.study.protocol.decision)
    if not conditions:
        return None
    lines = {"max_point_mm": ("Max-Point", RED, "-"), ideal_column: ("Ideal observer", GREEN, "--")}
    figure, all_axes = make_condition_panels(len(conditions), share="xy")
    for axes, condition in zip(all_axes, conditions):
        trials = _align_participant_means(select_condition(inliers, condition), ["set_point_mm", *lines])
        if len(condition_lapses := select_condition(lapses, condition)):
            axes.plot(condition_lapses.highest_point_mm, condition_lapses.set_point_mm, **LAPSE_MARKER)
        plot_trial_scatter(axes, trials.highest_point_mm, trials.set_point_mm, BLUE)
        means = compute_binned_means(trials, "highest_point_mm", "set_point_mm")
        plot_means(axes, means.x, means["mean"], means.half_width, BLUE, ms=3)
        for column, (_, colour, line_style) in lines.items():
            predicted_trials = trials.dropna(subset=column)
            if predicted_trials.highest_point_mm.nunique() > 1:
                axes.plot(
                    *Polynomial.fit(predicted_trials.highest_point_mm, predicted_trials[column], 1).linspace(2),
                    line_style,
                    color=colour,
                )
        axes.set_title(format_condition_title(condition))
    label_outer_axes(all_axes, "Highest dot (mm)", "Set point (mm)")
    handles = [make_legend_handle(label, color=colour, ls=line_style) for label, colour, line_style in lines.values()]
    if len(lapses):
        handles.append(make_legend_handle("Probable slip", **LAPSE_MARKER))
    add_legend_above(
        figure,
        [make_legend_handle("Measured", color=get_text_colour(), mfc=BLUE, mew=0.5, marker="D", ls="none"), *handles],
    )
    return figure


def _align_participant_means(trials: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """Shift each participant's values in `columns`, so that their mean equals the grand mean set point."""
    values = trials[columns].astype(float)
    aligned = values - values.groupby(trials.participant).transform("mean") + trials.set_point_mm.mean()
    return trials.assign(**aligned)
