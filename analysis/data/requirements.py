"""What each analysis requires of a design, so that `check` can report a problem before data collection."""

from collections.abc import Iterator

from dbayes.analysis.stats import MIN_RESIDUAL_DF
from dbayes.conditions.design.protocol import Protocol
from dbayes.conditions.formatting import format_list

# The number of distinct probabilities that a distortion curve needs.
MIN_LEVEL_COUNT = 3
# Two dots are determined by their mean and SD, so a dot's weight needs three.
MIN_POINT_COUNT = 3
# The number of trials per condition that influence needs: two per cross-validation fold.
MIN_INFLUENCE_TRIAL_COUNT = 20
# A session gets one drift regressor per 50 trials, within these bounds. Fitting time is quadratic in their count.
TRIALS_PER_DRIFT_REGRESSOR = 50
MIN_DRIFT_REGRESSOR_COUNT, MAX_DRIFT_REGRESSOR_COUNT = 4, 40
# With fewer trials, drift is indistinguishable from noise.
MIN_DRIFT_TRIAL_COUNT = 60


def count_drift_regressors(trial_count: int) -> int:
    if trial_count < MIN_DRIFT_TRIAL_COUNT:
        return 0
    return min(max(trial_count // TRIALS_PER_DRIFT_REGRESSOR, MIN_DRIFT_REGRESSOR_COUNT), MAX_DRIFT_REGRESSOR_COUNT)


def find_unsupported_analyses(design: Protocol) -> list[str]:
    protocols = [design.resolve_cell(cell) for cell in design.design_cells]
    messages = [
        message for protocol in protocols for name in protocol.tasks for message in _CHECKS_BY_TASK[name](protocol)
    ]
    return list(dict.fromkeys([*messages, *_check_comparison_design(protocols)]))


def _check_estimation_design(protocol: Protocol) -> Iterator[str]:
    task = protocol.estimation
    if len(task.probabilities) < MIN_LEVEL_COUNT:
        yield f"Distortion: it needs {MIN_LEVEL_COUNT} estimation.probabilities or more."
    halves_overlap = max(task.probabilities) / 2 >= min(task.probabilities)
    if "S" not in task.configurations or len(task.configurations) < 2 or not halves_overlap:
        yield "Super-additivity: it needs S and a half interval, and one probability that is twice another or more."


def _check_decision_design(protocol: Protocol) -> Iterator[str]:
    task = protocol.decision
    testable_condition_count = len(
        [condition for condition in task.conditions if condition.n_points >= MIN_POINT_COUNT]
    )
    required_trial_count = (
        2 * (2 + 3 * testable_condition_count + count_drift_regressors(task.trial_count)) + MIN_RESIDUAL_DF
    )
    subject = "Whether participants favour the highest dot"
    if not testable_condition_count:
        yield f"{subject}: it needs samples of {MIN_POINT_COUNT} dots or more."
    elif testable_condition_count * task.presentations_per_condition < required_trial_count:
        yield f"{subject}: these conditions need about {required_trial_count} decision trials."
    if task.presentations_per_condition < MIN_INFLUENCE_TRIAL_COUNT:
        yield f"Each dot's influence: it needs {MIN_INFLUENCE_TRIAL_COUNT} decision trials of each condition."
    if task.blocked_by and task.blocks == len(task.block_types):
        yield "One participant's difference between conditions: with one block of each, it is confounded with drift."


def _check_comparison_design(protocols: list[Protocol]) -> Iterator[str]:
    first, *others = protocols
    tasks = {name for protocol in protocols for name in protocol.tasks}
    for name in sorted(tasks.difference(set(first.tasks).intersection(*(protocol.tasks for protocol in others)))):
        yield f"Differences in the {name} task: not every group and session has it."
    penalties = [set(protocol.decision.penalties) for protocol in protocols if protocol.max_total_score]
    if penalties and (unshared_penalties := set.union(*penalties) - set.intersection(*penalties)):
        penalty_list = format_list(sorted(unshared_penalties), "and")
        yield f"Differences in B at penalty {penalty_list}: not every group and session has it."


_CHECKS_BY_TASK = {"estimation": _check_estimation_design, "decision": _check_decision_design}
