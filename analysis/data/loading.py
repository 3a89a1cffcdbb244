"""Load the sessions that belong to one analysis."""

import re
from collections.abc import Iterable, Iterator
from itertools import product
from pathlib import Path

from dbayes.analysis.data import TRIAL_TYPES
from dbayes.analysis.data.duplicates import compute_fingerprint, describe_duplicates
from dbayes.analysis.data.pooling import select_sessions
from dbayes.analysis.data.quality import assess_quality
from dbayes.analysis.data.study import IMPORT_NOTE_HEADING, DesignCellData, Note, ParticipantSession, Study, TaskData
from dbayes.analysis.data.trials import Trials
from dbayes.analysis.data.variables import GROUP, ParticipantVariables, has_numbered_groups, read_variables
from dbayes.conditions.design.protocol import DesignCell, Protocol
from dbayes.conditions.errors import UserError, combine_errors, format_suggestion
from dbayes.conditions.io.schema import normalize_value
from dbayes.conditions.storage.current_study import PARTICIPANTS_FILE_NAME
from dbayes.conditions.storage.exclusions import FILE_NAME, Exclusion
from dbayes.conditions.storage.history import read_history
from dbayes.conditions.storage.inventory import Inventory, read_existing_inventory
from dbayes.conditions.storage.paths import StoredSession, is_study_directory
from dbayes.conditions.storage.records import compute_total_score
from dbayes.conditions.storage.session_reading import Session, read_session
from dbayes.conditions.tasks.base import TaskName


def load_study(
    path: Path,
    group: int | str | None = None,
    pool: bool = False,
    covariates: Iterable[str] | None = None,
    missing: Iterable[str] = (),
) -> Study:
    """Load the study or participant directory `path`.

    `group` is a group's name, or the number of a set of poolable sessions. `covariates` and `missing` are the
    columns of participants.csv to use and their missing-value codes, as in `read_variables`.
    """
    inventory = read_existing_inventory(path)
    if inventory.ambiguities or not inventory.sessions:
        raise combine_errors(
            inventory.ambiguities or inventory.warnings or [f"{path}: no sessions found. Run a participant first."]
        )
    group = None if group is None else str(group)
    # If groups are coded as numbers, a bare number is a group.
    pool_prefix = "set" if is_study_directory(path) and has_numbered_groups(inventory.study_directory) else ""
    pool_name = group if group and re.fullmatch(rf"{pool_prefix}\d+", group) else None
    sessions, pooling_notes = select_sessions(path, inventory.sessions, pool_name, pool_prefix, pool)
    design, participant_ids = (
        sessions[0].manifest.study_protocol,
        dict.fromkeys(session.files.participant for session in sessions),
    )
    variables = (
        read_variables(inventory.study_directory, participant_ids, covariates, missing)
        if is_study_directory(path)
        else ParticipantVariables()
    )
    _add_assigned_groups(variables, design, sessions, inventory.study_directory)
    _validate_exclusions(inventory, design, sessions)

    groups: list[str | None] = [*variables.levels.get(GROUP, []), None]
    if group is not None and pool_name is None:
        groups = [name for name in groups if name and normalize_value(name) == normalize_value(group)]
        if not groups:
            hint = (
                format_suggestion(group, variables.levels[GROUP]) if GROUP in variables.levels else "It has no groups."
            )
            raise UserError(f"--group {group}: {path} has no such group. {hint}")
    cells = []
    for cell in map(DesignCell._make, product(groups, dict.fromkeys(cell.session for cell in design.design_cells))):
        cell_sessions = [
            session
            for session in sessions
            if (variables.get_group(session.files.participant), session.manifest.session) == cell
        ]
        if cell_sessions:
            cells.append(_load_cell(inventory, cell, cell_sessions))
    if not cells:
        raise UserError(f"--group {group}: the group has no participants yet.")

    notes = [Note(None, IMPORT_NOTE_HEADING, note) for note in _describe_imports(cells)]
    notes += [
        Note(files.participant, "left out", error_message) for files, error_message in inventory.manifest_errors.items()
    ]
    notes += [Note(None, "pooling", note) for note in pooling_notes]
    notes += [Note(None, "files", note) for note in inventory.unrecognized_file_warnings]
    notes += [Note(None, PARTICIPANTS_FILE_NAME, note) for note in variables.notes]
    withdrawn_count = 0
    try:
        history = read_history(inventory.study_directory)
        withdrawn_count = sum(bool(entry.took_part) for entry in history) if is_study_directory(path) else 0
    except UserError as error:
        notes.append(Note(None, "files", f"Withdrawals are not counted: {error}"))
    return Study(design, cells, variables, notes, len(inventory.manifest_errors), withdrawn_count)


