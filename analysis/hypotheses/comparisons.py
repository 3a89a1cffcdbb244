"""Hypotheses that compare measures between groups, sessions and sample sizes, or along covariates."""

from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from itertools import combinations

import numpy as np

from dbayes.analysis.data.variables import GROUP, ParticipantVariables
from dbayes.analysis.hypotheses.base import Alternative, ContrastResult, Hypothesis, HypothesisResult
from dbayes.analysis.hypotheses.between_subjects import BetweenSubjectsModel
from dbayes.analysis.hypotheses.formatting import format_estimate
from dbayes.analysis.labels import capitalize_first
from dbayes.analysis.measures.base import Measure
from dbayes.analysis.measures.measurements import Measurements
from dbayes.analysis.measures.parameters import SubsetMeasure
from dbayes.analysis.stats.apa import format_t_test
from dbayes.analysis.stats.inference import ALPHA, adjust_p_holm
from dbayes.conditions.arrays import Floats
from dbayes.conditions.formatting import format_count, format_list

SESSION, SAMPLE_SIZE = "session", "sample size"
_POPULATION_CAVEAT = (
    "The populations differ, and one unchanged rule can fit differently to other dots: compare the best models too."
)


@dataclass(frozen=True, eq=False)
class ContrastHypothesis(Hypothesis):
    """Do `measures` differ by a `between`-participant variable, a `within`-participant factor, or their interaction?

    With neither, each measure's mean is tested against `null_value`. All tests form one family for Holm's correction.
    """

    measures: Sequence[Measure]
    _: KW_ONLY
    between: str | None = None
    within: str | None = None
    null_value: float = 0.0
    alternative: Alternative = "two-sided"

    def evaluate_measurements(self, measurements: Measurements) -> list[HypothesisResult]:
        contrasts = adjust_contrasts(
            [contrast for measure in self.measures for contrast in self._test_measure(measurements, measure)]
        )
        tested = [contrast for contrast in contrasts if not contrast.measure.is_descriptive]
        return [
            self._describe_term(
                measurements, [contrast for contrast in contrasts if contrast.term == term], len(tested)
            )
            for term in dict.fromkeys(contrast.term for contrast in tested)
        ]

    def _test_measure(self, measurements: Measurements, measure: Measure) -> Iterator[ContrastResult]:
        variables = measurements.variables if self.between and not self.within else _select_group(measurements)
        for within_term, scores in self._compute_scores(measurements, measure):
            model = BetweenSubjectsModel(measurements.participant_ids, scores, variables)
            within_label = within_term.replace(" - ", " minus ")
            if self.between is None:
                if test := model.compute_mean_test():
                    yield ContrastResult(self.name, within_term, within_label, measure, test)
                continue
            for term, test in model.compute_contrasts(self.between):
                label = term.replace(" - ", " minus ")
                if self.within:
                    term, label = f"({term}) x ({within_term})", f"interaction of ({label}) and ({within_label})"
                yield ContrastResult(self.name, term, label, measure, test)

    def _compute_scores(self, measurements: Measurements, measure: Measure) -> Iterator[tuple[str, Floats]]:
        """Yield one value per participant: their mean over sessions, or their change between two `within` levels."""
        if self.within is None:
            is_against_value = self.between is None and self.alternative != "two-sided"
            matrix = measurements.get_session_matrix(measure, subtract_origin=not is_against_value)
            yield "", matrix.mean(axis=1) - self.null_value
            return
        if self.within == SESSION:
            levels = dict(zip(measurements.design.sessions, measurements.get_session_matrix(measure).T))
        else:
            levels = {} if measure.is_descriptive else _compute_sample_size_levels(measurements, measure)
        for earlier, later in combinations(levels, 2):
            yield f"{later} - {earlier}", levels[later] - levels[earlier]

    def _describe_term(
        self, measurements: Measurements, contrasts: list[ContrastResult], family_size: int
    ) -> HypothesisResult:
        variables, tested = measurements.variables, [row for row in contrasts if not row.measure.is_descriptive]
        is_slope = not self.within and self.between in variables.covariates
        heading = capitalize_first(f"For each unit of {tested[0].term}" if is_slope else tested[0].label)
        other_variables = [name for name in (*variables.factors, *variables.covariates) if name != self.between]
        if self.between and not self.within and other_variables:
            heading += f", given {format_list(other_variables, 'and')}"

        def format_effect(contrast: ContrastResult) -> str:
            measure = contrast.measure
            return format_estimate(
                contrast.test.interval, ".4f" if is_slope else measure.number_format, measure.unit_suffix
            )

        significant = [contrast for contrast in tested if contrast.p_adjusted < ALPHA]
        clauses = [
            f"{contrast.measure.label} is {'higher' if contrast.test.value > 0 else 'lower'}: "
            f"{format_effect(contrast)}, {format_t_test(contrast.test.value, contrast.test.df, contrast.p_adjusted)}"
            for contrast in significant
        ]
        if others := [f"{row.measure.label} ({format_effect(row)})" for row in tested if row.p_adjusted >= ALPHA]:
            clauses.append(f"no clear {'relation' if is_slope else 'difference'} in {', '.join(others)}")
        sentence = (
            f"{heading}: {'; '.join(clauses)} (N = {max(contrast.test.n for contrast in tested)}; Holm's correction "
            f"for {format_count(family_size, 'test')})."
        )
        populations = {protocol.population for protocol in measurements.protocols.values()}
        if significant and len(populations) > 1 and self.name in (GROUP, SESSION):
            sentence += f" {_POPULATION_CAVEAT}"
        strongest = min(tested, key=lambda contrast: contrast.test.p)
        return HypothesisResult(
            f"contrast: {strongest.term}",
            "yes" if significant else "unclear",
            sentence,
            strongest.test.interval,
            strongest.p_adjusted,
            contrasts=contrasts,
        )


def adjust_contrasts(contrasts: Sequence[ContrastResult]) -> list[ContrastResult]:
    """Apply Holm's correction over the contrasts whose measure is not descriptive."""
    p_values = [contrast.test.p for contrast in contrasts if not contrast.measure.is_descriptive]
    adjusted = iter(adjust_p_holm(np.array(p_values)).tolist())
    return [row if row.measure.is_descriptive else row._replace(p_adjusted=next(adjusted)) for row in contrasts]


def average_available_sessions(measurements: Measurements, measure: Measure) -> Floats:
    """Average each participant's sessions that have a value. Return shape (participants,), NaN if there is none."""
    matrix = measurements.get_session_matrix(measure)
    counts = np.isfinite(matrix).sum(axis=1)
    return np.nansum(matrix, axis=1) / np.where(counts, counts, np.nan)


def _compute_sample_size_levels(measurements: Measurements, measure: Measure) -> dict[str, Floats]:
    tasks = [protocol.get_task(measure.task) for protocol in measurements.protocols.values()]
    levels = {}
    for n_points in sorted({n_points for task in tasks if len(task.n_points) > 1 for n_points in task.n_points}):
        subset = SubsetMeasure(measure.name, measure.task, measure, lambda trials, n=n_points: trials.n_points == n)  # type: ignore[misc]
        levels[f"{n_points} dots"] = average_available_sessions(measurements, subset)
    return levels


def _select_group(measurements: Measurements) -> ParticipantVariables:
    variables = measurements.variables
    if GROUP not in variables.factors:
        return ParticipantVariables()
    return ParticipantVariables({GROUP: variables.factors[GROUP]}, {GROUP: variables.levels[GROUP]})
