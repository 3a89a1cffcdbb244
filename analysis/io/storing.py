"""Write imported trials to a study directory, as sessions and exclusions."""

from pathlib import Path

import yaml

from dbayes.analysis.io.external_trials import ExternalTrial
from dbayes.analysis.parallel import ProgressCallback
from dbayes.conditions.design.protocol import DesignCell, Protocol, find_differing_keys
from dbayes.conditions.errors import UserError
from dbayes.conditions.storage import exclusions
from dbayes.conditions.storage.counterbalancing import Assignment, make_manifest_fields
from dbayes.conditions.storage.inventory import read_inventory
from dbayes.conditions.storage.manifest import Manifest, normalize_participant_id
from dbayes.conditions.storage.paths import SessionFiles, StoredSession
from dbayes.conditions.storage.psych_ds import update_dataset_description
from dbayes.conditions.storage.session_writing import create_session, open_session
from dbayes.conditions.tasks.base import TaskName

# The trials by (participant ID, design cell) and task.
ImportedSessions = dict[tuple[str, DesignCell], dict[TaskName, list[ExternalTrial]]]


def store_sessions(
    sessions: ImportedSessions,
    study_directory: Path,
    design: Protocol,
    source: str,
    import_notes: list[str],
    track: ProgressCallback,
) -> None:
    """Write `sessions`. If any conflicts with a stored session, raise a UserError before writing anything."""
    stored_sessions = _read_compatible_sessions(study_directory, design, sessions)
    for key in track(sorted(sessions, key=lambda key: design.design_cells.index(key[1])), "Importing", len(sessions)):
        _write_session(study_directory, design, key, sessions[key], stored_sessions, source, import_notes)
    _write_exclusions(study_directory, sessions)
    update_dataset_description(study_directory)


def _read_compatible_sessions(
    study_directory: Path, design: Protocol, sessions: ImportedSessions
) -> list[StoredSession]:
    inventory = read_inventory(study_directory)
    conflicting_ids = {normalize_participant_id(files.participant) for files in inventory.manifest_errors}
    for participant_id, cell in sessions:
        if len({other_cell.group for other_id, other_cell in sessions if other_id == participant_id}) > 1:
            raise UserError(f"{participant_id} is in two groups. Correct the column 'group'.")
        for files, manifest in inventory.sessions:
            is_same_import = (
                manifest.is_external and files.participant == participant_id and manifest.group == cell.group
            )
            has_task = manifest.design_cell == cell and any(
                files.get_trial_log_path(task).exists() for task in sessions[participant_id, cell]
            )
            if normalize_participant_id(files.participant) == normalize_participant_id(participant_id) and (
                has_task or not is_same_import or find_differing_keys([design, manifest.study_protocol])
            ):
                conflicting_ids.add(normalize_participant_id(participant_id))
        if normalize_participant_id(participant_id) in conflicting_ids:
            raise UserError(
                f"{study_directory} already has a participant {participant_id}. Nothing was imported. Choose a new "
                "directory with --data."
            )
    return list(inventory.sessions)


def _write_session(
    study_directory: Path,
    design: Protocol,
    key: tuple[str, DesignCell],
    tasks: dict[TaskName, list[ExternalTrial]],
    stored_sessions: list[StoredSession],
    source: str,
    import_notes: list[str],
) -> None:
    participant_id, cell = key
    participant_sessions = [
        stored_session for stored_session in stored_sessions if stored_session.files.participant == participant_id
    ]
    if existing_files := [
        stored_session.files for stored_session in participant_sessions if stored_session.manifest.design_cell == cell
    ]:
        session = open_session(existing_files[0])
    else:
        fields = make_manifest_fields(
            design, Assignment(cell.group, tuple(design.sessions), 1), cell.session, len(participant_sessions) + 1
        )
        fields |= {
            "kind": "imported",
            "participant": participant_id,
            "seed": None,
            "rig": None,
            "source": f"Imported from {source}.",
        }
        manifest = Manifest.model_validate(fields)
        session = create_session(study_directory, manifest)
        stored_sessions.append(
            StoredSession(SessionFiles.from_study(study_directory, participant_id, manifest.session_number), manifest)
        )
    with session as writer:
        for task, trials in tasks.items():
            writer.save_imported_rows(
                writer.files.get_trial_log_path(task), [(trial.row, trial.extra_fields) for trial in trials]
            )
        writer.record_checksums(import_notes=tuple(dict.fromkeys([*writer.manifest.import_notes, *import_notes])))


def _write_exclusions(study_directory: Path, sessions: ImportedSessions) -> None:
    entries = []
    for (participant_id, cell), tasks in sessions.items():
        for task, trials in tasks.items():
            for reason in dict.fromkeys(trial.exclusion_reason for trial in trials if trial.exclusion_reason):
                trial_numbers = [trial.row.trial for trial in trials if trial.exclusion_reason == reason]
                entry = {"participant": participant_id, "session": cell.session, "task": task, "reason": reason}
                entries.append(
                    {name: value for name, value in entry.items() if value}
                    | ({"trials": trial_numbers} if len(trial_numbers) < len(trials) else {})
                )
    if entries:
        with (study_directory / exclusions.FILE_NAME).open("a", encoding="utf-8") as file:
            file.write("\n" + yaml.safe_dump(entries, sort_keys=False, allow_unicode=True))
