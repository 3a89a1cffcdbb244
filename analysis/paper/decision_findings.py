"""The decision task's findings by the paper's own analyses."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from dbayes.analysis.hypotheses.base import HypothesisResult, Verdict
from dbayes.analysis.hypotheses.best_model import summarize_parameters
from dbayes.analysis.hypotheses.formatting import format_estimate, format_sample_size
from dbayes.analysis.labels import get_label
from dbayes.analysis.stats.inference import ALPHA, Interval
from dbayes.analysis.tables.group_test import GroupTest
from dbayes.analysis.tables.rows import Output
from dbayes.analysis.tasks.base import CellAnalysis
from dbayes.analysis.tasks.decision.ideal_observer import get_ideal_observer
from dbayes.analysis.tasks.decision.influence import Influence, describe_influence
from dbayes.analysis.tasks.decision.model_comparison import ModelComparison, compare_information_criteria
from dbayes.analysis.tasks.decision.models import max_point
from dbayes.analysis.tasks.decision.performance import SCORE_TEST_NAME, ConditionMeans, describe_performance
from dbayes.conditions.formatting import format_list, format_number

# A smaller difference in AICc is inconclusive.
MIN_AICC_DIFFERENCE = 2


def compare_models(analysis: CellAnalysis) -> Iterator[Output]:
    return compare_information_criteria(analysis, reports_tests=True)


def report_efficiency(analysis: CellAnalysis) -> Iterator[HypothesisResult]:
    (means,) = analysis.get_outputs(describe_performance, ConditionMeans)
    rows = means.table[means.table.participant.isin(analysis.data.decision.included_trials)]
    rows = rows.dropna(subset="efficiency")
    if rows.empty:
        return
    percentages = 100 * rows.groupby(["n_points", "penalty"]).efficiency.mean()
    is_below_ideal = any(
        test.result and test.result.value < 0 and (test.p_bonferroni or 0) < ALPHA
        for test in analysis.get_outputs(describe_performance, GroupTest)
        if test.name == SCORE_TEST_NAME
    )
    sentence = (
        f"Decisions earned {percentages.mean():.0f}% of what the ideal observer expects "
        f"({_format_range(percentages, '.0f')}% by condition; N = {rows.participant.nunique()})."
    )
    yield _make_result(
        "earns_less_than_ideal", "yes" if is_below_ideal else "unclear", sentence, 1 - percentages.mean() / 100
    )


def report_models(analysis: CellAnalysis) -> Iterator[HypothesisResult]:
    for comparison in analysis.get_outputs(compare_models, ModelComparison):
        summary = comparison.summary
        if len(summary) > 1:
            best, second, *_ = summary.sort_values("aicc", kind="stable").itertuples()
            margin = second.aicc - best.aicc
            is_clear = margin >= MIN_AICC_DIFFERENCE
            detail = f"best for {best.best_for} of {best.n}" if is_clear else "too close to call"
            sentence = (
                f"The decision model with the lowest AICc is {get_label(best.Index)}, by {margin:.1f} ({detail})."
            )
            yield _make_result("best_decision_model", "yes" if is_clear else "unclear", sentence, margin)
        if max_point.name in summary.index:
            ideal = summary.loc[get_ideal_observer(analysis.options).name]
            margin = ideal.aicc - summary.aicc[max_point.name]
            verdict: Verdict = "unclear" if abs(margin) < MIN_AICC_DIFFERENCE else "yes" if margin > 0 else "no"
            sentence = (
                f"Max-Point fits {'better' if margin > 0 else 'worse'} than the ideal observer, by {abs(margin):.1f} "
                f"AICc; it wins in {ideal.beaten_by_max_point:.0f} of {ideal.n:.0f}. The Max-Point boundary is "
                f"{_format_boundaries(analysis)}."
            )
            yield _make_result("max_point_beats_ideal", verdict, sentence, margin)


def report_influence(analysis: CellAnalysis) -> Iterator[HypothesisResult]:
    """Base the verdict on least squares: with noisy set points, ridge shrinks even an ideal observer's weights to 0."""
    outputs = analysis.get_outputs(describe_influence, Influence)
    has_group = len({output.participant_id for output in outputs} - {None}) > 1
    summary = [output for output in outputs if output.participant_id is None or not has_group]
    # The values of the highest dot, by condition.
    highest = {
        output.condition: {name: np.ravel(values)[-1] for name, values in output.columns.items()}
        for output in summary
        if not math.isnan(output.columns["ratio"][-1])
    }
    if not highest:
        return
    tested = {condition: values for condition, values in highest.items() if not math.isnan(values["unshrunk_low"])}
    more_count = sum(values["unshrunk_high"] < values["normative"] for values in tested.values())
    less_count = sum(values["unshrunk_low"] > values["normative"] for values in tested.values())
    ratios, first = [values["ratio"] for values in highest.values()], next(iter(highest.values()))
    sentence = (
        f"The highest dot's influence ratio is {_format_range(ratios, '.1f')} by ridge regression "
        f"({format_sample_size(has_group, first['n'])}). By least squares, it lowers the set point clearly more than "
        f"is normative in {more_count} of {len(tested)} conditions, and clearly less in {less_count}."
    )
    if untested := [str(item) for item in analysis.data.protocol.decision.conditions if item not in tested]:
        sentence += f" Not tested: {'; '.join(untested)}."
    verdict: Verdict = "yes" if more_count > len(tested) / 2 else "unclear"
    yield _make_result("favours_highest_dot", verdict, sentence, float(np.mean(ratios)))


def _make_result(question: str, verdict: Verdict, sentence: str, estimate: float) -> HypothesisResult:
    return HypothesisResult(question, verdict, sentence, Interval(estimate, math.nan, math.nan))


def _format_boundaries(analysis: CellAnalysis) -> str:
    all_fits = (analysis.participants["decision"][key].fits for key in analysis.data.decision.included_trials)
    intervals = summarize_parameters([fits[max_point.name] for fits in all_fits if max_point.name in fits])
    boundaries = [
        f"{format_estimate(interval, '.1f', ' mm')} at penalty {format_number(parameter.penalty)}"
        for parameter, interval in intervals.items()
        if parameter.penalty is not None
    ]
    return format_list(boundaries, "and")


def _format_range(values: ArrayLike, number_format: str) -> str:
    """Format as in "58 to 96", or "58" if both ends round to the same text."""
    minimum, maximum = format_number(np.min(values), number_format), format_number(np.max(values), number_format)
    return minimum if minimum == maximum else f"{minimum} to {maximum}"
