"""S8–S10 Figs: the ideal observer's computation under the study's protocol."""

from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dbayes.analysis.plotting.figure_spec import define_figure
from dbayes.analysis.plotting.style import (
    BLUE,
    LINE_STYLES,
    RED,
    add_legend_above,
    get_colormap_colours,
    get_penalty_colours,
    get_text_colour,
    make_legend_handle,
    make_panels,
    make_penalty_handles,
)
from dbayes.analysis.sigma_posterior import SigmaInference
from dbayes.analysis.tables.results import Results
from dbayes.analysis.tasks.decision.ideal_observer import get_ideal_observer
from dbayes.conditions.arrays import Floats
from dbayes.conditions.design.reward import compute_expected_score, compute_score
from dbayes.conditions.formatting import format_number
from dbayes.conditions.stimuli.population import Population, compute_prior_density
from dbayes.conditions.tasks.decision import Condition


@define_figure(
    "figS8_ideal_observer",
    "The ideal observer's steps (S8 Fig)",
    "For a typical sample of the smallest size and the largest penalty. A: prior × likelihood gives the "
    "posterior on the spread. B: three spreads at the best set point, against the score. C: the expected "
    "score for each spread. D: its average over the posterior, which peaks at the best set point.",
)
def plot_ideal_observer_steps(results: Results) -> Figure | None:
    if not results.study.decision.all_trials or not results.study.protocol.population.is_gaussian:
        return None
    protocol, observer = results.study.protocol, get_ideal_observer(results.options)
    population, task = protocol.population, protocol.decision
    n, penalty = min(task.n_points), min(task.penalties)
    min_sigma_mm, mid_sigma_mm, max_sigma_mm = np.linspace(population.sigma_min_mm, population.sigma_max_mm, 3)
    sum_squares_mm2 = np.array([mid_sigma_mm**2 * observer.inference.get_degrees_of_freedom(n)])
    optimum = observer.optimize_for_sum_squares(protocol, Condition(n, penalty), sum_squares_mm2)
    optimal_mm = optimum.set_point_mm.item()
    figure, (posterior_axes, outcome_axes, by_sigma_axes, average_axes) = make_panels(4, max_column_count=2, height=2.1)

    _plot_posterior(posterior_axes, observer.inference, population, sum_squares_mm2, n)
    posterior_axes.set_title(f"{n} dots with SD {mid_sigma_mm:g} mm")

    height_mm = np.linspace(
        min(task.boundary_mm - 6 * max_sigma_mm, optimal_mm - 3 * max_sigma_mm),
        task.boundary_mm + 1.5 * max_sigma_mm,
        300,
    )
    outcome_axes.plot(height_mm, compute_score(task, height_mm, penalty), color=RED, label="Score")
    density_scale = max(task.max_score, -penalty / 2)
    for sigma_mm, colour in zip(
        np.unique([min_sigma_mm, mid_sigma_mm, max_sigma_mm]), get_colormap_colours([0, 0.35, 0.7])
    ):
        density = density_scale * min_sigma_mm / sigma_mm * np.exp(-(((height_mm - optimal_mm) / sigma_mm) ** 2) / 2)
        outcome_axes.plot(height_mm, density, color=colour, label=f"SD {sigma_mm:g} mm")
        by_sigma_axes.plot(height_mm, compute_expected_score(task, height_mm, sigma_mm, penalty), color=colour)
    outcome_axes.set_title(f"Outcomes, penalty {format_number(penalty)}")
    outcome_axes.set(xlabel="Height of the new dot (mm)", ylabel="Score; density (scaled)")
    outcome_axes.legend(loc="lower left")
    by_sigma_axes.set_title("For each spread")

    posterior = observer.inference.compute_posterior(population, sum_squares_mm2, n)
    averaged = posterior.weights @ compute_expected_score(task, height_mm, posterior.sigma_mm[:, None], penalty)
    average_axes.plot(height_mm, averaged.ravel(), color=get_text_colour())
    average_axes.plot(optimal_mm, optimum.expected_score, "D", color=RED, markersize=5)
    average_axes.set_title(f"Best set point: {optimal_mm:.1f} mm")
    for axes in (by_sigma_axes, average_axes):
        axes.set(xlabel="Set point (mm)", xlim=(height_mm.min(), task.boundary_mm))
        axes.set(ylabel="Expected score", ylim=(0, task.max_score))
    return figure


def _plot_posterior(
    axes: Axes, inference: SigmaInference, population: Population, sum_squares_mm2: Floats, n: int
) -> None:
    low, high = population.sigma_min_mm, population.sigma_max_mm
    sigma_mm = np.sort([*np.linspace(low / 2, 1.5 * high, 200), low, high])
    prior = compute_prior_density(inference.get_prior(population), sigma_mm)
    likelihood = inference.compute_likelihood(sigma_mm, sum_squares_mm2, n).ravel()
    posterior = prior * likelihood
    axes.plot(sigma_mm, prior / prior.max(), ":", color=get_text_colour(), label="Prior")
    axes.plot(sigma_mm, likelihood, "--", color=RED, label="Likelihood")
    axes.fill_between(sigma_mm, posterior / posterior.max(), color=BLUE, alpha=0.4, linewidth=0, label="Posterior")
    axes.set(xlabel="Population SD (mm)", ylabel="Relative weight")
    axes.legend(loc="upper right")


@define_figure(
    "figS9_S10_ideal_curves",
    "Likelihood and best set point (S9 and S10 Figs)",
    "A: the likelihood of the population's spread, for samples with a small, middling and large SD; larger "
    "samples give sharper peaks. B: the best set point for each sample SD; it is flat if the spread is fixed.",
)
def plot_ideal_observer_curves(results: Results) -> Figure | None:
    if not results.study.decision.all_trials or not results.study.protocol.population.is_gaussian:
        return None
    protocol, observer = results.study.protocol, get_ideal_observer(results.options)
    low, high = protocol.population.sigma_min_mm, protocol.population.sigma_max_mm
    sd_mm = np.linspace(0.4 * low, 1.7 * high, 200)
    figure, (likelihood_axes, set_point_axes) = make_panels(2, max_column_count=2, height=2.5)

    task = protocol.decision
    for n, line_style in zip(task.n_points, cycle(LINE_STYLES)):
        sum_squares_mm2 = np.linspace(low, high, 3) ** 2 * observer.inference.get_degrees_of_freedom(n)
        likelihood_axes.plot(
            sd_mm,
            observer.inference.compute_likelihood(sd_mm, sum_squares_mm2, n).T,
            line_style,
            color=get_text_colour(),
            lw=0.7,
        )
    likelihood_axes.set(title="Likelihood", xlabel="Population SD (mm)", ylabel="Relative likelihood")

    line_styles = dict(zip(task.n_points, cycle(LINE_STYLES)))
    for condition in task.conditions:
        sum_squares_mm2 = sd_mm**2 * observer.inference.get_degrees_of_freedom(condition.n_points)
        optimal_mm = observer.optimize_for_sum_squares(protocol, condition, sum_squares_mm2).set_point_mm
        set_point_axes.plot(
            sd_mm, optimal_mm, line_styles[condition.n_points], color=get_penalty_colours(task)[condition.penalty]
        )
    set_point_axes.set(title="Best set point", xlabel="Sample SD (mm)", ylabel="Set point (mm)")
    add_legend_above(
        figure,
        [
            *(
                make_legend_handle(f"{n} dots", color=get_text_colour(), ls=line_style)
                for n, line_style in line_styles.items()
            ),
            *make_penalty_handles(task),
        ],
    )
    return figure
