"""A study's trials as plain tables, with one row per trial."""

from collections.abc import Iterable, Iterator

import pandas as pd

from dbayes.analysis.data.study import DesignCellData, ParticipantSession, Study
from dbayes.analysis.io.columns import SOURCE_PREFIX, SUBJECT_PREFIX
from dbayes.analysis.io.import_options import EXCLUDED, SUBJECT
from dbayes.analysis.parallel import ProgressCallback, skip_progress
from dbayes.analysis.tables.rows import Record
from dbayes.conditions.io.schema import NumericColumn, parse_columns
from dbayes.conditions.io.table import read_table
from dbayes.conditions.storage.records import TRIAL_ROW_TYPES, TrialRow
from dbayes.conditions.storage.session_reading import read_session
from dbayes.conditions.tasks.base import TaskName

ID_COLUMNS = [SUBJECT, "participant", "group", "session"]
# The start of a trial's sitting, which can identify a person.
STARTED = "started"


def read_trial_records(
    study: Study, track: ProgressCallback = skip_progress, with_start_times: bool = False
) -> Iterator[tuple[TaskName, list[Record]]]:
    """Yield the records of one session's task at a time, with dots as lists and every stored column.

    Excluded trials are included, with the reason.
    """
    for data in study.cells:
        for session in track(data.participants.values(), "Trials", len(data.participants)):
            rows_by_task = read_session(session.files, session.manifest, optional_tasks=session.excluded_from).rows
            for task, rows in rows_by_task.items():
                if rows:
                    yield task, list(_make_records(data, session, task, rows, with_start_times))


def concatenate_trials(task: TaskName, frames: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """Join the sessions' trials, without the empty columns other than the response."""
    row_type, table = TRIAL_ROW_TYPES[task], pd.concat(frames, ignore_index=True)
    table = table[[name for name in table if table[name].notna().any() or name == row_type.response_column]]
    dtypes = {name: "float64" for name in row_type.get_numeric_columns() if name in table} | {
        name: "Int64" if table[name].hasnans else "int64" for name in row_type.get_integer_columns() if name in table
    }
    return table.astype(dtypes).infer_objects().drop(columns="practice")


def _make_records(
    data: DesignCellData, session: ParticipantSession, task: TaskName, rows: list[TrialRow], with_start_times: bool
) -> Iterator[Record]:
    participant_id = session.manifest.participant
    identity = dict(zip(ID_COLUMNS, (SUBJECT_PREFIX + participant_id, participant_id, *data.cell)))
    extra_fields = _read_extra_fields(session, task) if session.manifest.is_external else {}
    start_times = dict[int | None, str](enumerate((sitting.started for sitting in session.manifest.sittings), 1))
    exclusions = [
        exclusion
        for exclusion in data.exclusions
        if exclusion.participant == participant_id and exclusion.task in (task, "all")
    ]
    for row in rows:
        reasons = [
            exclusion.reason for exclusion in exclusions if not exclusion.trials or row.trial in exclusion.trials
        ]
        added_fields = {EXCLUDED: "; ".join(reasons) or None}
        if with_start_times:
            added_fields[STARTED] = start_times.get(row.sitting)
        yield identity | vars(row) | identity | added_fields | extra_fields.get(row.trial, {})


def _read_extra_fields(session: ParticipantSession, task: TaskName) -> dict[float, Record]:
    """Read the columns that an imported log retains from the external table, by trial number."""
    row_type = TRIAL_ROW_TYPES[task]
    table = read_table(session.files.get_trial_log_path(task), row_type.get_required_columns())
    names = {
        name: SOURCE_PREFIX + name if name in (SUBJECT, EXCLUDED) else name
        for name in table.named_columns
        if name not in row_type.model_fields
    }
    trial_numbers = parse_columns(table, table.rows, {"trial": NumericColumn("trial")})["trial"]
    return {
        trial: {output_name: row.record[name] or None for name, output_name in names.items()}
        for trial, row in zip(trial_numbers, table.rows)
    }
