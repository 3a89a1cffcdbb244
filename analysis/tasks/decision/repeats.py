"""Model-free measures from twins and from repeated passes of a sample."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from dbayes.analysis.data.decision_trials import DecisionTrials
from dbayes.analysis.hypotheses.base import Hypothesis, HypothesisResult, classify_effect
from dbayes.analysis.hypotheses.formatting import format_estimate, format_test_summary
from dbayes.analysis.hypotheses.mean import MeanHypothesis
from dbayes.analysis.measures.base import FunctionMeasure, ParticipantEstimate
from dbayes.analysis.measures.measurements import Measurements
from dbayes.analysis.measures.regression import RegressionMeasure
from dbayes.analysis.stats.inference import compute_mean_interval
from dbayes.analysis.stats.regression import Regression
from dbayes.analysis.tables.results import Results
from dbayes.analysis.tables.rows import Rows
from dbayes.analysis.tasks.base import CellAnalysis
from dbayes.conditions.design.protocol import Protocol

WEIGHT_SESOI, CONSISTENCY_SESOI = 0.1, 0.1
MIN_REPEATED_SAMPLE_COUNT = 8


def make_repeat_hypotheses(protocol: Protocol) -> Iterator[Hypothesis]:
    task = protocol.decision
    if task.samples == "twins":
        # An observer who uses only the dots' mean and SD gives both twins the same set point.
        template = (
            "Twins, which have the same mean and SD, get {} set points: each mm that the outermost dot lies nearer the "
            "boundary holds the set point back by {{estimate}}"
        )
        yield MeanHypothesis(
            "twins_differ",
            RegressionMeasure("twin_weight", "decision", _make_twin_regressions, 2 * task.boundary_mm, unit="mm"),
            sesoi=WEIGHT_SESOI,
            templates={
                "yes": template.format("different"),
                "no": template.format("much the same"),
                "unclear": template.format("not clearly different"),
            },
            untestable_sentence="Twins cannot be compared: that needs both twins of more pairs.",
        )
    if task.passes > 1:
        yield ConsistencyHypothesis("consistent", in_power=False)


def _make_twin_regressions(trials: DecisionTrials) -> list[Regression]:
    """Regress each pair's difference in set point on its difference in the highest dot."""
    if trials.is_constant:
        return []
    is_high, is_low = trials.twin == "high", trials.twin == "low"
    pairs = np.intersect1d(trials.sample_number[is_high], trials.sample_number[is_low])
    in_pair = np.equal.outer(pairs, trials.sample_number)
    high, low = ((in_pair & side) / (in_pair & side).sum(axis=1, keepdims=True) for side in (is_high, is_low))
    difference_mm = (high - low) @ trials.samples.highest_mm
    return [Regression((low - high) @ trials.set_point_mm, difference_mm[:, None], np.empty((len(pairs), 0)))]


def estimate_consistency(trials: DecisionTrials) -> ParticipantEstimate | None:
    """Estimate the proportion of within-condition variance that repeats with the sample, and the SD in mm of the rest.

    The estimate's `trial_count` is the number of repeated samples.
    """
    samples = trials.samples
    keys = {"n": samples.n_points, "penalty": samples.penalty, "sample": trials.sample_number, "twin": trials.twin}
    table = pd.DataFrame(keys | {"set_point_mm": trials.set_point_mm})
    by_sample = table.groupby(list(keys)).set_point_mm.agg(["mean", "var", "size"]).query("size > 1")
    if len(by_sample) < MIN_REPEATED_SAMPLE_COUNT or trials.is_constant:
        return None
    noise_variance = by_sample["var"].mean()
    variance_of_means = by_sample.groupby(["n", "penalty"])["mean"].var().mean()
    sample_variance = variance_of_means - noise_variance * (1 / by_sample["size"]).mean()
    values = np.array([[sample_variance / (sample_variance + noise_variance), np.sqrt(noise_variance)]])
    return ParticipantEstimate(values, len(by_sample)) if np.isfinite(values).all() else None


CONSISTENCY = FunctionMeasure("consistency", "decision", estimate_consistency)


def describe_consistency(analysis: CellAnalysis) -> Iterator[Rows]:
    if analysis.data.protocol.decision.passes > 1:
        for participant_id, trials in analysis.data.decision.all_trials.items():
            if estimate := estimate_consistency(trials):
                consistency, noise_mm = estimate.values[0]
                yield Results.consistency.make_row(
                    participant=participant_id, consistency=consistency, noise_mm=noise_mm, n=estimate.trial_count
                )


@dataclass(frozen=True, eq=False)
class ConsistencyHypothesis(Hypothesis):
    """Do the set points in passes of one sample correlate? A single participant gets an estimate without a test."""

    def evaluate_measurements(self, measurements: Measurements) -> list[HypothesisResult]:
        values = measurements.get_values(CONSISTENCY)
        if not values.estimates:
            sentence = "Consistency cannot be measured: too few samples were repeated."
            return [HypothesisResult(self.name, "unclear", sentence, is_tested=False)]
        columns = np.array([estimate.values[0] for estimate in values.estimates.values()]).T
        consistency, noise_mm = map(compute_mean_interval, columns)
        estimate = next((effect.combine_linearly(1, 0) for effect in values.estimate_effects()), None)
        p = estimate.p if estimate else np.nan
        sentence = (
            f"Passes of the same sample correlate by {format_estimate(consistency, '.2f')}, which is the most of the "
            "variance within a condition that any rule about the dots could explain. The rest has an SD of "
            f"{format_estimate(noise_mm, '.1f', ' mm')} "
            f"{format_test_summary(values.trial_counts, estimate, 'samples')}."
        )
        return [
            HypothesisResult(self.name, classify_effect(consistency, p, CONSISTENCY_SESOI), sentence, consistency, p)
        ]
