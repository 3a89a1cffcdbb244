"""Generation of a task's trial schedule from a protocol, a seed and a block order (from 1).

All of a session's random numbers are drawn in advance, one row per trial, so that no event in a session (a pause, a
crash, a false start) can change a later trial.
"""

from dbayes.conditions.design.protocol import Protocol
from dbayes.conditions.tasks.base import TaskName, TrialSchedule
from dbayes.conditions.tasks.decision import DecisionSchedule
from dbayes.conditions.tasks.estimation import EstimationSchedule


def generate_schedule(
    protocol: Protocol, task: TaskName, seed: int, *, order: int = 1, practice: bool = False
) -> TrialSchedule:
    return protocol.get_task(task).generate_schedule(protocol.population, seed, order=order, practice=practice)


def generate_estimation_schedule(
    protocol: Protocol, seed: int, *, order: int = 1, practice: bool = False
) -> EstimationSchedule:
    return protocol.estimation.generate_schedule(protocol.population, seed, order=order, practice=practice)


def generate_decision_schedule(
    protocol: Protocol, seed: int, *, order: int = 1, practice: bool = False
) -> DecisionSchedule:
    return protocol.decision.generate_schedule(protocol.population, seed, order=order, practice=practice)
