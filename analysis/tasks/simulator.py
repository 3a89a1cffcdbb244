"""The base class of each task's simulated observer."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from dbayes.analysis.data.samples import Dots
from dbayes.analysis.data.trials import Trials
from dbayes.analysis.fitting.models import Model
from dbayes.conditions.arrays import Floats
from dbayes.conditions.design.protocol import Protocol
from dbayes.conditions.errors import UserError


class RecoveredParameter(NamedTuple):
    parameter: str
    true: float
    fitted: float


@dataclass
class TaskSimulator(ABC):
    """One participant's responses in one task. It sees the dots and the condition, never the true σ.

    `rule` is a model or a distortion curve, `values` holds the participant's parameters, and `constants` their decision
    constant by penalty. With `is_constant`, every response is the same.
    """

    rule: Any
    values: Mapping[str, float]
    constants: Mapping[float, float]
    is_constant: bool
    protocol: Protocol
    rng: np.random.Generator

    @abstractmethod
    def simulate_responses(self, samples: Any) -> Floats:
        """Respond to the next trials, in order. Return shape (trials,)."""

    @abstractmethod
    def simulate_trials(self, schedule: Any) -> Trials:
        """Respond to a whole trial schedule, without frames or files."""

    @abstractmethod
    def recover_parameters(self, trials: Any) -> Iterator[RecoveredParameter]:
        """Fit `rule` to `trials`, which this participant generated."""

    def _predict_responses(self, model: Model, samples: Dots) -> Floats:
        responses = model(samples, **{name: self.values[name] for name in model.initial_values})
        if not np.isfinite(responses).all():
            raise UserError(
                f"The model '{model.name}' gave a response that is not a number. If it uses samples.previous, allow "
                "for the first trial, where those numbers are NaN."
            )
        return responses

    def _add_lapses(self, responses: Floats, upper_bound: float) -> Floats:
        if not self.values["lapse"]:
            return responses
        is_lapse = self.rng.random(len(responses)) < self.values["lapse"]
        return np.where(is_lapse, self.rng.uniform(0, upper_bound, len(responses)), responses)

    def _needs_previous_trial(self, samples_without_previous: Dots) -> bool:
        """Detect a model that reads `samples.previous`: it fails without it, and is simulated trial by trial."""
        try:
            if isinstance(self.rule, Model):
                self.rule(samples_without_previous, **self.rule.initial_values)
        except UserError:
            return True
        return False
