"""Residual diagnostics of the participants' best models, for either task."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import stats

from dbayes.analysis.plotting.means import compute_binned_means, compute_means_by, plot_means
from dbayes.analysis.plotting.style import BLUE, GREY, RED, get_text_colour, make_panels, plot_trial_scatter
from dbayes.analysis.tables.results import Results
from dbayes.conditions.tasks.base import TaskName

CAPTION = (
    "A residual is a response minus the prediction of that participant's best model; probable slips are left out. "
    "A: residuals of single trials, and their means in bins; a model of the right shape keeps these at 0. "
    "B: residuals in units of each participant's own spread, beside the noise that the fits assume and a Gaussian. "
    "C: the correlation of each residual with earlier ones, which the fits take to be 0. Bars are 95% intervals."
)
LAGS = range(1, 6)
MIN_TRIAL_COUNT = 20


def plot_model_checks(results: Results, task: TaskName, unit: str) -> Figure | None:
    trials = results.trial_fits[results.trial_fits.task == task]
    trials = trials[~trials.is_slip.astype(bool)]
    if len(trials) < MIN_TRIAL_COUNT:
        return None
    trials = trials.assign(residual=trials.response - trials.predicted)
    figure, (residual_axes, distribution_axes, autocorrelation_axes) = make_panels(3, max_column_count=3)
    for axes in (residual_axes, autocorrelation_axes):
        axes.axhline(0, color=GREY, linewidth=0.7)
    plot_trial_scatter(residual_axes, trials.predicted, trials.residual, BLUE)
    means = compute_binned_means(trials, "predicted", "residual")
    plot_means(residual_axes, means.x, means["mean"], means.half_width, RED)
    residual_axes.set(title="Shape", xlabel=f"Prediction{unit}", ylabel=f"Residual{unit}")
    _plot_residual_distribution(distribution_axes, trials)
    _plot_autocorrelation(autocorrelation_axes, trials)
    return figure


def _plot_residual_distribution(axes: Axes, trials: pd.DataFrame) -> None:
    """Plot the residuals' histogram and two reference densities, all scaled to a median absolute value of 1."""
    median_size = trials.residual.abs().groupby(trials.participant).transform("median")
    scaled, edges = trials.residual / median_size.clip(lower=1e-9), np.linspace(-8, 8, 41)
    counts, _ = np.histogram(scaled, edges)
    axes.stairs(counts / len(scaled) / np.diff(edges), edges, fill=True, color=BLUE, alpha=0.4)
    x = np.linspace(-8, 8, 200)
    for distribution, label, line_style in ((stats.t(4), "Assumed", "-"), (stats.norm(), "Gaussian", ":")):
        axes.plot(
            x,
            distribution.ppf(0.75) * distribution.pdf(x * distribution.ppf(0.75)),
            line_style,
            color=get_text_colour(),
            label=label,
        )
    axes.set(title="Noise", xlabel="Residual ÷ median size", ylabel="Density")
    axes.legend(loc="upper right", borderaxespad=0, handlelength=1.2)


def _plot_autocorrelation(axes: Axes, trials: pd.DataFrame) -> None:
    """Plot the mean product of standardized residuals at each lag in `LAGS`."""
    by_participant = trials.groupby("participant").residual
    trials = trials.assign(z=(trials.residual - by_participant.transform("mean")) / by_participant.transform("std"))
    trials = trials[["participant", "trial", "z"]]
    pairs = pd.concat(
        trials.merge(trials.assign(trial=trials.trial + lag, lag=lag), on=["participant", "trial"]) for lag in LAGS
    )
    means = compute_means_by(pairs.assign(product=pairs.z_x * pairs.z_y), "lag", "product")
    plot_means(axes, means.index, means["mean"], means.half_width, BLUE)
    axes.set(title="Independence", xlabel="Trials apart", ylabel="Correlation", xticks=LAGS)
