"""Do participants who distort probabilities, or count dots, also decide differently?"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy import stats

from dbayes.analysis.labels import get_label, get_unit_suffix
from dbayes.analysis.measures.parameters import make_parameter_measures
from dbayes.analysis.plotting.figure_spec import define_figure
from dbayes.analysis.plotting.section import Section
from dbayes.analysis.plotting.style import BLUE, OPEN_CIRCLE, make_panels
from dbayes.analysis.stats.apa import format_p, format_without_leading_zero
from dbayes.analysis.stats.inference import ALPHA, adjust_p_holm
from dbayes.analysis.tables.results import Results
from dbayes.analysis.tables.rows import Rows
from dbayes.analysis.tasks.base import CellAnalysis

MIN_PARTICIPANT_COUNT = 8
# Each parameter, and the model that it is taken from.
ESTIMATION_PARAMETERS = {"gamma": "llo_ideal", "count_weight": "mixture"}
DECISION_PARAMETERS = {"w": "blend", "boundary_mm": "blend"}


@dataclass(frozen=True)
class TaskCorrelations:
    """`values` has one row per participant and one column per parameter; `correlations` has one row per pair."""

    values: pd.DataFrame
    correlations: pd.DataFrame

    def make_rows(self) -> Iterator[Rows]:
        yield Results.between_tasks.make_rows(self.correlations)


def correlate_tasks(analysis: CellAnalysis) -> Iterator[TaskCorrelations]:
    parameters = ESTIMATION_PARAMETERS | DECISION_PARAMETERS
    columns = {name: _get_parameter_values(analysis, model, name) for name, model in parameters.items()}
    values = pd.DataFrame(columns, dtype=float).dropna()
    if len(values) < MIN_PARTICIPANT_COUNT or (values.nunique() < 2).any():
        return
    rows = []
    for decision, estimation in product(DECISION_PARAMETERS, ESTIMATION_PARAMETERS):
        # Spearman's ρ, because one participant's parameters can be extreme. The interval is Bonett and Wright's (2000).
        r, p = stats.spearmanr(values[estimation], values[decision])
        half_width = stats.norm.ppf(1 - ALPHA / 2) * math.sqrt((1 + r**2 / 2) / (len(values) - 3))
        low, high = np.tanh(np.arctanh(np.clip(r, -0.999999, 0.999999)) + np.array([-half_width, half_width]))
        rows.append({"estimation": estimation, "decision": decision, "r": r, "low": low, "high": high, "p": p})
    table = pd.DataFrame(rows)
    yield TaskCorrelations(values, table.assign(p_holm=adjust_p_holm(table.p.to_numpy()), n=len(values)))


def _get_parameter_values(analysis: CellAnalysis, model_name: str, name: str) -> Mapping[str, float]:
    """Return the included participants' values. For a constant, take that of the largest penalty."""
    measures = make_parameter_measures(analysis.models[model_name], [analysis.data.protocol], [name])
    if not measures:  # a user's model has replaced the built-in one
        return {}
    measure = min(measures, key=lambda measure: measure.penalty or 0)
    participant_ids = list(analysis.data.tasks[measure.task].included_trials)
    estimates = measure.estimate_participants([analysis.participants[measure.task][key] for key in participant_ids])
    return {key: estimate.value for key, estimate in zip(participant_ids, estimates) if estimate}


@define_figure(
    "between_tasks",
    "Correlations between the tasks",
    "Each circle is a participant; above each panel is Spearman's ρ with its 95% interval. γ is from the model LLO of "
    "ideal and the weight of counting from Mixture, both as means over sample sizes. w and B, at the largest penalty, "
    "are from Blend. Noise in each person's parameters weakens any correlation.",
)
def plot_correlations(results: Results) -> Figure | None:
    for output in results.get_outputs(TaskCorrelations):
        figure, all_axes = make_panels(
            len(output.correlations), max_column_count=2 * len(DECISION_PARAMETERS), height=1.9
        )
        for axes, row in zip(all_axes, output.correlations.itertuples()):
            axes.plot(output.values[row.estimation], output.values[row.decision], color=BLUE, **OPEN_CIRCLE)
            r, low, high = map(format_without_leading_zero, (row.r, row.low, row.high))
            y_label = get_label(row.decision) + (" (mm)" if get_unit_suffix(row.decision) else "")
            axes.set(title=f"ρ = {r} [{low}, {high}]", xlabel=get_label(row.estimation), ylabel=y_label)
        return figure
    return None


def format_correlations(results: Results) -> Iterator[str]:
    for row in results.between_tasks.itertuples():
        verb = "correlated" if row.p_holm < ALPHA else "did not correlate significantly"
        r, low, high = map(format_without_leading_zero, (row.r, row.low, row.high))
        yield (
            f"Across participants, {get_label(row.estimation)} in estimation {verb} with {get_label(row.decision)} in "
            f"decisions, ρ({row.n - 2}) = {r}, 95% CI [{low}, {high}], {format_p(row.p_holm)} (Holm-corrected p)."
        )


BETWEEN_TASKS_SECTION = Section(
    "between", "Between the tasks", [plot_correlations], format_sentences=format_correlations
)
