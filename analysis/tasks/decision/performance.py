"""Set points, efficiency and penalties by condition, and their group tests (S6 and S7 Figs)."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace

import numpy as np
import pandas as pd

from dbayes.analysis.data.decision_trials import DecisionTrials
from dbayes.analysis.data.study import Note
from dbayes.analysis.labels import get_label
from dbayes.analysis.stats.anova import compute_repeated_measures_anova
from dbayes.analysis.stats.inference import compute_t_test
from dbayes.analysis.tables.group_test import GroupTest
from dbayes.analysis.tables.results import Results
from dbayes.analysis.tables.rows import Output, Rows
from dbayes.analysis.tasks.base import CellAnalysis
from dbayes.analysis.tasks.decision.ideal_observer import IdealObserver, get_ideal_observer
from dbayes.conditions.design.reward import is_above_boundary
from dbayes.conditions.tasks.decision import DecisionSettings

# Efficiency is mostly noise if the expected score is below this proportion of the maximum score.
MIN_EXPECTED_SCORE_PROPORTION = 0.1
SCORE_TEST_NAME = "score minus normative"
ANOVA_MEASURES = ("set_point_mm", "efficiency", "penalty_trials", "points_beyond")


@dataclass(frozen=True)
class ConditionMeans:
    """`table` has one row per participant and condition, with the columns of performance.csv."""

    table: pd.DataFrame

    def make_rows(self) -> Iterator[Rows]:
        yield Results.performance.make_rows(self.table)


def describe_performance(analysis: CellAnalysis) -> Iterator[Output]:
    data, task = analysis.data.decision, analysis.data.protocol.decision
    observer = get_ideal_observer(analysis.options)
    trials = pd.concat(_make_trial_table(key, item, observer) for key, item in data.all_trials.items())
    means = trials.groupby(["participant", "n_points", "penalty"], sort=False).agg(
        n=("score", "size"),
        set_point_mm=("set_point_mm", "mean"),
        set_point_sem_mm=("set_point_mm", "sem"),
        normative_mm=("normative_mm", "mean"),
        score_sem=("score", "sem"),
        score=("score", "mean"),
        expected_score=("expected_score", "mean"),
        penalty_trials=("is_penalised", lambda values: values.sum(skipna=False)),
        points_beyond=("points_beyond", "mean"),
        trend_mm_per_trial=("set_point_mm", _compute_trend),
        median_rt_s=("rt_s", "median"),
        median_movement_s=("movement_s", "median"),
    )
    has_efficiency = means.expected_score > MIN_EXPECTED_SCORE_PROPORTION * task.max_score
    means = means.assign(efficiency=(means.score / means.expected_score).where(has_efficiency)).reset_index()
    yield ConditionMeans(means)
    for row in means[means.efficiency.isna()].itertuples():
        condition_text = f"{row.n_points} dots and penalty {row.penalty:g}"
        reason = "no scores were recorded" if pd.isna(row.score) else "the ideal observer itself expects almost nothing"
        yield Note(row.participant, "efficiency", f"Not given for {condition_text}: {reason}.")

    included_means = means[means.participant.isin(data.included_trials)]
    if len(data.included_trials) > 1:
        yield from _compute_t_tests(included_means, task)
        if len(task.conditions) > 1:
            yield from _compute_anovas(included_means, task)


def _make_trial_table(participant_id: str, trials: DecisionTrials, observer: IdealObserver) -> pd.DataFrame:
    """Make one row per trial, grouped by condition in the protocol's order."""
    samples, task = trials.samples, trials.samples.protocol.decision
    shifted_mm = samples.y_mm + trials.set_point_mm[:, None]
    columns = {
        "participant": participant_id,
        "n_points": samples.n_points,
        "penalty": samples.penalty,
        "set_point_mm": trials.set_point_mm,
        "normative_mm": observer.compute_set_points(samples),
        "score": trials.score,
        "expected_score": observer.compute_expected_scores(trials),
        "is_penalised": np.where(np.isnan(trials.outcome_y_mm), np.nan, is_above_boundary(task, trials.outcome_y_mm)),
        "points_beyond": np.count_nonzero(is_above_boundary(task, shifted_mm), axis=1),
        "rt_s": trials.rt_s,
        "movement_s": trials.movement_s,
    }
    row_order = np.concatenate([np.flatnonzero(mask) for mask in samples.conditions.values()])
    return pd.DataFrame(columns).iloc[row_order]


def _compute_trend(set_points_mm: pd.Series) -> float:
    if len(set_points_mm) < 3:
        return math.nan
    slope, _intercept = np.polyfit(np.arange(len(set_points_mm)), set_points_mm, deg=1)
    return slope


def _compute_t_tests(means: pd.DataFrame, task: DecisionSettings) -> Iterator[GroupTest]:
    for (n_points, penalty), rows in means.groupby(["n_points", "penalty"], sort=False):
        tests = [
            GroupTest(
                SCORE_TEST_NAME,
                compute_t_test((rows.score - rows.expected_score).dropna()),
                "the score a trial",
                "the ideal observer's expected score",
                unit=" points",
                number_format=".1f",
            ),
            GroupTest(
                "set point minus normative",
                compute_t_test(rows.set_point_mm - rows.normative_mm),
                "the set point",
                "the ideal observer's",
                unit=" mm",
                number_format=".1f",
            ),
            GroupTest(
                "trend in set point",
                compute_t_test(rows.trend_mm_per_trial.dropna()),
                "the trend in set points",
                "zero",
                unit=" mm a trial",
            ),
        ]
        for test in tests:
            p_bonferroni = min(test.result.p * len(task.conditions), 1) if test.result else None
            yield replace(test, n_points=n_points, penalty=penalty, p_bonferroni=p_bonferroni)


def _compute_anovas(means: pd.DataFrame, task: DecisionSettings) -> Iterator[Output]:
    # Scale an unfinished session's count to that of a complete session.
    means = means.assign(penalty_trials=means.penalty_trials * task.presentations_per_condition / means.n)
    for measure in ANOVA_MEASURES:
        values = means[measure].to_numpy().reshape(-1, len(task.n_points), len(task.penalties))
        effects = compute_repeated_measures_anova(values, ["n_points", "penalty"]) if np.isfinite(values).all() else []
        for effect in effects:
            yield Results.anova.make_row(measure=measure, **asdict(effect))
        if not effects:
            yield Note(
                None, "ANOVA", f"Skipped for the {get_label(measure)}: it is undefined, or does not vary by condition."
            )
