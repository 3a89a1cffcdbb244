"""Import external trials as sessions. Everything is validated before anything is written."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from dbayes.analysis.data.duplicates import compute_fingerprint, describe_duplicates
from dbayes.analysis.io.columns import AMBIGUOUS_COLUMNS, SOURCE_TRIAL
from dbayes.analysis.io.external_trials import ExternalTable, ExternalTrial, read_external_tables
from dbayes.analysis.io.import_options import EXCLUDED, ImportOptions
from dbayes.analysis.io.import_validation import validate_direction, validate_responses, validate_trials
from dbayes.analysis.io.storing import ImportedSessions, store_sessions
from dbayes.analysis.parallel import ProgressCallback, skip_progress
from dbayes.conditions.design.protocol import DesignCell, Protocol
from dbayes.conditions.errors import UserError
from dbayes.conditions.formatting import format_count, format_number
from dbayes.conditions.io.schema import quote_field
from dbayes.conditions.io.table import describe_skipped_rows
from dbayes.conditions.storage import exclusions
from dbayes.conditions.storage.manifest import (
    convert_to_participant_id,
    normalize_participant_id,
    validate_participant_id,
)


class ImportSummary(NamedTuple):
    """`column_descriptions` show the used columns as they were read. `remarks` are for the user to verify."""

    participant_count: int
    trial_count: int
    column_descriptions: list[str]
    remarks: list[str]


def import_tables(
    paths: Sequence[Path],
    design: Protocol,
    study_directory: Path,
    options: ImportOptions | None = None,
    track: ProgressCallback = skip_progress,
) -> ImportSummary:
    """Import the CSV files `paths` into `study_directory`. A task can be added to previously imported sessions."""
    options = options or ImportOptions.from_options()
    protocols = {cell: design.resolve_cell(cell) for cell in design.design_cells}
    tables, skipped_counts, empty_paths = read_external_tables(list(paths), design, options)
    remarks = describe_skipped_rows(skipped_counts)
    if not tables:
        raise UserError(" ".join([f"{paths[0]} has no trials.", *remarks, "Check the file and the options."]))
    if empty_paths:
        remarks.append(f"These files have no trials: {', '.join(path.name for path in empty_paths)}.")
    validate_responses(tables)
    trials_by_table = [
        (table, table.make_trials(protocols, options)) for table in track(tables, "Reading", len(tables))
    ]
    validate_trials(trials_by_table, protocols)
    import_notes = validate_direction(trials_by_table, options)

    all_trials = [trial for _, trials in trials_by_table for trial in trials]
    ids = _make_participant_ids(all_trials)
    sessions: ImportedSessions = defaultdict(dict)
    for table, trials in trials_by_table:
        for trial in trials:
            sessions[ids[trial.participant], trial.cell].setdefault(table.task.name, []).append(trial)
    for (participant_id, cell), tasks in sessions.items():
        for task, trials in tasks.items():
            tasks[task] = _renumber_trials(trials, participant_id, protocols[cell].get_task(task).trial_count)
    # The name of one of several files may contain another participant's ID.
    source = paths[0].name if len(paths) == 1 else format_count(len(paths), "file")
    store_sessions(dict(sessions), study_directory, design, source, import_notes, track)

    remarks += _list_remarks(tables, all_trials, options)
    if changed_ids := [
        f"{name} is now {participant_id}" for name, participant_id in ids.items() if name != participant_id
    ]:
        remarks.append(f"IDs keep only their letters and digits: {changed_ids[0]}.")
    remarks += describe_duplicates(
        (participant_id, cell.session, compute_fingerprint([trial.row for trial in trials]))
        for (participant_id, cell), tasks in sessions.items()
        for trials in tasks.values()
    )
    return ImportSummary(len(ids), len(all_trials), list(_describe_columns(tables, options)), remarks + import_notes)


def _describe_columns(tables: list[ExternalTable], options: ImportOptions) -> Iterator[str]:
    """Describe each used column over all files, in the files' units."""
    task_names = dict.fromkeys(table.task.name for table in tables)
    for task_name in task_names:
        task_tables = [table for table in tables if table.task.name == task_name]
        columns = {name: column for table in task_tables for name, column in table.schema.items()}
        for name, column in columns.items():
            values = [value for table in task_tables for value in table.values.get(name, [None] * len(table.rows))]
            label = name if column.name == name else f"{name}, from {column.name}"
            factor = options.sources[name].factor if name in options.sources else 1
            conversion = f"; then multiplied by {format_number(factor)}" if factor != 1 else ""
            prefix = f"{task_name} " if len(task_names) > 1 else ""
            yield f"{prefix}{label}: {column.describe_column(values)}{conversion}"