def _describe_imports(cells: list[DesignCellData]) -> Iterator[str]:
    sessions = [session for data in cells for session in data.participants.values()]
    yield from dict.fromkeys(note for session in sessions for note in session.manifest.import_notes)
    yield from describe_duplicates(
        (session.manifest.participant, session.manifest.session, fingerprint)
        for session in sessions
        for fingerprint in session.fingerprints
    )


def _add_assigned_groups(
    variables: ParticipantVariables, design: Protocol, sessions: list[StoredSession], study_directory: Path
) -> None:
    if not design.groups:
        return
    assigned_groups = {session.manifest.participant: session.manifest.group or "" for session in sessions}
    for participant_id, observed_group in variables.factors.pop(GROUP, {}).items():
        if observed_group.lower() != assigned_groups[participant_id].lower():
            raise UserError(
                f"{study_directory / PARTICIPANTS_FILE_NAME} has {participant_id} in group '{observed_group}', but "
                f"they were run in group '{assigned_groups[participant_id]}'. If that column is something else, give "
                "it another name, such as diagnosis."
            )
    variables.factors = {GROUP: assigned_groups} | variables.factors
    variables.levels[GROUP] = list(design.groups)


def _validate_exclusions(inventory: Inventory, design: Protocol, sessions: list[StoredSession]) -> None:
    participant_ids = {session.files.participant for session in sessions}
    for exclusion in inventory.exclusions:
        location = f"{inventory.study_directory / FILE_NAME}, the entry for {exclusion.participant}"
        if exclusion.participant in participant_ids and exclusion.session and exclusion.session not in design.sessions:
            hint = format_suggestion(exclusion.session, design.sessions) if design.sessions else "Remove that line."
            raise UserError(f"{location}: there is no session '{exclusion.session}'. {hint}")
        if exclusion.participant in participant_ids and exclusion.trials and design.sessions and not exclusion.session:
            raise UserError(f"{location}: each session numbers its own trials. Add 'session: NAME'.")


def _load_cell(inventory: Inventory, cell: DesignCell, sessions: list[StoredSession]) -> DesignCellData:
    protocol, participants = sessions[0].manifest.protocol, {}
    notes: list[Note] = []
    exclusions: list[Exclusion] = []
    trials: dict[TaskName, dict[str, Trials]] = {task: {} for task in TRIAL_TYPES}
    for files, manifest in sessions:
        participant_id = manifest.participant
        session_exclusions = [
            exclusion
            for exclusion in inventory.exclusions
            if exclusion.matches_session(participant_id, manifest.session)
        ]
        exclusions += session_exclusions
        excluded_from = [
            task
            for task in protocol.tasks
            if any(exclusion.excludes_task(participant_id, task, cell.session) for exclusion in session_exclusions)
        ]
        # The log of an excluded task may be unreadable.
        session = read_session(files, manifest, optional_tasks=excluded_from)
        participants[participant_id] = _summarize_session(session, excluded_from)
        notes += [
            Note(participant_id, "session", note) for note in _describe_irregularities(session, session_exclusions)
        ]
        for task, rows in session.rows.items():
            if task not in excluded_from:
                excluded_trials = _get_excluded_trials(session, task, session_exclusions)
                if any(row.trial not in excluded_trials and not row.missed for row in rows):
                    trials[task][participant_id] = TRIAL_TYPES[task].from_rows(rows, protocol, excluded_trials)

    tasks = {}
    for task, all_trials in trials.items():
        tasks[task], inclusion_notes = _apply_inclusion_rules(task, all_trials)
        notes += inclusion_notes
    return DesignCellData(inventory.study_directory, protocol, participants, tasks, exclusions, notes, cell)


