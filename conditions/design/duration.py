"""Expected durations of a protocol's trials, tasks and sessions."""

from dbayes.conditions.design.protocol import Protocol
from dbayes.conditions.tasks import TaskSettings


def estimate_trial_duration_s(protocol: Protocol, task: TaskSettings) -> float:
    feedback_s = task.feedback_s if task.feedback else 0.0
    return task.blank_s + task.mean_foreperiod_s + protocol.timing.expected_response_s + feedback_s


def estimate_task_duration_s(protocol: Protocol, task: TaskSettings) -> float:
    """Estimate the duration of `task`, including its instructions, practice and breaks."""
    page_count = len(task.get_instruction_pages(protocol.text)) + task.blocks
    if task.practice_trials:
        page_count += 1
    trial_count = task.trial_count + task.practice_trials
    return trial_count * estimate_trial_duration_s(protocol, task) + page_count * protocol.timing.expected_page_s


def estimate_session_duration_s(protocol: Protocol) -> float:
    welcome_s = len(protocol.text.welcome) * protocol.timing.expected_page_s
    return welcome_s + sum(estimate_task_duration_s(protocol, task) for task in protocol.task_settings)
