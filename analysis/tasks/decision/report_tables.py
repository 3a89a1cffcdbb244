"""The rows that the report prints for the decision task."""

from collections.abc import Iterator

import pandas as pd

from dbayes.analysis.plotting import table_layouts as layouts
from dbayes.analysis.plotting.means import compute_half_width, compute_means_by
from dbayes.analysis.plotting.section import TableContent
from dbayes.analysis.tables.results import Results, select_summary_rows
from dbayes.analysis.tasks.decision.influence import select_highest_rank

_PERFORMANCE_COLUMNS = ("set_point_mm", "normative_mm", "efficiency", "penalty_trials", "median_rt_s")


def select_performance_tables(results: Results) -> Iterator[TableContent]:
    rows, keys = results.select_included_decisions(_add_trial_intervals(results.performance)), ["n_points", "penalty"]
    if len(results.study.decision.included_trials) < 2:
        yield layouts.PERFORMANCE, rows
        return
    table = rows.groupby(keys, sort=False).size().to_frame("n")
    for name in _PERFORMANCE_COLUMNS:
        means = compute_means_by(rows, keys, name)
        table[name] = means["mean"]
        table[f"{name}_low"], table[f"{name}_high"] = means["mean"] - means.half_width, means["mean"] + means.half_width
    yield layouts.PERFORMANCE, table.reset_index()


def select_participant_performance_tables(results: Results) -> Iterator[TableContent]:
    yield layouts.PERFORMANCE, _add_trial_intervals(results.performance)
    yield layouts.CONSISTENCY, results.consistency


def select_influence_tables(results: Results) -> Iterator[TableContent]:
    yield layouts.INFLUENCE, select_highest_rank(select_summary_rows(results.influence))


def select_participant_influence_tables(results: Results) -> Iterator[TableContent]:
    yield layouts.INFLUENCE, select_highest_rank(results.influence)


def _add_trial_intervals(performance: pd.DataFrame) -> pd.DataFrame:
    """Give efficiency in per cent, and add intervals over trials for it and for the set point."""
    table = performance.assign(efficiency=100 * performance.efficiency)
    sems = {"set_point_mm": table.set_point_sem_mm, "efficiency": 100 * table.score_sem / table.expected_score}
    for name in _PERFORMANCE_COLUMNS:
        half_width = compute_half_width(sems.get(name, float("nan")), table.n)
        table[f"{name}_low"], table[f"{name}_high"] = table[name] - half_width, table[name] + half_width
    return table
