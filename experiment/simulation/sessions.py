"""Simulation of complete sessions, written to a study directory."""

import math
from functools import partial
from pathlib import Path

import numpy as np

from dbayes.analysis.data.samples import IntervalSamples, PreviousDecision, PreviousEstimate, Samples
from dbayes.analysis.parallel import JobRunner
from dbayes.analysis.simulation.participant_spec import ParticipantSpec, SpecsByCell, Traits
from dbayes.analysis.simulation.simulated_participant import SimulatedParticipant
from dbayes.conditions.design.protocol import Protocol
from dbayes.conditions.storage.counterbalancing import Assignment, Counterbalancer, make_manifest_fields
from dbayes.conditions.storage.inventory import read_inventory
from dbayes.conditions.storage.manifest import Manifest
from dbayes.conditions.storage.paths import generate_unused_ids
from dbayes.conditions.storage.psych_ds import update_dataset_description
from dbayes.conditions.storage.rig import Rig
from dbayes.conditions.storage.session_writing import create_session
from dbayes.experiment.engine.response_mapping import TrialObservation
from dbayes.experiment.engine.session import Apparatus, SessionRunner
from dbayes.experiment.simulation.front_ends import HeadlessFrontEnd
from dbayes.experiment.simulation.simulated_hand import SimulatedHand
from dbayes.experiment.tasks import get_task_types

# A trial takes about 1 ms.
_MIN_TRIALS_PER_WORKER = 1500


class ModelPolicy:
    """Adapter from the single-trial `ResponsePolicy` interface to the vectorized `SimulatedParticipant`."""

    def __init__(
        self, spec: ParticipantSpec, protocol: Protocol, rng: np.random.Generator, traits: Traits | None = None
    ) -> None:
        self.participant = SimulatedParticipant(spec, protocol, rng, traits)
        self._protocol = protocol

    def estimate_probability(self, observation: TrialObservation, lower_mm: float, upper_mm: float) -> float:
        samples = IntervalSamples(
            y_mm=np.array([observation.y_mm]),
            x_mm=np.array([observation.x_mm]),
            lower_mm=np.array([lower_mm]),
            upper_mm=np.array([upper_mm]),
            protocol=self._protocol,
            previous=PreviousEstimate.from_rows([observation.previous]),
        )
        return self.participant.simulators["estimation"].simulate_responses(samples).item()

    def choose_set_point_mm(self, observation: TrialObservation, penalty: float) -> float:
        samples = Samples(
            y_mm=np.array([observation.y_mm]),
            x_mm=np.array([observation.x_mm]),
            penalty=np.array([penalty]),
            protocol=self._protocol,
            previous=PreviousDecision.from_rows([observation.previous], self._protocol.decision),
        )
        return self.participant.simulators["decision"].simulate_responses(samples).item()


def simulate_study(
    study_directory: Path,
    design: Protocol,
    rig: Rig,
    specs: SpecsByCell,
    participant_count: int,
    seed: int,
    runner: JobRunner,
) -> list[str]:
    """Add `participant_count` participants to a study, each with all of their sessions, and return their IDs."""
    participant_ids = generate_unused_ids(study_directory, "sim", participant_count)
    counterbalancer = Counterbalancer(read_inventory(study_directory), design, "simulated")
    jobs = [
        partial(
            _simulate_participant,
            study_directory.absolute(),
            design,
            rig,
            specs,
            participant_id,
            counterbalancer.assign_participant(seed + index),
            seed,
        )
        for index, participant_id in enumerate(participant_ids)
    ]
    trial_count = design.trial_count * max(len(design.sessions), 1)
    runner.run_jobs(jobs, "Simulating", len(jobs), math.ceil(_MIN_TRIALS_PER_WORKER / trial_count))
    update_dataset_description(study_directory)
    return participant_ids


def _simulate_participant(
    study_directory: Path,
    design: Protocol,
    rig: Rig,
    specs: SpecsByCell,
    participant_id: str,
    assignment: Assignment,
    seed: int,
) -> None:
    # Seed with the participant ID too, so that a second batch with the same `seed` does not repeat the first.
    rng = np.random.default_rng([seed, *participant_id.encode()])
    traits = Traits(rng) if design.sessions else None
    for session_number, cell in enumerate(assignment.design_cells, 1):
        fields, protocol = (
            make_manifest_fields(design, assignment, cell.session, session_number),
            design.resolve_cell(cell),
        )
        fields |= {"kind": "simulated", "participant": participant_id, "seed": int(rng.integers(2**31)), "rig": rig}
        policy = ModelPolicy(specs[cell], protocol, rng, traits)
        manifest = Manifest.model_validate(fields | {"simulation": policy.participant.ground_truth})
        front_end = HeadlessFrontEnd(SimulatedHand(policy, rng), protocol.display.refresh_hz)
        with create_session(study_directory, manifest) as writer:
            SessionRunner(writer, Apparatus(front_end, rig)).run_sitting(get_task_types(protocol))
