"""One module per task, with its settings, its trial schedule and its schedule factory.

The settings classes share one interface, so that callers never dispatch on the task.
"""

from dbayes.conditions.tasks.decision import DecisionSettings
from dbayes.conditions.tasks.estimation import EstimationSettings

TaskSettings = EstimationSettings | DecisionSettings
