"""One module per task. `TASKS` is this layer's only task registry."""

from dbayes.conditions.design.protocol import Protocol
from dbayes.conditions.tasks.base import TaskName
from dbayes.experiment.engine.task import AnyTask
from dbayes.experiment.tasks.decision import DecisionTask
from dbayes.experiment.tasks.estimation import EstimationTask

TASKS: dict[TaskName, type[AnyTask]] = {"estimation": EstimationTask, "decision": DecisionTask}


def get_task_types(protocol: Protocol) -> list[type[AnyTask]]:
    return [TASKS[name] for name in protocol.tasks]


def describe_order(protocol: Protocol, order: int) -> str:
    """Describe a block order, for example "order 2 (30 dots: SU S SL; 5 dots: SU S SL)"."""
    descriptions = [
        description
        for task_type in get_task_types(protocol)
        for description in task_type.describe_order(protocol, order)
    ]
    return f"order {order} ({'; '.join(descriptions)})" if descriptions else f"order {order}"
