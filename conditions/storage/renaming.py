"""Replacement of a participant's ID in every file that stores it."""

import re
import shutil
from pathlib import Path

from dbayes.conditions.errors import UserError
from dbayes.conditions.io.csv import DELIMITERS
from dbayes.conditions.storage import exclusions, history, participant_metadata
from dbayes.conditions.storage.current_study import PARTICIPANTS_FILE_NAME
from dbayes.conditions.storage.log_bytes import get_pending_path
from dbayes.conditions.storage.manifest import Manifest, normalize_participant_id
from dbayes.conditions.storage.paths import (
    MANIFEST_SUFFIX,
    SessionFiles,
    StoredSession,
    compute_file_checksum,
    find_edited_logs,
    has_id_collision,
    list_participant_ids,
    read_manifest,
)
from dbayes.conditions.storage.records import TrialRow
from dbayes.conditions.storage.session_reading import read_session
from dbayes.conditions.storage.transaction import FileTransaction


def rename_participant(
    transaction: FileTransaction, first_session: StoredSession, new_id: str, backup_directory: Path | None
) -> None:
    """Stage the change to `new_id` in all of a participant's sessions, in the study files and in the backup."""
    study, old_id = first_session.files.study_directory, first_session.files.participant
    files_by_directory = {study: first_session.files}
    if backup_directory:
        backup_files = SessionFiles.from_study(backup_directory, old_id)
        if not has_id_collision(backup_files, first_session.manifest):
            files_by_directory[backup_directory] = backup_files
    history.validate_id_not_withdrawn(study, new_id)
    new_history = history.serialize_history(study, history.HistoryEntry(what="renamed", participant=old_id, to=new_id))
    new_exclusions = exclusions.replace_participant_id(study, old_id, new_id)
    new_metadata = participant_metadata.replace_participant_id(study, old_id, new_id)
    for directory, files in files_by_directory.items():
        _validate_id_available(directory, old_id, new_id)
        if files.manifest.exists():
            transaction.stage_removal(files.directory)
            staging_directory = transaction.stage_path(SessionFiles.from_study(directory, new_id).directory)
            _copy_with_new_id(files.directory, old_id, staging_directory, new_id)
        transaction.stage_path(directory / history.FILE_NAME).write_bytes(new_history)
        if new_exclusions is not None:
            transaction.stage_path(directory / exclusions.FILE_NAME).write_bytes(new_exclusions)
        if new_metadata is not None:
            transaction.stage_path(directory / PARTICIPANTS_FILE_NAME).write_bytes(new_metadata)


def _validate_id_available(study: Path, old_id: str, new_id: str) -> None:
    for existing_id in list_participant_ids(study):
        is_equivalent = normalize_participant_id(existing_id) == normalize_participant_id(new_id)
        # A change of only case or leading zeros, such as p7 to P07, is allowed.
        if is_equivalent and (existing_id != old_id or new_id == old_id):
            raise UserError(f"{study} already has a participant '{existing_id}'. Choose another ID.")


def _copy_with_new_id(source_directory: Path, old_id: str, staging_directory: Path, new_id: str) -> None:
    shutil.copytree(source_directory, staging_directory, ignore=shutil.ignore_patterns(".lock"))
    for path in list(staging_directory.iterdir()):
        path.rename(path.with_name(_replace_id_in_file_name(path.name, old_id, new_id)))
    for path in source_directory.glob(f"subject-{old_id}_*{MANIFEST_SUFFIX}"):
        if old_files := SessionFiles.from_file(path):
            _replace_id_in_session(old_files, SessionFiles(staging_directory, new_id, old_files.session_number))


def _replace_id_in_file_name(name: str, old_id: str, new_id: str) -> str:
    return name.replace(f"subject-{old_id}_", f"subject-{new_id}_")


def _replace_id_in_session(old_files: SessionFiles, new_files: SessionFiles) -> None:
    old_id, new_id = old_files.participant, new_files.participant
    manifest = read_manifest(old_files.manifest)
    read_session(old_files, manifest)  # Validate first, so that an error names the original path, not the staged one.
    for log_path, row_type in new_files.logs.items():
        for path in (log_path, get_pending_path(log_path)):
            if issubclass(row_type, TrialRow) and path.exists():
                path.write_bytes(_replace_id_in_log(path.read_bytes(), old_id, new_id))

    edited_names = find_edited_logs(old_files, manifest)
    paths = [new_files.directory / _replace_id_in_file_name(name, old_id, new_id) for name in manifest.checksums]
    updates = {
        "participant": new_id,
        "edited": tuple(_replace_id_in_file_name(name, old_id, new_id) for name in edited_names),
        "checksums": {path.name: compute_file_checksum(path) for path in paths if path.exists()},
    }
    manifest = manifest.model_copy(update=updates)
    new_files.manifest.write_bytes(manifest.to_json())
    _validate_renamed_session(old_files, new_files, manifest)


def _replace_id_in_log(content: bytes, old_id: str, new_id: str) -> bytes:
    """Replace the ID in the first field of each row, where a spreadsheet may have added quotes or dropped zeros."""
    first_field_pattern = rf'(?<![^\r\n])"?0*{old_id.lstrip("0")}"?(?=[{DELIMITERS}])'
    return re.sub(first_field_pattern.encode(), new_id.encode(), content)


def _validate_renamed_session(old_files: SessionFiles, new_files: SessionFiles, manifest: Manifest) -> None:
    try:
        read_session(new_files, manifest)
    except UserError:
        raise UserError(
            f"{old_files.directory}: a log was saved with its columns reordered, so its ID cannot be changed. Make "
            "'participant' its first column again."
        ) from None
