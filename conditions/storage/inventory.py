"""The inventory of a study directory. `status`, `analyze` and `run` all use it, so they interpret files identically."""

from dataclasses import dataclass
from pathlib import Path

from dbayes.conditions.errors import UserError
from dbayes.conditions.storage.exclusions import Exclusion, read_exclusions
from dbayes.conditions.storage.manifest import normalize_participant_id
from dbayes.conditions.storage.paths import SessionFiles, StoredSession, is_study_directory, read_manifest
from dbayes.conditions.storage.unrecognized_files import find_unrecognized_study_files


@dataclass(frozen=True)
class Inventory:
    """A study's sessions and exclusions. Errors are collected, not raised, so that each command selects the fatal ones.

    `manifest_errors` has a message for each session whose manifest is missing or corrupt. `ambiguities` are the errors
    that leave undefined which participants an analysis includes.
    """

    study_directory: Path
    sessions: list[StoredSession]
    manifest_errors: dict[SessionFiles, str]
    exclusions: tuple[Exclusion, ...]
    ambiguities: list[str]
    unrecognized_file_warnings: list[str]

    @property
    def warnings(self) -> list[str]:
        return [*self.manifest_errors.values(), *self.ambiguities, *self.unrecognized_file_warnings]

    def get_sessions(self, participant: str) -> list[StoredSession]:
        """Return the sessions with exactly this ID, in order. Raise if there are none or a manifest is unreadable."""
        for files, message in self.manifest_errors.items():
            if files.participant == participant:
                raise UserError(message)
        if sessions := [session for session in self.sessions if session.files.participant == participant]:
            return sessions
        raise self.make_unknown_participant_error(participant)

    @property
    def participant_ids(self) -> list[str]:
        return list(dict.fromkeys(session.files.participant for session in self.sessions))

    def make_unknown_participant_error(self, participant: str) -> UserError:
        known_ids = ", ".join(self.participant_ids) or "none"
        return UserError(
            f"{self.study_directory} has no participant {participant} (existing IDs: {known_ids}). Check the ID and "
            "the directory."
        )


def read_inventory(path: Path) -> Inventory:
    """Scan a study, its data directory, a participant's directory or a file in that. `path` need not exist."""
    session_files = _find_session_files(path)
    study = session_files[0].study_directory if session_files else path
    sessions: dict[tuple[str, int], StoredSession] = {}
    files_by_normalized_id: dict[tuple[str, int], SessionFiles] = {}
    manifest_errors, ambiguities = {}, []
    for files in session_files:
        try:
            session = _read_stored_session(files)
        except UserError as error:
            manifest_errors[files] = str(error)
            continue
        normalized_key = (normalize_participant_id(files.participant), files.session_number)
        if (first_files := files_by_normalized_id.setdefault(normalized_key, files)) != files:
            ambiguities.append(
                f"{first_files.directory} and {files.directory} have the same ID, or IDs that differ only in case or "
                "leading zeros. If one is a copy, move it out of the study; if they are two participants, change one "
                "ID with 'dbayes rename'."
            )
        sessions.setdefault((files.participant, files.session_number), session)

    exclusions: tuple[Exclusion, ...] = ()
    try:
        exclusions = read_exclusions(study)
    except UserError as error:
        ambiguities.append(str(error))
    file_warnings = list(find_unrecognized_study_files(study, session_files)) if is_study_directory(path) else []
    return Inventory(study, list(sessions.values()), manifest_errors, exclusions, ambiguities, file_warnings)


def read_existing_inventory(path: Path) -> Inventory:
    """Call `read_inventory`, and raise a `UserError` unless `path` is a study or contains a session."""
    hint = "Specify the study directory (which contains 'data') or one participant's directory."
    if not path.exists():
        raise UserError(f"{path}: no such directory. {hint}")
    inventory = read_inventory(path)
    if not (inventory.sessions or inventory.manifest_errors or is_study_directory(path)):
        raise UserError(f"{path}: no sessions here. {hint}")
    return inventory


def _find_session_files(path: Path) -> list[SessionFiles]:
    """Find every session that has a manifest or a trial log. P9 sorts before P10, and an original before its copies."""
    root = path.parent if path.is_file() else path
    if (root / "data").is_dir():
        root = root / "data"
    session_files = set()
    for file in (*root.glob("subject-*_session-*"), *root.glob("[!.]*/subject-*_session-*")):
        if (files := SessionFiles.from_file(file)) and file.name in files.identifying_file_names:
            session_files.add(files)
    return sorted(session_files, key=_get_sort_key)


def _get_sort_key(files: SessionFiles) -> tuple[int, str, int, bool, Path]:
    participant = files.participant
    return len(participant), participant, files.session_number, files.has_nonstandard_directory, files.directory


def _read_stored_session(files: SessionFiles) -> StoredSession:
    manifest = read_manifest(files.manifest)
    if manifest.participant != files.participant:
        raise UserError(
            f"{files.manifest}: participant is {manifest.participant}, but the file name has {files.participant}. "
            "Restore the session's original file names, and change the ID with 'dbayes rename'."
        )
    if manifest.session_number != files.session_number:
        raise UserError(
            f"{files.manifest}: session_number is {manifest.session_number}, but the file name has "
            f"{files.session_number}. Restore the session's original file names."
        )
    return StoredSession(files, manifest)
