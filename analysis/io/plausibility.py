"""Plausibility checks of imported trials: a wrong unit, origin or protocol would silently give wrong results."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from dbayes.analysis.data.decision_trials import MIN_CONDITION_PROPORTION
from dbayes.conditions.design.protocol import Protocol
from dbayes.conditions.storage.records import DecisionRow, TrialRow
from dbayes.conditions.tasks.decision import DecisionSettings

MAX_MEDIAN_RT_S = 100
# The t statistic above which set points are taken to rise with the dots; about 1 in 700 imports exceeds it by chance.
_INVERSION_T = 3


def find_implausible_unit(rows: Sequence[TrialRow], protocol: Protocol) -> str | None:
    low, high = protocol.population.sigma_min_mm, protocol.population.sigma_max_mm
    dots_mm = np.array([y for row in rows for y in row.sample_y_mm])
    rms_mm = np.sqrt(np.mean(dots_mm**2)) if len(dots_mm) > 50 else low
    if not 0.75 * low <= rms_mm <= 1.25 * high:
        return (
            f"the dots lie {rms_mm:.3g} from 0 (RMS), and the protocol's SD is {low:g} to {high:g} mm. Give them in "
            "mm from the population mean, as with --column sample_y_mm=NAME*0.27, or change the protocol's population."
        )
    if message := find_implausible_set_points(
        [row.set_point_mm for row in _select_answered_decisions(rows)], protocol.decision
    ):
        return f"{message} Give mm from the start, as with --column set_point_mm=NAME*0.27, or change the protocol."
    if (times_s := [row.rt_s for row in rows if row.rt_s]) and np.median(times_s) > MAX_MEDIAN_RT_S:
        return f"the median response time is {np.median(times_s):.0f} s. For ms, give --column rt_s=NAME*0.001."
    return None


def find_implausible_set_points(set_points_mm: Sequence[float | None], task: DecisionSettings) -> str | None:
    if not set_points_mm or task.reward:
        return None
    median_mm = np.median(np.array(set_points_mm, dtype=float))
    if 0.4 < median_mm / task.boundary_mm < 1.15:
        return None
    return f"the median set point is {median_mm:.4g}, and the protocol's boundary is at {task.boundary_mm:g} mm."


def find_implausible_response(row: TrialRow, protocol: Protocol) -> str | None:
    """Return a message if the set point is so far from the start and the boundary that it cannot be on a screen."""
    boundary_mm = protocol.decision.boundary_mm
    if not isinstance(row, DecisionRow) or -boundary_mm <= (row.set_point_mm or 0) <= 3 * boundary_mm:
        return None
    return (
        f"set_point_mm is {row.set_point_mm:g}, far beyond the start or the boundary at {boundary_mm:g} mm. Correct it "
        "or, if it means no value, declare the file's code with --missing."
    )


def find_condition_mismatch(rows_by_session: Sequence[Sequence[TrialRow]], task: DecisionSettings) -> str | None:
    """Return a message if every participant has too few trials of some condition to count in group results."""
    counts = [
        Counter((row.n_points, row.penalty) for row in _select_answered_decisions(rows)) for rows in rows_by_session
    ]
    min_trial_count = MIN_CONDITION_PROPORTION * task.presentations_per_condition
    is_included = (
        all(condition_counts[condition] >= min_trial_count for condition in task.conditions)
        for condition_counts in counts
    )
    if len(counts) < 2 or not any(counts) or any(is_included):
        return None
    sizes = sorted({n for condition_counts in counts for n, _ in condition_counts})
    penalties = sorted({penalty for condition_counts in counts for _, penalty in condition_counts}, reverse=True)
    trials_per_condition = math.ceil(max(map(len, rows_by_session)) / len(sizes) / len(penalties))
    conditions = f"n_points: {sizes}, penalties: [{', '.join(f'{penalty:g}' for penalty in penalties)}]"
    return (
        f"no participant has {min_trial_count:g} trials of each of the protocol's conditions, so none would count in "
        "the group. Use a protocol file that describes what was run, such as one with the two lines 'extends: paper' "
        f"and 'decision: {{{conditions}, trials_per_condition: {trials_per_condition}, blocks: 1}}'."
    )


def is_y_axis_inverted(rows_by_session: Sequence[Sequence[TrialRow]]) -> bool:
    """Return whether set points rise with the dots' midrange, within participants and conditions.

    Participants lower the set point when the highest dot is high, and the ideal observer ignores the midrange. The
    dots' RMS, which inversion does not change, is partialled out.
    """
    values_by_condition = defaultdict(list)
    for session_index, rows in enumerate(rows_by_session):
        for row in _select_answered_decisions(rows):
            rms_mm = math.hypot(*row.sample_y_mm) / math.sqrt(len(row.sample_y_mm))
            values_by_condition[session_index, row.n_points, row.penalty].append(
                (rms_mm, max(row.sample_y_mm) + min(row.sample_y_mm), row.set_point_mm)
            )
    centred = [values - values.mean(axis=0) for values in map(np.array, values_by_condition.values())]
    df = sum(map(len, centred)) - len(centred) - 2
    if df < 10:
        return False
    spreads, variables = np.hsplit(np.concatenate(centred), [1])
    midranges, set_points = (variables - spreads @ np.linalg.lstsq(spreads, variables)[0]).T
    min_correlation = max(0.1, _INVERSION_T / math.sqrt(df + _INVERSION_T**2))
    # The constant is for set points without variance, whose residuals are rounding errors.
    return bool(
        midranges @ set_points > min_correlation * np.linalg.norm(midranges) * np.linalg.norm(set_points) + 1e-6
    )


def _select_answered_decisions(rows: Sequence[TrialRow]) -> list[DecisionRow]:
    return [row for row in rows if isinstance(row, DecisionRow) and not row.missed]