def _list_remarks(tables: list[ExternalTable], trials: list[ExternalTrial], options: ImportOptions) -> Iterator[str]:
    if missed_count := sum(bool(trial.row.missed) for trial in trials):
        yield f"Without a response, and so not analysed: {format_count(missed_count, 'trial')}."
    if reason_counts := Counter(trial.exclusion_reason for trial in trials if trial.exclusion_reason):
        reasons = ", ".join(f"{quote_field(reason)} ({count})" for reason, count in reason_counts.most_common(5))
        trials_text = format_count(reason_counts.total(), "trial")
        yield f"Excluded by the column '{EXCLUDED}', in {exclusions.FILE_NAME}: {trials_text}. Main reasons: {reasons}."
    extra_names = dict.fromkeys(name for table in tables if not table.is_export for name in table.extra_names)
    if names := [name for name in extra_names if name in AMBIGUOUS_COLUMNS and name not in options.sources]:
        option = f"--column {names[0]}={names[0]}"
        yield f"Kept but not used: {', '.join(names)}. To use one as dbayes defines it, import with {option}."
    if names := [name for name in extra_names if name in DesignCell._fields]:
        yield f"Kept but not compared, as the protocol has none: {', '.join(names)}. See docs/next-study.md."


def _make_participant_ids(trials: Iterable[ExternalTrial]) -> dict[str, str]:
    """Map each external name to its ID. Raise a `UserError` if it has none, or if two are equivalent."""
    ids: dict[str, str] = {}
    first_names: dict[str, str] = {}
    for trial in trials:
        if (name := trial.participant) in ids:
            continue
        try:
            ids[name] = validate_participant_id(convert_to_participant_id(name))
        except ValueError:
            raise UserError(
                f"{trial.location}: {quote_field(name)} cannot be an ID. Use up to 32 letters (A–Z) and digits, saved "
                "as text."
            ) from None
        if (first_name := first_names.setdefault(normalize_participant_id(name), name)) != name:
            raise UserError(
                f"{trial.location}: the IDs '{first_name}' and '{name}' are too similar. If they are one participant, "
                "use one spelling."
            )
    return ids


def _renumber_trials(trials: list[ExternalTrial], participant_id: str, max_trial_count: int) -> list[ExternalTrial]:
    """Sort the trials and set their numbers and participant ID.

    External numbers outside 1 to `max_trial_count`, such as a screen counter, give only the order, and are stored as
    `source_trial`.
    """
    trials = sorted(trials, key=lambda trial: trial.number)
    for earlier, later in pairwise(trials):
        if earlier.number == later.number:
            raise UserError(
                f"{later.location}: {participant_id} has trial {later.number:g} twice (first at {earlier.location}). "
                "If one is practice, leave it out with --where. If these are two sessions, give the protocol "
                "sessions. If the numbers restart in each block, use the order of the rows with --column trial="
            )
    if len(trials) > max_trial_count:
        raise UserError(
            f"{trials[-1].location}: {participant_id} has {len(trials)} trials, but the protocol has "
            f"{max_trial_count}. Leave out practice and other screens with --where. Only if all {len(trials)} are "
            "real trials, increase the protocol's trial count."
        )
    are_numbers_valid = all(
        float(trial.number).is_integer() and 1 <= trial.number <= max_trial_count for trial in trials
    )
    numbered = []
    for position, trial in enumerate(trials, 1):
        source_fields = {} if are_numbers_valid else {SOURCE_TRIAL: f"{trial.number:.15g}"}
        row = trial.row.model_copy(
            update={"participant": participant_id, "trial": int(trial.number) if are_numbers_valid else position}
        )
        numbered.append(trial._replace(row=row, extra_fields=trial.extra_fields | source_fields))
    return numbered
