"""One simulated participant: parameters drawn from a spec, and a simulator for each task."""

import numpy as np

from dbayes.analysis.simulation.default_parameters import STABILITY
from dbayes.analysis.simulation.participant_spec import ParticipantSpec, Traits
from dbayes.analysis.tasks.registry import DEFAULT_PIPELINE
from dbayes.conditions.design.protocol import Protocol


class SimulatedParticipant:
    """`traits` correlates the parameters with those of the same participant's other sessions."""

    def __init__(
        self, spec: ParticipantSpec, protocol: Protocol, rng: np.random.Generator, traits: Traits | None = None
    ) -> None:
        def sample_normal(name: str) -> float:
            return (
                traits.sample_normal(spec.overrides.get("stability", STABILITY), name)
                if traits
                else rng.standard_normal()
            )

        self.spec = spec
        self.values = spec.sample_parameters(sample_normal)
        if spec.careless == "random":
            self.values["lapse"] = 1.0
        self.constants = dict(zip(protocol.decision.penalties, spec.sample_constants(protocol, sample_normal).tolist()))
        self.simulators = {
            rule.task: DEFAULT_PIPELINE.get_task(rule.task).simulator(
                rule, self.values, self.constants, spec.careless == "constant", protocol, rng
            )
            for rule in (spec.estimator, spec.decider)
        }

    @property
    def ground_truth(self) -> dict[str, str | float]:
        """The rules and parameters, as the manifest stores them."""
        spec = self.spec
        rules = {str(task): spec.careless or simulator.rule.name for task, simulator in self.simulators.items()}
        constants = {f"{spec.decider.constant} at {penalty:g}": value for penalty, value in self.constants.items()}
        return {**rules, **self.values, **(constants if spec.decider.constant else {})}
