"""Backup of a study to a second directory, which can itself be analysed as a study."""

import uuid
from pathlib import Path

from dbayes.conditions.errors import UserError
from dbayes.conditions.storage import exclusions, history
from dbayes.conditions.storage.current_study import (
    DESCRIPTION_FILE_NAME,
    PARTICIPANTS_FILE_NAME,
    PROTOCOL_FILE_NAME,
    SETTINGS_FILE_NAME,
)
from dbayes.conditions.storage.inventory import Inventory
from dbayes.conditions.storage.log_bytes import get_pending_path
from dbayes.conditions.storage.log_writing import write_atomic
from dbayes.conditions.storage.paths import StoredSession, compute_file_checksum, has_id_collision
from dbayes.conditions.storage.session_writing import lock_session
from dbayes.conditions.storage.study_settings import read_study_settings, write_study_settings

_STUDY_FILE_NAMES = (
    SETTINGS_FILE_NAME,
    PROTOCOL_FILE_NAME,
    DESCRIPTION_FILE_NAME,
    exclusions.FILE_NAME,
    history.FILE_NAME,
    PARTICIPANTS_FILE_NAME,
)


def validate_backup_directory(study: Path, backup_directory: Path) -> None:
    """Raise a `UserError` unless `backup_directory` is separate from `study`, and is empty or already its backup."""
    if not Path(backup_directory.absolute().anchor).exists():
        raise UserError(f"Drive {backup_directory.anchor} does not exist. Connect it, or correct the drive letter.")
    study_path, backup_path = study.resolve(), backup_directory.resolve()
    if backup_path.is_relative_to(study_path) or study_path.is_relative_to(backup_path):
        raise UserError(
            f"The backup directory {backup_directory} and the study {study} are nested. Choose a directory on another "
            "drive."
        )
    is_in_use = backup_directory.exists() and any(backup_directory.iterdir())
    if is_in_use and read_study_settings(backup_directory).id != read_study_settings(study).id:
        raise UserError(
            f"{backup_directory} is not empty and is not this study's backup. Choose a new directory, such as "
            f"{backup_directory / study_path.name}."
        )


def set_backup_directory(study: Path, backup_directory: Path) -> None:
    """Create `backup_directory`, and record it in the settings of both the study and the backup."""
    validate_backup_directory(study, backup_directory)
    settings = read_study_settings(study).model_copy(update={"backup": str(backup_directory.resolve())})
    backup_directory.mkdir(parents=True, exist_ok=True)
    for directory in (backup_directory, study):
        write_study_settings(directory, settings)


def get_backup_directory(study: Path) -> Path | None:
    """Return the backup directory, or None if none is set or `study` is the backup. Raise if it is unreachable."""
    settings = read_study_settings(study)
    if settings.backup is None or (study / settings.backup).resolve() == study.resolve():
        return None
    backup_directory = study / settings.backup
    if read_study_settings(backup_directory).id != settings.id:
        raise UserError(
            f"This study's backup was not found at {backup_directory}. Connect that drive, or set the backup "
            "directory with 'dbayes backup --to FOLDER'."
        )
    return backup_directory


def find_sessions_to_back_up(
    inventory: Inventory, backup_directory: Path, verify_checksums: bool = False
) -> list[StoredSession]:
    """Find sessions whose backup is outdated, by manifest and file size or, with `verify_checksums`, by content."""
    return [
        session for session in inventory.sessions if _find_files_to_copy(session, backup_directory, verify_checksums)
    ]


def back_up_study(inventory: Inventory, backup_directory: Path, verify_checksums: bool) -> list[str]:
    """Copy all files that are missing or outdated in the backup. Return an error message per session that failed."""
    for name in _STUDY_FILE_NAMES:
        if (inventory.study_directory / name).exists():
            _write_and_verify_file(backup_directory / name, (inventory.study_directory / name).read_bytes())
    error_messages = []
    for session in find_sessions_to_back_up(inventory, backup_directory, verify_checksums):
        try:
            with lock_session(session.files):
                _copy_session(session, backup_directory, verify_checksums)
        except UserError as error:
            error_messages.append(str(error))
    return error_messages


def _find_files_to_copy(session: StoredSession, backup_directory: Path, verify_checksums: bool) -> list[Path]:
    """List the session's outdated files. The manifest is last, so that an interrupted copy is detected and repeated."""
    files, backup_files = session.files, session.files.relocate_to_study(backup_directory)
    recorded_checksums = session.manifest.checksums | {files.stimuli.name: session.manifest.stimuli_checksum}
    is_manifest_current = (
        backup_files.manifest.exists() and backup_files.manifest.read_bytes() == files.manifest.read_bytes()
    )

    def is_outdated(source: Path) -> bool:
        target, recorded_checksum = backup_files.directory / source.name, recorded_checksums.get(source.name)
        if not target.exists():
            return True
        if recorded_checksum is None:  # Rows may still be appended to a log without a checksum.
            return source.stat().st_size > target.stat().st_size
        if source.stat().st_size == target.stat().st_size and is_manifest_current and not verify_checksums:
            return False
        # A log that was modified after its sitting ended must not overwrite the backup of the original.
        return compute_file_checksum(target) != recorded_checksum and (
            compute_file_checksum(source) == recorded_checksum or not is_manifest_current
        )

    data_paths = [files.stimuli, *files.logs, *map(get_pending_path, files.logs)]
    outdated_paths = [path for path in data_paths if path.exists() and is_outdated(path)]
    return outdated_paths if is_manifest_current else [*outdated_paths, files.manifest]


def _copy_session(session: StoredSession, backup_directory: Path, verify_checksums: bool) -> None:
    files, backup_files = session.files, session.files.relocate_to_study(backup_directory)
    if has_id_collision(backup_files, session.manifest):
        raise UserError(
            f"{backup_files.directory} contains a different participant with the same ID ({files.participant}). "
            "Change one of the IDs with 'dbayes rename'."
        )
    backup_files.directory.mkdir(parents=True, exist_ok=True)
    for source in _find_files_to_copy(session, backup_directory, verify_checksums):
        content, target = source.read_bytes(), backup_files.directory / source.name
        if source in files.logs and target.exists() and not content.startswith(target.read_bytes()):
            target.rename(target.with_name(f"{target.name}.earlier-{uuid.uuid4().hex[:4]}"))
        _write_and_verify_file(target, content)
    for log_path, backup_log_path in zip(files.logs, backup_files.logs):
        if not get_pending_path(log_path).exists():  # Any pending rows have been merged into the log.
            get_pending_path(backup_log_path).unlink(missing_ok=True)


def _write_and_verify_file(target: Path, content: bytes) -> None:
    write_atomic(target, content)
    if target.read_bytes() != content:
        target.unlink()
        raise UserError(
            f"{target} failed verification: its content differs from what was written. The drive may be failing; "
            "use another."
        )
