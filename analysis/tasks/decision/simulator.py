"""A simulated participant's set points."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from dbayes.analysis.data.decision_trials import DecisionTrials
from dbayes.analysis.data.samples import PreviousDecision, Samples
from dbayes.analysis.fitting.result import NOISE
from dbayes.analysis.tasks.decision.fitting import DecisionModel
from dbayes.analysis.tasks.simulator import RecoveredParameter, TaskSimulator
from dbayes.conditions.arrays import Floats
from dbayes.conditions.tasks.decision import DecisionSchedule

# The AR(1) coefficient of the drift, chosen to match the autocorrelation of the authors' participants' residuals.
DRIFT_AUTOCORRELATION = 0.93


@dataclass
class DecisionSimulator(TaskSimulator):
    rule: DecisionModel

    def __post_init__(self) -> None:
        self._drift_mm = self.rng.normal(0, self.values["drift_mm"]) if "drift_mm" in self.values else 0.0

    def simulate_responses(self, samples: Samples) -> Floats:
        boundary_mm = self.protocol.decision.boundary_mm
        if self.is_constant:
            return np.full(len(samples), 0.8 * boundary_mm)
        constants_mm = np.array([self.constants[penalty] for penalty in samples.penalty.tolist()])
        means_mm = self._predict_responses(self.rule, samples) + constants_mm
        noise_mm = self.rng.normal(0, self.values["noise_mm"], len(samples))
        return self._add_lapses(means_mm + noise_mm + self._generate_drift(len(samples)), upper_bound=boundary_mm)

    def simulate_trials(self, schedule: DecisionSchedule) -> DecisionTrials:
        def make_samples(rows: slice, previous: PreviousDecision | None) -> Samples:
            y_mm, x_mm = schedule.y_mm[rows], schedule.x_mm[rows]
            return Samples(y_mm, schedule.penalty[rows], self.protocol, x_mm=x_mm, previous=previous)

        samples, task = make_samples(slice(None), None), self.protocol.decision
        if not self._needs_previous_trial(samples):
            return DecisionTrials.from_schedule(schedule, self.protocol, self.simulate_responses(samples))
        set_points_mm, previous = np.empty(len(schedule)), PreviousDecision.from_rows([None], task)
        for index in range(len(schedule)):
            rows = slice(index, index + 1)
            set_points_mm[rows] = self.simulate_responses(make_samples(rows, previous))
            outcome_mm = set_points_mm[rows] + schedule.feedback_y_mm[index]
            previous = PreviousDecision.from_outcomes(set_points_mm[rows], outcome_mm, schedule.penalty[rows], task)
        return DecisionTrials.from_schedule(schedule, self.protocol, set_points_mm)

    def recover_parameters(self, trials: DecisionTrials) -> Iterator[RecoveredParameter]:
        fit = self.rule.fit_trials(trials)
        for parameter, interval in fit.intervals.items() if fit else ():
            label = f"{self.rule.name} {parameter.name}"
            if parameter.penalty is not None:
                label = f"{label}, penalty {parameter.penalty:g}"
                yield RecoveredParameter(label, self.constants[parameter.penalty], interval.value)
            elif parameter != NOISE:
                yield RecoveredParameter(label, self.values[parameter.name], interval.value)

    def _generate_drift(self, trial_count: int) -> Floats:
        """Continue a stationary AR(1) process with SD `drift_mm`."""
        drift_mm = np.zeros(trial_count)
        if "drift_mm" in self.values:
            innovation_sd_mm = self.values["drift_mm"] * math.sqrt(1 - DRIFT_AUTOCORRELATION**2)
            for index, innovation_mm in enumerate(self.rng.normal(0, innovation_sd_mm, trial_count)):
                self._drift_mm = DRIFT_AUTOCORRELATION * self._drift_mm + innovation_mm
                drift_mm[index] = self._drift_mm
        return drift_mm
