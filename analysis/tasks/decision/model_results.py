"""Report the fits of the decision models, and ask which predicts best."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from dbayes.analysis.data.study import Note
from dbayes.analysis.fitting.models import Model, select_models
from dbayes.analysis.fitting.result import NOISE, Parameter
from dbayes.analysis.hypotheses.base import Hypothesis
from dbayes.analysis.hypotheses.best_model import BestModelHypothesis
from dbayes.analysis.hypotheses.formatting import format_estimate
from dbayes.analysis.labels import format_labels, get_label, get_unit_suffix
from dbayes.analysis.measures.base import Measure
from dbayes.analysis.measures.parameters import make_parameter_measures
from dbayes.analysis.stats.inference import Interval
from dbayes.analysis.tables.fits import tabulate_held_out, tabulate_parameters, tabulate_trial_fits
from dbayes.analysis.tables.results import Results
from dbayes.analysis.tables.rows import Output
from dbayes.analysis.tasks.base import CellAnalysis
from dbayes.analysis.tasks.decision.fitting import DecisionModel
from dbayes.analysis.tasks.decision.models import MODELS_WITHOUT_CONSTANTS, blend, max_point
from dbayes.conditions.design.protocol import Protocol
from dbayes.conditions.formatting import format_number


def tabulate_decision_parameters(analysis: CellAnalysis) -> Iterator[Output]:
    """Yield the parameters and the predictions, which any fitting method has."""
    participants, models = analysis.participants["decision"], select_models(analysis.models, DecisionModel)
    for participant_id, participant in participants.items():
        trials, fits = participant.trials, participant.fits
        trial_count = len(trials.trial)
        if trials.is_constant:
            yield Note(participant_id, "decision models", "No fits: the set points do not vary.")
        elif failed := [name for name in models if name not in fits]:
            reason = f"its parameters cannot be found from these {trial_count} trials, or a prediction is not a number"
            yield Note(participant_id, "decision models", f"No fit of {format_labels(failed)}: {reason}.")
        columns = {
            "participant": participant_id,
            "trial": trials.trial,
            "n_points": trials.n_points,
            "penalty": trials.samples.penalty,
            "set_point_mm": trials.set_point_mm,
            "highest_point_mm": trials.samples.highest_mm,
            **{f"{name}_mm": fits[name].model_predictions if name in fits else np.nan for name in models},
        }
        yield Results.set_points.make_rows(pd.DataFrame(columns))
        for parameter, boundary_mm in fits[max_point.name].intervals.items() if max_point.name in fits else ():
            if parameter != NOISE:
                yield Results.max_point.make_row(
                    participant=participant_id,
                    penalty=parameter.penalty,
                    boundary_mm=boundary_mm.value,
                    boundary_low_mm=boundary_mm.low,
                    boundary_high_mm=boundary_mm.high,
                    n=trial_count,
                )
    yield from tabulate_parameters(Results.decision_parameters, participants, analysis.data.decision.included_trials)


def declare_prediction_columns(analysis: CellAnalysis) -> Iterator[Output]:
    """Give set_points.csv its `<model>_mm` columns even without decision trials, when the task's steps do not run."""
    if not analysis.participants["decision"]:
        columns = [f"{name}_mm" for name in select_models(analysis.models, DecisionModel)]
        yield Results.set_points.make_rows(pd.DataFrame(columns=columns))


def tabulate_cross_validation(analysis: CellAnalysis) -> Iterator[Output]:
    participants = analysis.participants["decision"]
    candidates = set(select_models(analysis.models, DecisionModel)).difference(MODELS_WITHOUT_CONSTANTS)
    yield from tabulate_trial_fits("decision", participants, candidates)
    yield from tabulate_held_out("decision", participants, analysis.data.decision.included_trials, candidates)


def make_model_hypotheses(protocol: Protocol) -> Iterator[Hypothesis]:
    yield BestModelHypothesis(
        "best_decision_model", "decision", _format_parameters, MODELS_WITHOUT_CONSTANTS, in_power=False
    )


def make_compared_measures(models: Mapping[str, Model], protocols: Sequence[Protocol]) -> Iterator[Measure]:
    yield from make_parameter_measures(models[blend.name], protocols)
    # Max-Point's B changes with w unless w is 1, so a difference in it is tabulated but never claimed.
    yield from make_parameter_measures(models[max_point.name], protocols, shows_model=True, is_descriptive=True)


def _format_parameters(intervals: Mapping[Parameter, Interval]) -> str:
    clauses = []
    for parameter, interval in intervals.items():
        if parameter != NOISE:
            unit = get_unit_suffix(parameter.name)
            clause = f"{get_label(parameter.name)} = {format_estimate(interval, '.1f' if unit else '.2f', unit)}"
            is_constant = parameter.penalty is not None
            clauses.append(f"{clause} at penalty {format_number(parameter.penalty or 0)}" if is_constant else clause)
    return "; ".join(clauses)
