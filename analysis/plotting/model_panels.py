"""Model comparison panels that both tasks use."""

import pandas as pd
from matplotlib.axes import Axes

from dbayes.analysis.labels import get_label
from dbayes.analysis.plotting.means import plot_means
from dbayes.analysis.plotting.style import (
    BLUE,
    GREY,
    LAPSE_MARKER,
    OPEN_CIRCLE,
    make_jitter,
    plot_diagonal,
    plot_trial_scatter,
)
from dbayes.analysis.tables.results import Results, select_summary_rows
from dbayes.conditions.tasks.base import TaskName


def select_reported_models(results: Results, task: TaskName) -> pd.DataFrame:
    """Select the rows of `held_out` to report, best first: the two best models, and those with `always_report`."""
    rows = select_summary_rows(results.held_out[results.held_out.task == task])
    rows = rows.sort_values(["is_best", "log_likelihood"], ascending=False)
    is_top_two = rows.model.isin(rows.model.head(2))
    return rows[is_top_two | rows.model.map(lambda name: results.models[name].always_report).astype(bool)]


def plot_held_out_panel(axes: Axes, results: Results, task: TaskName) -> None:
    """Plot each model's held-out log likelihood minus the best model's, per participant and as a mean."""
    reported = select_reported_models(results, task)
    participant_rows = results.held_out.query("task == @task and level == 'participant'")
    participant_rows = participant_rows[participant_rows.participant.isin(results.study.tasks[task].included_trials)]
    scores = participant_rows.pivot(index="participant", columns="model", values="log_likelihood")
    axes.axvline(0, color=GREY, linewidth=0.8)
    for row_index, row in enumerate(reported.itertuples()):
        differences = (scores[row.model] - scores[reported.model.iloc[0]]).dropna()
        if len(differences) > 1 and not row.is_best:
            axes.plot(differences, row_index + make_jitter(len(differences)), color=BLUE, **OPEN_CIRCLE)
        half_width = 0 if row.is_best else row.behind_best_high - row.behind_best
        plot_means(axes, -row.behind_best, row_index, None, BLUE, x_error=half_width)
    axes.set_yticks(range(len(reported)), reported.model.map(get_label))
    axes.set(xlabel="Held-out log likelihood minus the best model's", ylim=(len(reported) - 0.5, -0.5))


def split_inliers_and_lapses(
    trials: pd.DataFrame, results: Results, task: TaskName
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Split `trials`, any table with the columns `participant` and `trial`, into inliers and probable lapses."""
    key, outliers = ["participant", "trial"], results.outliers[results.outliers.task == task]
    is_lapse = pd.MultiIndex.from_frame(trials[key]).isin(pd.MultiIndex.from_frame(outliers[key]))
    return trials[~is_lapse], trials[is_lapse]


def plot_trials_panel(axes: Axes, results: Results, task: TaskName) -> None:
    """Plot every response against its prediction, and mark the probable lapses."""
    trials = results.trial_fits[results.trial_fits.task == task]
    inliers, lapses = trials[~trials.is_slip], trials[trials.is_slip]
    values = trials[["response", "predicted"]].to_numpy()
    margin = 0.04 * (values.max() - values.min()) + 1e-3
    plot_diagonal(axes, values.min() - margin, values.max() + margin)
    plot_trial_scatter(axes, inliers.predicted, inliers.response, BLUE)
    if len(lapses):
        axes.plot(lapses.predicted, lapses.response, label=f"Probable slip ({len(lapses)})", **LAPSE_MARKER)
        axes.legend(loc="upper left", frameon=True)
