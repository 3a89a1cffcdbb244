"""Compare both tasks' measures between groups, sessions and sample sizes, and estimate their reliability."""

from collections.abc import Iterator, Sequence

from dbayes.analysis.data.study import Note
from dbayes.analysis.data.variables import GROUP
from dbayes.analysis.hypotheses.base import Hypothesis
from dbayes.analysis.hypotheses.comparisons import SAMPLE_SIZE, SESSION, ContrastHypothesis
from dbayes.analysis.hypotheses.reliability import ReliabilityHypothesis
from dbayes.analysis.measures.base import Measure
from dbayes.analysis.measures.measurements import Measurements
from dbayes.analysis.tables.measure_values import ComparedValues
from dbayes.analysis.tables.rows import Output
from dbayes.conditions.formatting import format_list

MIN_PARTICIPANT_COUNT = 3


def compare_measures(measurements: Measurements, measures: Sequence[Measure]) -> Iterator[Output]:
    if len(measurements.participant_ids) < MIN_PARTICIPANT_COUNT:
        return
    for measure in measures:
        values = {cell: measurements.get_values(measure, cell).by_participant for cell in measurements.protocols}
        yield ComparedValues(measure, values)
    answered_names = set()
    for hypothesis in (*make_contrast_hypotheses(measurements, measures), _make_reliability(measurements, measures)):
        for result in hypothesis.evaluate_measurements(measurements):
            answered_names.add(hypothesis.name)
            yield result
    yield from _note_missing_comparisons(measurements, answered_names)


def make_contrast_hypotheses(measurements: Measurements, measures: Sequence[Measure]) -> Iterator[Hypothesis]:
    variables = measurements.variables
    for name in (*variables.factors, *variables.covariates):
        yield ContrastHypothesis(name, measures, between=name)
    for factor in (SESSION, SAMPLE_SIZE):
        yield ContrastHypothesis(factor, measures, within=factor)
        if GROUP in variables.factors:
            yield ContrastHypothesis(f"{GROUP} × {factor}", measures, between=GROUP, within=factor)


def _make_reliability(measurements: Measurements, measures: Sequence[Measure]) -> Hypothesis:
    """Sessions measure stability only if their settings are equal."""
    overrides = list(measurements.design.sessions.values())
    is_retest = bool(overrides) and all(override == overrides[0] for override in overrides)
    return ReliabilityHypothesis("stable" if is_retest else "reliable", measures, between_sessions=is_retest)


def _note_missing_comparisons(measurements: Measurements, answered_names: set[str]) -> Iterator[Note]:
    variables, sessions = measurements.variables, list(measurements.design.sessions)
    names = [*variables.factors, *variables.covariates, *([SESSION] if sessions else [])]
    if len({cell.group for cell in measurements.protocols}) < 2:
        names = [name for name in names if name != GROUP]
    if unanswered := [name for name in names if name not in answered_names]:
        reason = "too few participants have fits, or two columns of participants.csv say the same"
        yield Note(None, "contrasts", f"No comparison by {format_list(unanswered)}: {reason}.")
    for participant_id in measurements.participant_ids:
        missing = [
            name for name, by_id in (variables.factors | variables.covariates).items() if participant_id not in by_id
        ]
        missing += [f"session {name}" for name in sessions if name not in measurements.sessions[participant_id]]
        if missing:
            yield Note(participant_id, "contrasts", f"Left out of comparisons that need {format_list(missing, 'and')}.")
