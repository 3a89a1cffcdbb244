"""A study's trials as arrays, and their quality. This package avoids pandas and SciPy, so that `status` is fast."""

from dbayes.analysis.data.decision_trials import DecisionTrials
from dbayes.analysis.data.estimation_trials import EstimationTrials
from dbayes.analysis.data.trials import Trials
from dbayes.conditions.tasks.base import TaskName

# The task registry of this layer.
TRIAL_TYPES: dict[TaskName, type[Trials]] = {"estimation": EstimationTrials, "decision": DecisionTrials}
