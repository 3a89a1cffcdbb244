"""Withdrawal of a participant: finding all of their data, and updating the study files."""

from collections.abc import Iterator
from pathlib import Path

from dbayes.conditions.storage import exclusions, history, participant_metadata
from dbayes.conditions.storage.current_study import PARTICIPANTS_FILE_NAME
from dbayes.conditions.storage.manifest import Manifest
from dbayes.conditions.storage.paths import SessionFiles, has_id_collision
from dbayes.conditions.storage.recovery import get_recovery_files
from dbayes.conditions.storage.transaction import FileTransaction


def find_participant_data(participant: str, manifests: list[Manifest], study_directories: list[Path]) -> list[Path]:
    """Find the participant's sessions and all copies of them in a study, its backup and the recovery directory.

    `manifests` may omit corrupt sessions, because files are found by name.
    """
    paths = {path for study in study_directories for path in _find_session_paths(participant, manifests, study)}
    recovery_directories = (get_recovery_files(manifest).directory for manifest in manifests)
    paths |= {directory for directory in recovery_directories if directory.exists()}
    return sorted(path for path in paths if paths.isdisjoint(path.parents))


def _find_session_paths(participant: str, manifests: list[Manifest], study: Path) -> Iterator[Path]:
    """Yield the participant's directories, and individual files where the directory is not named after them."""
    for path in study.rglob(f"*subject-{participant}_session-*"):
        sessions = [SessionFiles(path.parent, participant, manifest.session_number) for manifest in manifests]
        if not any(map(has_id_collision, sessions, manifests)):
            yield path if SessionFiles(path.parent, participant).has_nonstandard_directory else path.parent


def record_withdrawal(
    transaction: FileTransaction, participant: str, took_part: bool, study_directories: list[Path]
) -> None:
    """Stage a history entry, and the removal of the participant's metadata and exclusions, which are personal data.

    The first of `study_directories` is the study, and any other is its backup.
    """
    study = study_directories[0]
    entry = history.HistoryEntry(what="withdrawn", participant=participant, took_part=took_part)
    new_history = history.serialize_history(study, entry)
    new_exclusions = exclusions.replace_participant_id(study, participant, None)
    new_metadata = participant_metadata.replace_participant_id(study, participant, None)
    for directory in study_directories:
        transaction.stage_path(directory / history.FILE_NAME).write_bytes(new_history)
        if new_exclusions is not None:
            transaction.stage_path(directory / exclusions.FILE_NAME).write_bytes(new_exclusions)
        if new_metadata is not None:
            transaction.stage_path(directory / PARTICIPANTS_FILE_NAME).write_bytes(new_metadata)
