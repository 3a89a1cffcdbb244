"""Measures that are fitted parameters of a model, or another measure on a subset of the trials."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from dbayes.analysis.fitting.fitted_trials import FittedTrials
from dbayes.analysis.fitting.models import Model
from dbayes.analysis.labels import get_label, get_unit_suffix
from dbayes.analysis.measures.base import Measure, ParticipantEstimate
from dbayes.conditions.arrays import Mask
from dbayes.conditions.design.protocol import Protocol


@dataclass(frozen=True, eq=False)
class ParameterMeasure(Measure):
    """The parameter `name` of `model`. If it is fitted once per sample size, the mean over the sample sizes."""

    model: Model
    shows_model: bool

    def estimate_participants(self, participants: Sequence[FittedTrials[Any]]) -> list[ParticipantEstimate | None]:
        return [self._estimate_participant(participant) for participant in participants]

    def _estimate_participant(self, participant: FittedTrials[Any]) -> ParticipantEstimate | None:
        fit = participant.get_fit(self.model)
        if fit is None:
            return None
        mask = [(parameter.name, parameter.penalty) == (self.name, self.penalty) for parameter in fit.parameters]
        return ParticipantEstimate(np.array([[fit.estimates[mask].mean()]]), len(fit.responses)) if any(mask) else None

    def get_origin(self, protocol: Protocol) -> float:
        """Measure B from the true boundary, which may differ between groups."""
        return protocol.decision.boundary_mm if self.name == "boundary_mm" else 0.0

    @property
    def label(self) -> str:
        return f"{get_label(self.model.name)}'s {super().label}" if self.shows_model else super().label


def make_parameter_measures(
    model: Model,
    protocols: Iterable[Protocol],
    names: Collection[str] | None = None,
    *,
    shows_model: bool = False,
    is_descriptive: bool = False,
) -> list[Measure]:
    """Make one measure per parameter in `names` (default: all) and, for a constant, per penalty in `protocols`."""
    parameters = dict.fromkeys(parameter for protocol in protocols for parameter in model.list_parameters(protocol))
    return [
        ParameterMeasure(
            parameter.name,
            model.task,
            model,
            shows_model,
            unit=get_unit_suffix(parameter.name).strip(),
            decimal_count=1 if get_unit_suffix(parameter.name) else 2,
            model_name=model.name,
            penalty=parameter.penalty,
            is_descriptive=is_descriptive,
        )
        for parameter in parameters
        if names is None or parameter.name in names
    ]


@dataclass(frozen=True, eq=False)
class SubsetMeasure(Measure):
    """`measure`, estimated from the trials in `make_mask(trials)`. It is undefined if the mask is empty."""

    measure: Measure
    make_mask: Callable[[Any], Mask]

    def estimate_participants(self, participants: Sequence[FittedTrials[Any]]) -> list[ParticipantEstimate | None]:
        masks = [self.make_mask(participant.trials) for participant in participants]
        subsets = [participant.select_trials(mask) for participant, mask in zip(participants, masks) if mask.any()]
        estimates = iter(self.measure.estimate_participants(subsets))
        return [next(estimates) if mask.any() else None for mask in masks]

    def get_origin(self, protocol: Protocol) -> float:
        return self.measure.get_origin(protocol)
