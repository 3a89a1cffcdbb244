"""Do participants lower their set point after a new dot has landed beyond the boundary?

Comparing the trials before and after a penalty is biased by regression to the mean: penalties follow high set points,
and the next set point is then usually lower. Set points are therefore regressed on the penalty's innovation, which is
the 0/1 outcome minus its probability at that set point. No earlier behaviour can predict it.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from dbayes.analysis.data.decision_trials import DecisionTrials
from dbayes.analysis.measures.measurements import Measurements
from dbayes.analysis.measures.regression import RegressionMeasure
from dbayes.analysis.stats.apa import format_mean, format_t_test
from dbayes.analysis.stats.inference import ALPHA, Interval
from dbayes.analysis.stats.regression import Regression
from dbayes.analysis.tables.results import Results
from dbayes.analysis.tables.rows import Rows
from dbayes.analysis.tasks.base import CellAnalysis
from dbayes.conditions.design.reward import compute_penalty_probability, is_above_boundary
from dbayes.conditions.formatting import format_number

LAGS = (1, 2, 3)
# Participants are selected by their expected number of penalties, because selecting by the observed number is biased.
MIN_EXPECTED_PENALTY_COUNT = 2


def describe_after_penalty(analysis: CellAnalysis) -> Iterator[Rows]:
    protocol, task = analysis.data.protocol, analysis.data.protocol.decision
    measurements = Measurements.from_trials(protocol, "decision", analysis.data.decision.included_trials)
    for penalty in task.penalties if task.feedback else ():
        measure = RegressionMeasure("shift_mm", "decision", partial(_make_regressions, penalty), task.boundary_mm)
        values = measurements.get_values(measure)
        for estimate in values.estimate_effects():
            for lag, weights in zip(LAGS, np.eye(len(LAGS))):
                effect = estimate.combine_linearly(*weights)
                shift_mm, low, high = effect.compute_interval()
                test = {"t": effect.t, "df": effect.df, "p": effect.p, "n": len(values.estimates)}
                yield Results.after_penalty.make_row(
                    penalty=penalty, lag=lag, shift_mm=shift_mm, low=low, high=high, **test
                )


def format_after_penalty(results: Results) -> Iterator[str]:
    for row in results.after_penalty.query("lag == 1").dropna(subset="t").itertuples():
        change = ("fell" if row.shift_mm < 0 else "rose") if row.p < ALPHA else "did not change significantly"
        mean = format_mean(Interval(row.shift_mm, row.low, row.high), ".1f", " mm")
        yield (
            f"On the trial after a new dot landed beyond the boundary under a penalty of {format_number(row.penalty)}, "
            f"the set point {change}, {mean}, {format_t_test(row.t, row.df, row.p, row.n if row.n > 1 else None)} "
            f"(N = {row.n})."
        )


def _make_regressions(penalty: float, trials: DecisionTrials) -> list[Regression]:
    """Return no regression if outcomes or σ were not recorded, or there were too few penalties."""
    samples, task = trials.samples, trials.samples.protocol.decision
    has_penalty, distribution = samples.penalty == penalty, samples.protocol.population.distribution
    probability = compute_penalty_probability(task, trials.set_point_mm, trials.sigma_mm, distribution)
    was_penalised = is_above_boundary(task, trials.outcome_y_mm) & has_penalty
    if trials.is_constant or not np.isfinite([probability, trials.outcome_y_mm]).all():
        return []
    if probability[has_penalty].sum() < MIN_EXPECTED_PENALTY_COUNT or not was_penalised.any():
        return []
    innovations = dict(zip(trials.trial.tolist(), was_penalised - probability * has_penalty))
    predictors = np.array([[innovations.get(trial - lag, 0.0) for lag in LAGS] for trial in trials.trial.tolist()])
    dot_regressors = np.column_stack([np.ones(len(samples)), samples.mean_mm, samples.highest_mm])
    by_condition = np.hstack([np.where(mask[:, None], dot_regressors, 0) for mask in samples.conditions.values()])
    return [Regression(trials.set_point_mm, predictors, by_condition)]
