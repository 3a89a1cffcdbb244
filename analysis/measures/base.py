"""The types that all measures share, and the measures that a plain function defines."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self

import numpy as np

from dbayes.analysis.fitting.fitted_trials import FittedTrials
from dbayes.analysis.labels import get_label
from dbayes.analysis.stats.effect_estimate import EffectEstimate
from dbayes.conditions.arrays import Floats
from dbayes.conditions.design.protocol import Protocol
from dbayes.conditions.formatting import format_number
from dbayes.conditions.tasks.base import TaskName


@dataclass(frozen=True)
class ParticipantEstimate:
    """One participant's value of a measure.

    `values` has shape (specifications, components). A specification is one of several defensible ways to estimate the
    same components; most measures have one of each. `trial_level` gives each specification's uncertainty from the
    participant's own trials, and is needed only if they are analysed alone. `min_variance` is a known lower bound on
    the sampling variance.
    """

    values: Floats
    trial_count: int
    trial_level: Sequence[EffectEstimate] = ()
    min_variance: float = 0.0

    @classmethod
    def from_trial_values(cls, trial_values: Floats, min_variance: float = 0.0) -> Self:
        """Estimate the mean of `trial_values`, shape (trials,), treating the trials as independent."""
        mean = EffectEstimate.from_participant_estimates(trial_values[:, None])
        return cls(mean.values[None], len(trial_values), [mean], min_variance)

    @property
    def value(self) -> float:
        """The first component under the first specification."""
        return float(self.values[0, 0])


@dataclass(frozen=True)
class MeasureValues:
    """A measure's estimates by participant ID, and the IDs of the participants for whom it is undefined."""

    estimates: Mapping[str, ParticipantEstimate]
    missing_ids: Sequence[str] = ()

    @property
    def by_participant(self) -> dict[str, float]:
        return {participant_id: estimate.value for participant_id, estimate in self.estimates.items()}

    @property
    def trial_counts(self) -> list[int]:
        return [estimate.trial_count for estimate in self.estimates.values()]

    def select_participants(self, participant_ids: Collection[str]) -> "MeasureValues":
        estimates = {key: estimate for key, estimate in self.estimates.items() if key in participant_ids}
        return MeasureValues(estimates, [key for key in self.missing_ids if key in participant_ids])

    def estimate_effects(self) -> list[EffectEstimate]:
        """Estimate the mean under each specification: over participants or, for a single participant, over trials.

        Return an empty list if there is no participant, or one without trial-level uncertainty.
        """
        estimates = list(self.estimates.values())
        if len(estimates) < 2:
            effects = [effect for estimate in estimates for effect in estimate.trial_level]
        else:
            values = np.stack([estimate.values for estimate in estimates], axis=1)
            effects = [EffectEstimate.from_participant_estimates(rows) for rows in values]
        if not any(estimate.min_variance for estimate in estimates):
            return effects
        min_variance = sum(estimate.min_variance for estimate in estimates) / len(estimates) ** 2
        return [replace(effect, covariance=np.maximum(effect.covariance, min_variance)) for effect in effects]


@dataclass(frozen=True, eq=False)
class Measure(ABC):
    """A quantity that is estimated once per participant, from their trials of one task. `unit` is such as "mm".

    A measure with `is_descriptive` is tabulated in comparisons, but gets no verdict.
    """

    name: str
    task: TaskName
    _: KW_ONLY
    unit: str = ""
    decimal_count: int = 2
    model_name: str | None = None
    penalty: float | None = None
    is_descriptive: bool = False

    @abstractmethod
    def estimate_participants(self, participants: Sequence[FittedTrials[Any]]) -> Sequence[ParticipantEstimate | None]:
        """Estimate the measure for each participant, with None where it is undefined."""

    def get_origin(self, protocol: Protocol) -> float:
        """Return the value that is subtracted before design cells with different protocols are compared."""
        return 0.0

    @property
    def label(self) -> str:
        label = get_label(self.name)
        return label if self.penalty is None else f"{label} at penalty {format_number(self.penalty)}"

    @property
    def unit_suffix(self) -> str:
        return f" {self.unit}" if self.unit else ""

    @property
    def number_format(self) -> str:
        return f".{self.decimal_count}f"


@dataclass(frozen=True, eq=False)
class FunctionMeasure(Measure):
    """A measure that `estimate(trials)` computes for one participant at a time."""

    estimate: Callable[[Any], ParticipantEstimate | None]

    def estimate_participants(self, participants: Sequence[FittedTrials[Any]]) -> list[ParticipantEstimate | None]:
        return [self.estimate(participant.trials) for participant in participants]


@dataclass(frozen=True, eq=False)
class TrialMeanMeasure(Measure):
    """The mean of `compute_trial_values(trials)`, shape (trials,). Trials whose value is NaN are omitted."""

    compute_trial_values: Callable[[Any], Floats]

    def estimate_participants(self, participants: Sequence[FittedTrials[Any]]) -> list[ParticipantEstimate | None]:
        all_values = (np.asarray(self.compute_trial_values(participant.trials), float) for participant in participants)
        finite_values = (values[np.isfinite(values)] for values in all_values)
        return [ParticipantEstimate.from_trial_values(values) if len(values) > 1 else None for values in finite_values]
