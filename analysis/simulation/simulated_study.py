"""One simulated study for `power`: real schedules, fits and hypotheses, without frames or files."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from dbayes.analysis.fitting.cross_validation import find_best_model
from dbayes.analysis.fitting.models import Model, select_models
from dbayes.analysis.hypotheses.base import Hypothesis
from dbayes.analysis.measures.measurements import Measurements
from dbayes.analysis.simulation.participant_spec import ParticipantSpec
from dbayes.analysis.simulation.simulated_participant import SimulatedParticipant
from dbayes.analysis.tables.rows import Record
from dbayes.analysis.tasks.decision.definition import DECISION
from dbayes.analysis.tasks.decision.fitting import DecisionModel
from dbayes.analysis.tasks.decision.models import mean_range, mean_sd, normative
from dbayes.analysis.tasks.estimation.distortion import IDENTITY
from dbayes.analysis.tasks.estimation.models import ideal
from dbayes.analysis.tasks.registry import DEFAULT_PIPELINE
from dbayes.conditions.design.protocol import Protocol
from dbayes.conditions.design.schedule import generate_schedule
from dbayes.conditions.tasks.base import TrialSchedule

# Specs without any built-in effect that resemble specs with one. Studies use them in rotation.
NULL_SPECS = (
    ParticipantSpec(ideal, mean_sd),
    ParticipantSpec(IDENTITY, mean_range, {"lapse": 0.05}),
    ParticipantSpec(ideal, normative, {"drift_mm": 4}),
)
# Model recovery fits every model to a participant of every model, so only this many studies include it.
MODEL_RECOVERY_STUDY_COUNT = 50
_NOISE_PARAMETERS = ("noise_mm", "estimate_noise", "lapse", "drift_mm")


@dataclass
class StudyOutcomes:
    """Records of which verdicts were yes, which values were recovered, and which model predicted best."""

    verdicts: list[Record] = field(default_factory=list)
    recovered: list[Record] = field(default_factory=list)
    best_models: list[Record] = field(default_factory=list)


def simulate_study(
    protocol: Protocol,
    effect_spec: ParticipantSpec,
    models: Mapping[str, Model],
    sizes: Sequence[int],
    seed: int,
    study_index: int,
) -> StudyOutcomes:
    """Simulate the scenario with the effect and a null scenario, on the same stimuli.

    A study of each size in `sizes` consists of the first participants of the largest.
    """
    rng, outcomes = np.random.default_rng([seed, protocol.trial_count, study_index]), StudyOutcomes()
    noise = {name: value for name, value in effect_spec.overrides.items() if name.startswith(_NOISE_PARAMETERS)}
    null = NULL_SPECS[study_index % len(NULL_SPECS)]
    specs = {"effect": effect_spec, "null": ParticipantSpec(null.estimator, null.decider, {**null.overrides, **noise})}
    scenarios = {
        scenario: [SimulatedParticipant(spec, protocol, rng) for _ in range(max(sizes))]
        for scenario, spec in specs.items()
    }
    stimulus_seeds = rng.integers(2**31, size=max(sizes)).tolist()
    for task in map(DEFAULT_PIPELINE.get_task, protocol.tasks):
        schedules = [
            generate_schedule(protocol, task.name, stimulus_seed, order=order)
            for order, stimulus_seed in enumerate(stimulus_seeds, 1)
        ]
        hypotheses = [hypothesis for hypothesis in task.make_hypotheses(protocol) if hypothesis.in_power]
        for scenario, participants in scenarios.items():
            simulators = [participant.simulators[task.name] for participant in participants]
            trials = [simulator.simulate_trials(schedule) for simulator, schedule in zip(simulators, schedules)]
            measurements = Measurements.from_trials(
                protocol, task.name, {str(i): item for i, item in enumerate(trials)}
            )
            outcomes.verdicts += [
                row | {"scenario": scenario} for row in _count_verdicts(hypotheses, measurements, sizes)
            ]
            if scenario == "effect":
                outcomes.recovered += [item._asdict() for item in simulators[0].recover_parameters(trials[0])]
        if task is DECISION and study_index < MODEL_RECOVERY_STUDY_COUNT:
            outcomes.best_models += _recover_models(protocol, effect_spec, noise, models, schedules[0], rng)
    return outcomes


def _count_verdicts(
    hypotheses: Sequence[Hypothesis], measurements: Measurements, sizes: Sequence[int]
) -> Iterator[Record]:
    for size in sizes:
        subset = measurements.select_participants(measurements.participant_ids[:size])
        for result in (result for hypothesis in hypotheses for result in hypothesis.evaluate_measurements(subset)):
            if result.is_tested:
                name = result.question if result.n_points is None else f"{result.question}, {result.n_points} points"
                yield {"test": name, "participants": size, "found": result.verdict == "yes"}


def _recover_models(
    protocol: Protocol,
    effect_spec: ParticipantSpec,
    noise: Mapping[str, float],
    models: Mapping[str, Model],
    schedule: TrialSchedule,
    rng: np.random.Generator,
) -> Iterator[Record]:
    decision_models = select_models(models, DecisionModel)
    for name, model in decision_models.items():
        spec = effect_spec if name == effect_spec.decider.name else ParticipantSpec(IDENTITY, model, noise)
        trials = SimulatedParticipant(spec, protocol, rng).simulators[DECISION.name].simulate_trials(schedule)
        if name in (fits := DECISION.fit_models(decision_models, trials)):
            yield {"true_model": name, "best_model": find_best_model(fits, decision_models)}