def _get_excluded_trials(session: Session, task: TaskName, session_exclusions: list[Exclusion]) -> set[int]:
    excluded = {trial for exclusion in session_exclusions if exclusion.task == task for trial in exclusion.trials}
    if unknown_trials := excluded.difference(row.trial for row in session.rows[task]):
        raise UserError(
            f"{session.files.study_directory / FILE_NAME}: {session.files.participant} has {len(session.rows[task])} "
            f"{task} trials, and no trial {min(unknown_trials)}. Use the numbers in the log's column 'trial'."
        )
    return excluded


def _apply_inclusion_rules(task: TaskName, all_trials: dict[str, Trials]) -> tuple[TaskData[Trials], list[Note]]:
    statuses = {
        participant_id: trials.get_inclusion_status(is_only_participant=len(all_trials) == 1)
        for participant_id, trials in all_trials.items()
    }
    data = TaskData(
        all_trials={
            participant_id: trials
            for participant_id, trials in all_trials.items()
            if statuses[participant_id].is_analysed
        },
        included_trials={
            participant_id: trials
            for participant_id, trials in all_trials.items()
            if statuses[participant_id].is_in_group
        },
    )
    return data, [
        Note(participant_id, f"{task} task", status.note) for participant_id, status in statuses.items() if status.note
    ]


def _summarize_session(session: Session, excluded_from: list[TaskName]) -> ParticipantSession:
    has_scores = not session.manifest.is_external or any(row.points for row in session.all_rows)
    return ParticipantSession(
        files=session.files,
        manifest=session.manifest,
        has_begun=session.files.has_trials,
        completed_trial_counts={task: len(rows) for task, rows in session.rows.items()},
        excluded_from=excluded_from,
        total_score=compute_total_score(session.all_rows) if has_scores else None,
        bonus=None if session.manifest.is_external else session.bonus,
        duration_s=session.duration_s,
        quality=assess_quality(session),
        fingerprints=[
            compute_fingerprint(rows)
            for task, rows in session.rows.items()
            if session.manifest.is_external and task not in excluded_from
        ],
    )


def _describe_irregularities(session: Session, exclusions: list[Exclusion]) -> Iterator[str]:
    manifest = session.manifest
    yield from session.notes
    for task in manifest.protocol.task_settings:
        completed_count = len(session.rows[task.name])
        if reasons := [
            exclusion.reason
            for exclusion in exclusions
            if exclusion.excludes_task(manifest.participant, task.name, manifest.session)
        ]:
            yield f"Excluded from the {task.name} task: {'; '.join(reasons)}"
        elif completed_count == 0 and manifest.is_external:
            continue  # that task was not imported
        elif completed_count == 0:
            yield f"Has 0 of {task.trial_count} {task.name} trials."
        elif completed_count < task.trial_count:
            yield f"Has {completed_count} of {task.trial_count} {task.name} trials; these are analysed."
        if missed_count := len([row for row in session.rows[task.name] if row.missed]):
            yield f"Gave no answer in {missed_count} {task.name} trials, which are not analysed."
    for exclusion in exclusions:
        if exclusion.trials:
            yield f"Excluded from {exclusion.scope}: {exclusion.reason}"
    for name in manifest.overrides:
        yield f"Run with the pre-flight check '{name}' overridden."
    for interruption in manifest.interruptions:
        yield f"Interrupted in {interruption}."
