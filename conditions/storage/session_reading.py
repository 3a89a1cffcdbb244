"""Reading of one session's trial logs, with validation against its stored protocol."""

from collections.abc import Collection, Mapping, Sized
from dataclasses import dataclass

from dbayes.conditions.design.protocol import Protocol
from dbayes.conditions.design.reward import compute_bonus
from dbayes.conditions.errors import UserError, combine_errors
from dbayes.conditions.storage.event_log import read_events
from dbayes.conditions.storage.log_bytes import get_pending_path
from dbayes.conditions.storage.log_reading import RESTORE_HINT, Log, read_log
from dbayes.conditions.storage.manifest import Manifest, normalize_participant_id
from dbayes.conditions.storage.paths import SessionFiles, find_edited_logs
from dbayes.conditions.storage.records import TRIAL_ROW_TYPES, EventRow, TrialRow, compute_total_score
from dbayes.conditions.storage.recovery import find_pending_recovery, get_recovery_files
from dbayes.conditions.storage.unrecognized_files import find_unrecognized_session_files
from dbayes.conditions.tasks.base import TaskName


@dataclass(frozen=True)
class Session:
    """A parsed session. `rows` has each task's trials in order, without practice, and `notes` lists irregularities.

    `events` has only sound and marker failures, unless a sitting crashed: then all are needed to compute its duration.
    """

    files: SessionFiles
    manifest: Manifest
    rows: dict[TaskName, list[TrialRow]]
    notes: list[str]
    events: list[EventRow]

    @property
    def all_rows(self) -> list[TrialRow]:
        return [row for rows in self.rows.values() for row in rows]

    @property
    def unfinished_tasks(self) -> list[TaskName]:
        return [
            task.name for task in self.manifest.protocol.task_settings if len(self.rows[task.name]) < task.trial_count
        ]

    @property
    def progress(self) -> str:
        return format_progress(self.manifest.protocol, self.rows)

    @property
    def bonus(self) -> float:
        return compute_bonus(self.manifest.protocol.payment, compute_total_score(self.all_rows))

    @property
    def duration_s(self) -> float:
        """The total duration of all sittings. That of a crashed sitting is its last logged timestamp."""
        timestamps = [(row.sitting, row.time_s) for row in self.events]
        timestamps += [(row.sitting, row.onset_s or 0.0) for row in self.all_rows]
        return sum(
            sitting.duration_s
            or max((time_s for number, time_s in timestamps if number == sitting_number), default=0.0)
            for sitting_number, sitting in enumerate(self.manifest.sittings, 1)
        )

    def count_events(self, event: str, task: TaskName) -> int:
        return len([row for row in self.events if row.event == event and row.task == task])


def format_progress(protocol: Protocol, rows: Mapping[TaskName, Sized]) -> str:
    """Format completed and planned trial counts, as in "estimation 270/270, decision 31/200"."""
    return ", ".join(f"{task.name} {len(rows[task.name])}/{task.trial_count}" for task in protocol.task_settings)


def read_session(files: SessionFiles, manifest: Manifest, optional_tasks: Collection[TaskName] = ()) -> Session:
    """Read and validate all trial logs. An invalid log of one of `optional_tasks` gives a note and no rows."""
    rows: dict[TaskName, list[TrialRow]] = {task: [] for task in TRIAL_ROW_TYPES}
    notes = [
        f"{name} was edited, re-saved or corrupted after it was recorded (its checksum differs)."
        for name in find_edited_logs(files, manifest)
    ]
    notes += find_unrecognized_session_files(files)
    has_crashed = any(sitting.duration_s is None for sitting in manifest.sittings)
    events, event_notes = read_events(files, name_filter="" if has_crashed else "_failed")
    notes += event_notes
    if has_crashed and find_pending_recovery(manifest):
        notes.append(
            f"The end of the last sitting is in {get_recovery_files(manifest).directory}, because the session's "
            "directory was not writable. To merge it into the session, run 'dbayes repair'."
        )
    for task in manifest.protocol.tasks:
        try:
            rows[task], task_notes = read_trials(files, manifest, task)
        except UserError as error:
            if task not in optional_tasks:
                raise
            task_notes = [f"The {task} log cannot be read: {error}"]
        notes += task_notes
    return Session(files, manifest, rows, notes, events)


def read_trials(
    files: SessionFiles, manifest: Manifest, task: TaskName, practice: bool = False
) -> tuple[list[TrialRow], list[str]]:
    """Read and validate one trial log. Return its rows in trial order, and notes about irregularities."""
    path = files.get_trial_log_path(task, practice)
    if path.name in manifest.checksums and not path.exists() and not practice:
        raise UserError(f"{path} is missing. Restore it from a backup, and check that it was not renamed.")
    log = read_log(path, TRIAL_ROW_TYPES[task])
    if not log.rows and not practice and path.name in find_edited_logs(files, manifest):
        raise UserError(
            f"{path} has been emptied since it was recorded. Restore it from a backup or, to analyse the remaining "
            f"data, exclude participant {manifest.participant} from the {task} task."
        )
    _validate_rows(log, manifest, task, practice)

    notes = []
    if log.is_truncated:
        notes.append(f"The last row of {path.name} is truncated and is ignored.")
    if get_pending_path(path).exists():
        notes.append(
            f"Some trials are in {get_pending_path(path).name}, because the log was locked or saved in another layout. "
            "dbayes reads both files, but other programs, such as R, do not. To merge them, close Excel and run "
            "'dbayes repair'."
        )
    logged_trials = {row.trial for row in log.rows}
    if missing_trials := [trial for trial in range(1, max(logged_trials, default=0)) if trial not in logged_trials]:
        notes.append(
            f"{path.name} is missing {len(missing_trials)} earlier trial(s), starting with trial {missing_trials[0]}."
        )
    return sorted(log.rows, key=lambda row: row.trial), notes


def _validate_rows(log: Log[TrialRow], manifest: Manifest, task: TaskName, practice: bool) -> None:
    protocol = manifest.protocol
    settings = protocol.get_task(task)
    trial_count = settings.practice_trials if practice else settings.trial_count
    first_locations: dict[int, str] = {}
    error_messages = []
    for row, location in zip(log.rows, log.locations):
        cause: str | None
        if not _is_same_id(row.participant, manifest.participant):
            cause = f"participant is '{row.participant}' in the session of '{manifest.participant}'"
        elif row.trial in first_locations:
            _file, _, first_row = first_locations[row.trial].rpartition(", ")
            cause = f"trial {row.trial} is duplicated (first at {first_row})"
        elif row.trial > trial_count:
            cause = f"trial is {row.trial}, but the protocol has only {trial_count} trials"
        elif bool(row.practice) != practice:
            cause = f"practice is {row.practice}, but must be {int(practice)} in this file"
        else:
            cause = row.find_missing_value_error(manifest.is_external) or row.find_protocol_violation(protocol)
        first_locations.setdefault(row.trial, location)
        if cause:
            error_messages.append(f"{location}: {cause}. {RESTORE_HINT}")
    if error_messages:
        raise combine_errors(error_messages)


def _is_same_id(logged_id: str, manifest_id: str) -> bool:
    """Compare IDs, allowing for a spreadsheet's conversion of the logged one: 007 to 7, or 1E5 to 100000."""
    if logged_id == manifest_id or normalize_participant_id(logged_id) == normalize_participant_id(manifest_id):
        return True
    try:
        return float(logged_id.replace(",", ".")) == float(manifest_id)
    except ValueError:
        return False
