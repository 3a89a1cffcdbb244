"""Report the fits of the estimation models, and ask which predicts best."""

from collections.abc import Iterator, Mapping, Sequence

from dbayes.analysis.data.study import Note
from dbayes.analysis.fitting.models import Model, select_models
from dbayes.analysis.fitting.result import Parameter
from dbayes.analysis.hypotheses.base import Hypothesis
from dbayes.analysis.hypotheses.best_model import BestModelHypothesis
from dbayes.analysis.hypotheses.formatting import format_estimate
from dbayes.analysis.labels import format_labels, get_label
from dbayes.analysis.measures.base import Measure
from dbayes.analysis.measures.parameters import make_parameter_measures
from dbayes.analysis.stats.inference import Interval
from dbayes.analysis.tables.fits import tabulate_held_out, tabulate_parameters, tabulate_trial_fits
from dbayes.analysis.tables.results import Results
from dbayes.analysis.tables.rows import Output
from dbayes.analysis.tasks.base import CellAnalysis
from dbayes.analysis.tasks.estimation.fitting import EstimationModel
from dbayes.conditions.design.protocol import Protocol

# The parameters that are compared, by model. They are few, because each further test costs the others power.
COMPARED_PARAMETERS = {"llo_ideal": ("gamma", "intercept"), "mixture": ("count_weight",)}


def tabulate_estimation_fits(analysis: CellAnalysis) -> Iterator[Output]:
    participants, included_ids = analysis.participants["estimation"], analysis.data.estimation.included_trials
    models = select_models(analysis.models, EstimationModel)
    for participant_id, participant in participants.items():
        if failed := [name for name in models if name not in participant.fits]:
            reason = "there are too few trials, or a prediction is not a number"
            yield Note(participant_id, "estimation models", f"No fit of {format_labels(failed)}: {reason}.")
    yield from tabulate_parameters(Results.estimation_parameters, participants, included_ids)
    yield from tabulate_trial_fits("estimation", participants, models)
    yield from tabulate_held_out("estimation", participants, included_ids, models)


def make_model_hypotheses(protocol: Protocol) -> Iterator[Hypothesis]:
    yield BestModelHypothesis("best_estimation_model", "estimation", _format_parameters, in_power=False)


def make_compared_measures(models: Mapping[str, Model], protocols: Sequence[Protocol]) -> Iterator[Measure]:
    for model_name, names in COMPARED_PARAMETERS.items():
        if model_name in models:
            yield from make_parameter_measures(models[model_name], protocols, names)


def _format_parameters(intervals: Mapping[Parameter, Interval]) -> str:
    clauses: dict[int | None, list[str]] = {}
    for parameter, interval in intervals.items():
        clause = f"{get_label(parameter.name)} = {format_estimate(interval, '.2f')}"
        clauses.setdefault(parameter.n_points, []).append(clause)
    return "; ".join(f"{', '.join(items)} for {n_points} dots" for n_points, items in clauses.items())
