"""How each estimation model predicts single trials."""

from matplotlib.figure import Figure

from dbayes.analysis.plotting.figure_spec import define_figure
from dbayes.analysis.plotting.model_checks import CAPTION, plot_model_checks
from dbayes.analysis.plotting.model_panels import plot_held_out_panel, plot_trials_panel, select_reported_models
from dbayes.analysis.plotting.style import make_panels
from dbayes.analysis.tables.results import Results


@define_figure(
    "estimation_models",
    "Estimation models",
    "A: how well each model predicts trials that it was not fitted to; further right is better. Open circles are "
    "participants, and diamonds are means with their 95% intervals. B: every estimate against the prediction of that "
    "participant's best model. Crosses are probable slips.",
)
def plot_models(results: Results) -> Figure | None:
    if select_reported_models(results, "estimation").empty:
        return None
    figure, (comparison_axes, trial_axes) = make_panels(2, max_column_count=2, height=2.5)
    plot_held_out_panel(comparison_axes, results, "estimation")
    comparison_axes.set_title("Model comparison")
    plot_trials_panel(trial_axes, results, "estimation")
    trial_axes.set(title="Single trials", xlabel="Predicted estimate", ylabel="Estimate")
    return figure


@define_figure("estimation_checks", "Checks of the estimation models", CAPTION)
def plot_estimation_checks(results: Results) -> Figure | None:
    return plot_model_checks(results, "estimation", unit="")
