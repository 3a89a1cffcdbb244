"""Reject an import whose rows are individually valid, but would together give a wrong result."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

from dbayes.analysis.io.external_trials import ExternalTable, ExternalTrial
from dbayes.analysis.io.import_options import EXCLUDED, ImportOptions
from dbayes.analysis.io.plausibility import (
    find_condition_mismatch,
    find_implausible_response,
    find_implausible_unit,
    is_y_axis_inverted,
)
from dbayes.conditions.design.protocol import DesignCell, Protocol
from dbayes.conditions.errors import UserError, combine_errors
from dbayes.conditions.io.numbers import is_number
from dbayes.conditions.io.schema import NumericColumn, quote_field
from dbayes.conditions.storage.records import TrialRow

TrialsByTable = Sequence[tuple[ExternalTable, list[ExternalTrial]]]
INVERTED_DIRECTION_NOTE = (
    "Set points rise with the dots, which is unusual. If the dots' sign is inverted, as in pixels that count "
    "downwards, every finding on the highest and the lowest dot is reversed."
)
# A file with fewer trials is checked for its unit only together with the others.
_MIN_UNIT_CHECK_TRIAL_COUNT = 10


def validate_responses(tables: Sequence[ExternalTable]) -> None:
    """Reject a task without any response, a missing-value code among the responses, and one row per screen."""
    for task_name in dict.fromkeys(table.task.name for table in tables):
        if not (task_tables := [table for table in tables if table.task.name == task_name and not table.is_export]):
            continue
        name = task_tables[0].task.import_columns[-1]
        responses = [response for table in task_tables for response in table.values[name]]
        if all(response is None for response in responses):
            raise UserError(f"{task_tables[0].table.path} has no trials with a response. Check its response column.")
        column = task_tables[0].schema[name]
        assert isinstance(column, NumericColumn)
        column.validate_no_sentinel(
            [row for table in task_tables for row in table.rows], responses, extra_sentinels=[0]
        )
        for table in task_tables:
            _validate_one_row_per_trial(table, table.values[name])


def _validate_one_row_per_trial(table: ExternalTable, responses: list[float | None]) -> None:
    """Reject a table in which many consecutive rows have one stimulus and at most one response between them."""
    stimuli = list(zip(*(table.values[name] for name in table.stimulus_names)))
    repeated_indices = [
        index
        for index, pair in enumerate(pairwise(responses), 1)
        if stimuli[index] == stimuli[index - 1] and len(set(pair) - {None}) < 2
    ]
    if len(repeated_indices) < max(len(responses) / 4, 2):
        return
    examples = []
    for name in table.extra_names:
        answered_values = {row.record[name] for row, response in zip(table.rows, responses) if response is not None}
        other_values = {row.record[name] for row, response in zip(table.rows, responses) if response is None}
        if len(answered_values) == 1 and other_values and "" not in other_values and not answered_values & other_values:
            examples += [f"{name}={value}" for value in answered_values if not is_number(value)]
    # The shortest is likely to be a label, and not a stimulus's HTML.
    example = min(examples, key=len, default="COLUMN=VALUE")
    raise UserError(
        f"{table.rows[repeated_indices[0]].location}: this row repeats the stimulus of the row before it, as do "
        f"{len(repeated_indices) - 1} more, so the file seems to have one row per screen. Select the rows that record "
        f'the response, as in --where "{example}".'
    )


def validate_trials(trials_by_table: TrialsByTable, protocols: dict[DesignCell, Protocol]) -> None:
    """Reject trials that contradict the protocol, or whose unit or exclusion codes seem to be misread."""
    for cell, protocol in protocols.items():
        cell_rows: list[TrialRow] = []
        for table, trials in trials_by_table:
            rows = [trial.row for trial in trials if trial.cell == cell]
            cell_rows += rows
            if rows and table.task.name not in protocol.tasks:
                raise UserError(
                    f"{table.table.path} has {table.task.name} trials, and the protocol has no such task. Add it "
                    "under 'tasks'."
                )
            if len(rows) >= _MIN_UNIT_CHECK_TRIAL_COUNT and (message := find_implausible_unit(rows, protocol)):
                raise UserError(f"{table.table.path}: {message}")
        if message := find_implausible_unit(cell_rows, protocol):
            raise UserError(f"{_format_source(trials_by_table)}: {message}")
    messages: dict[str, str] = {}
    for table, trials in trials_by_table:
        for trial in trials:
            protocol = protocols[trial.cell]
            if message := trial.row.find_protocol_violation(protocol):
                hint = "Correct the row, or make the protocol describe what was run."
                messages.setdefault(message, f"{trial.location}: {message}. {hint}")
            elif not table.is_export and (message := find_implausible_response(trial.row, protocol)):
                messages.setdefault(message, f"{trial.location}: {message}")
    if messages:
        raise combine_errors(list(messages.values()), max_count=4)
    external_trials = [trial for table, trials in trials_by_table if not table.is_export for trial in trials]
    for cell, protocol in protocols.items():
        rows_by_session = _group_rows_by_session(trial for trial in external_trials if trial.cell == cell)
        if message := find_condition_mismatch(rows_by_session, protocol.decision):
            raise UserError(f"{_format_source(trials_by_table)}: {message}")
    _validate_exclusion_reasons(trials_by_table)


def _validate_exclusion_reasons(trials_by_table: TrialsByTable) -> None:
    """Reject a "reason" that most trials have: it is a word for "no", or R's NA for an empty field."""
    trials = [trial for _, table_trials in trials_by_table for trial in table_trials]
    reason, count = Counter(trial.exclusion_reason for trial in trials).most_common(1)[0]
    is_export = all(table.is_export for table, _ in trials_by_table)
    if reason and count > len(trials) / 2 and (reason == "NA" or not is_export):
        location = next(trial.location for trial in trials if trial.exclusion_reason == reason)
        raise UserError(
            f"{location}: {EXCLUDED} is {quote_field(reason)}, which would exclude {count} of {len(trials)} trials. If "
            f'it means not excluded, add --missing "{EXCLUDED}={reason}". Otherwise, add --column {EXCLUDED}= and '
            "list the exclusions in exclusions.yaml."
        )


def validate_direction(trials_by_table: TrialsByTable, options: ImportOptions) -> list[str]:
    """Reject dots whose sign seems inverted, unless confirmed. Return the notes that every analysis must show."""
    if not is_y_axis_inverted(_group_rows_by_session(trial for _, trials in trials_by_table for trial in trials)):
        return []
    if options.is_direction_confirmed or all(table.is_export for table, _ in trials_by_table):
        return [INVERTED_DIRECTION_NOTE]
    name, factor = options.sources.get("sample_y_mm") or ("NAME", 1)
    raise UserError(
        f"{_format_source(trials_by_table)}: {INVERTED_DIRECTION_NOTE} To invert it, give the factor the other sign, "
        f'as in --column "sample_y_mm={name}*{-factor:g}". If the dots already count towards the boundary, import '
        "with --confirm-direction."
    )


def _group_rows_by_session(trials: Iterable[ExternalTrial]) -> list[list[TrialRow]]:
    rows = defaultdict(list)
    for trial in trials:
        rows[trial.participant, trial.cell].append(trial.row)
    return list(rows.values())


def _format_source(trials_by_table: TrialsByTable) -> str:
    other_count = len(trials_by_table) - 1
    return f"{trials_by_table[0][0].table.path}" + (f" and {other_count} more" if other_count else "")
