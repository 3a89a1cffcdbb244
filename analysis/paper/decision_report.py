"""The figure, tables and Methods of the paper's comparison of decision models by least squares."""

from collections.abc import Iterator
from dataclasses import replace

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dbayes.analysis.fitting.result import NOISE
from dbayes.analysis.labels import get_label
from dbayes.analysis.plotting import table_layouts as layouts
from dbayes.analysis.plotting.means import compute_half_width, plot_means
from dbayes.analysis.plotting.section import Section, TableContent
from dbayes.analysis.plotting.style import BLUE, GREY, OPEN_CIRCLE, make_jitter
from dbayes.analysis.tables.results import Results, select_summary_rows
from dbayes.analysis.tasks.decision.figures.models import plot_model_overview, plot_models
from dbayes.analysis.tasks.decision.ideal_observer import get_ideal_observer
from dbayes.analysis.tasks.decision.methods_text import describe_influence_method


def plot_least_squares_models(results: Results) -> Figure | None:
    fitted, ideal = list(results.model_comparison.model), get_ideal_observer(results.options).name
    if "max_point" not in fitted:
        return None
    names = list(dict.fromkeys([ideal, "max_point", *fitted]))
    return plot_model_overview(results, names, lambda axes: _plot_aicc_differences(axes, results, names, ideal))


def _plot_aicc_differences(axes: Axes, results: Results, names: list[str], ideal: str) -> None:
    fits = results.select_included_decisions(results.decision_models)
    aicc = fits.pivot(index="participant", columns="model", values="aicc")[names].dropna()
    axes.axvline(0, color=GREY, linewidth=0.8)
    for row_index, name in enumerate(names):
        differences = aicc[name] - aicc[ideal]
        axes.plot(differences, row_index + make_jitter(len(differences)), color=BLUE, **OPEN_CIRCLE)
        plot_means(axes, differences.mean(), row_index, None, BLUE, compute_half_width(differences.sem(), len(aicc)))
    axes.set_yticks(range(len(names)), map(get_label, names))
    axes.set(xlabel=f"AICc minus that of {get_label(ideal)}", ylim=(len(names) - 0.5, -0.5))


def select_model_tables(results: Results) -> Iterator[TableContent]:
    if len(results.study.decision.all_trials) < 2:
        yield layouts.DECISION_MODELS, results.decision_models
    else:
        yield layouts.MODEL_COMPARISON, results.model_comparison
    yield layouts.DECISION_PARAMETERS, select_summary_rows(results.decision_parameters)


def select_participant_model_tables(results: Results) -> Iterator[TableContent]:
    yield layouts.DECISION_MODELS, results.decision_models
    yield layouts.DECISION_PARAMETERS, results.decision_parameters[results.decision_parameters.parameter != NOISE.name]


def describe_analysis(results: Results) -> Iterator[str]:
    if len(results.decision_models):
        yield (
            "Decision models were fitted to each participant's set points by least squares and compared by AICc, "
            "not counting the noise SD as a parameter."
        )
    yield from describe_influence_method(results)


MODELS_SECTION = Section(
    "models",
    "Decision models",
    [replace(plot_models, plot=plot_least_squares_models)],
    select_model_tables,
    select_participant_model_tables,
)
