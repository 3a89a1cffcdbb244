"""Are the differences between participants reliable?"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from dbayes.analysis.hypotheses.base import ContrastResult, Hypothesis, HypothesisResult, Verdict
from dbayes.analysis.hypotheses.comparisons import adjust_contrasts, average_available_sessions
from dbayes.analysis.hypotheses.formatting import format_estimate
from dbayes.analysis.measures.base import Measure
from dbayes.analysis.measures.measurements import Measurements
from dbayes.analysis.measures.parameters import SubsetMeasure
from dbayes.analysis.stats.reliability import compute_icc_agreement, compute_split_half_reliability
from dbayes.conditions.arrays import Floats
from dbayes.conditions.formatting import format_list

STABILITY, SPLIT_HALF = "stability", "split half"
# With fewer participants, the interval of a correlation spans nearly its whole range.
MIN_PARTICIPANT_COUNT = 5
# The conventional limit below which a reliability is poor.
POOR_RELIABILITY = 0.5


@dataclass(frozen=True, eq=False)
class ReliabilityHypothesis(Hypothesis):
    """Is every measure's reliability above `POOR_RELIABILITY`: between sessions, or between halves of the trials?"""

    measures: Sequence[Measure]
    between_sessions: bool

    def evaluate_measurements(self, measurements: Measurements) -> list[HypothesisResult]:
        contrasts = adjust_contrasts(list(self._estimate_reliabilities(measurements)))
        tested = [contrast for contrast in contrasts if not contrast.measure.is_descriptive]
        if not tested:
            return []
        estimates = "; ".join(f"{format_estimate(row.test.interval, '.2f')} for {row.measure.label}" for row in tested)
        sentence = (
            f"{'Stability (ICC)' if self.between_sessions else 'Split-half reliability'} of the differences between "
            f"people, where 1 is perfect and under {POOR_RELIABILITY} is poor: {estimates} "
            f"(N = {max(contrast.test.n for contrast in tested)})."
        )
        verdict: Verdict = "unclear"
        if all(contrast.test.interval.low > POOR_RELIABILITY for contrast in tested):
            verdict = "yes"
        elif any(contrast.test.interval.high < POOR_RELIABILITY for contrast in tested):
            verdict = "no"
        return [HypothesisResult(self.name, verdict, sentence, contrasts=contrasts)]

    def _estimate_reliabilities(self, measurements: Measurements) -> Iterator[ContrastResult]:
        """Estimate within groups, because a difference between groups would make any measure look reliable."""
        all_groups = np.array([measurements.variables.get_group(key) or "" for key in measurements.participant_ids])
        compute_reliability = compute_icc_agreement if self.between_sessions else compute_split_half_reliability
        for measure in self.measures:
            if self.between_sessions:
                question, term = STABILITY, f"ICC of {format_list(measurements.design.sessions, 'and')}"
                values = measurements.get_session_matrix(measure)
            elif measure.is_descriptive:
                continue
            else:
                question, term = SPLIT_HALF, "split-half reliability"
                values = _estimate_halves(measurements, measure)
            is_complete = ~np.isnan(values).any(axis=1)
            values, groups = values[is_complete], all_groups[is_complete]
            if len(values) - len(set(groups)) + 1 >= MIN_PARTICIPANT_COUNT:
                overall_means = values.mean(axis=0)
                for group in set(groups):
                    values[groups == group] += overall_means - values[groups == group].mean(axis=0)
                yield ContrastResult(question, term, term, measure, compute_reliability(values, len(set(groups))))


def _estimate_halves(measurements: Measurements, measure: Measure) -> Floats:
    """Estimate `measure` from alternate trials. Return shape (participants, 2)."""
    halves = [
        SubsetMeasure(measure.name, measure.task, measure, lambda trials: trials.alternating_half == 0),
        SubsetMeasure(measure.name, measure.task, measure, lambda trials: trials.alternating_half == 1),
    ]
    return np.column_stack([average_available_sessions(measurements, half) for half in halves])
