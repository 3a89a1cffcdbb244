"""The directory layout of a study, and lookup of its participants, manifests and checksums."""

import hashlib
import re
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path
from typing import NamedTuple

from pydantic import ValidationError

from dbayes.conditions.errors import UserError
from dbayes.conditions.io.text import decode_text
from dbayes.conditions.storage.current_study import DESCRIPTION_FILE_NAME
from dbayes.conditions.storage.log_bytes import get_pending_path
from dbayes.conditions.storage.manifest import Manifest, normalize_participant_id
from dbayes.conditions.storage.records import TRIAL_ROW_TYPES, EventRow, MarkerRow, PenRow, Row
from dbayes.conditions.tasks.base import TaskName

MANIFEST_SUFFIX = "_manifest.json"


@dataclass(frozen=True)
class SessionFiles:
    """The paths of one session's files, which need not exist."""

    directory: Path
    participant: str
    session_number: int = 1

    @classmethod
    def from_study(cls, study: Path, participant: str, session_number: int = 1) -> "SessionFiles":
        """Return the standard paths in `study`, where all sessions of a participant share one directory."""
        return cls(study / "data" / f"subject-{participant}", participant, session_number)

    @classmethod
    def from_file(cls, file: Path) -> "SessionFiles | None":
        """Parse the session from the name and directory of `file`. Return None if the name does not match."""
        match = re.search(r"subject-([A-Za-z0-9]+)_session-(\d+)_", file.name)
        return cls(file.parent, match[1], int(match[2])) if match else None

    def relocate_to_study(self, study: Path) -> "SessionFiles":
        return SessionFiles.from_study(study, self.participant, self.session_number)

    @property
    def study_directory(self) -> Path:
        """The study directory, or the session's directory if that is not inside a study."""
        # The unresolved path is preferred for messages, but a relative path such as "." has no parent names.
        for directory in (self.directory, self.directory.resolve()):
            if directory.parent.name == "data":
                return directory.parent.parent
        return self.directory

    @property
    def manifest(self) -> Path:
        return self._make_path(MANIFEST_SUFFIX)

    @property
    def stimuli(self) -> Path:
        return self._make_path("_stimuli.json")

    @property
    def identifying_file_names(self) -> list[str]:
        """The names of the files of which any one is sufficient to detect the session."""
        return [self.manifest.name, *(self.get_trial_log_path(task).name for task in TRIAL_ROW_TYPES)]

    @property
    def has_nonstandard_directory(self) -> bool:
        """Whether the directory name differs from `subject-<participant>`."""
        return self.directory.name != f"subject-{self.participant}"

    @property
    def pen(self) -> Path:
        return self._make_path("_description-pen_data.csv")

    @property
    def events(self) -> Path:
        return self._make_path("_description-events_data.csv")

    @property
    def markers(self) -> Path:
        return self._make_path("_description-markers_data.csv")

    @property
    def logs(self) -> dict[Path, type[Row]]:
        """The row type of every log that a session can have, by path."""
        logs: dict[Path, type[Row]] = {
            self.get_trial_log_path(task, practice): row_type
            for task, row_type in TRIAL_ROW_TYPES.items()
            for practice in (False, True)
        }
        return logs | {self.pen: PenRow, self.events: EventRow, self.markers: MarkerRow}

    @property
    def has_trials(self) -> bool:
        return any(
            self.get_trial_log_path(task).exists() or get_pending_path(self.get_trial_log_path(task)).exists()
            for task in TRIAL_ROW_TYPES
        )

    def get_trial_log_path(self, task: TaskName, practice: bool = False) -> Path:
        return self._make_path(f"_description-{task}Practice_data.csv" if practice else f"_task-{task}_data.csv")

    def _make_path(self, suffix: str) -> Path:
        return self.directory / f"subject-{self.participant}_session-{self.session_number}{suffix}"


class StoredSession(NamedTuple):
    """A session's paths and manifest, without its parsed logs."""

    files: SessionFiles
    manifest: Manifest


def is_study_directory(path: Path) -> bool:
    return (path / "data").is_dir() or path.name == "data"


def parse_participant_id(file: Path) -> str:
    """Extract the ID from a file name that starts with `subject-<ID>_`."""
    subject, _, _ = file.name.partition("_")
    return subject.removeprefix("subject-")


def validate_study_directory(study: Path) -> Path:
    """Return `study`, unless it is in another study's data directory, where its sessions would not be found.

    This catches the common mistake `--data study/data`.
    """
    resolved_path = study.resolve()
    for directory in (resolved_path, *resolved_path.parents):
        if directory.name == "data" and (directory.parent / DESCRIPTION_FILE_NAME).exists():
            raise UserError(
                f'--data {study} is inside a study. Specify the study directory: --data "{directory.parent}"'
            )
    return study


def list_participant_ids(study: Path) -> list[str]:
    """List the IDs in all file names. This includes sessions without a manifest, so that their IDs are not reused."""
    return sorted({parse_participant_id(path) for path in study.glob("data/*/subject-*_session-*")})


def find_equivalent_id(study: Path, participant: str) -> str | None:
    """Return the existing ID that equals `participant` after normalization, if there is one."""
    normalized_id = normalize_participant_id(participant)
    existing_ids = list_participant_ids(study)
    return next((candidate for candidate in existing_ids if normalize_participant_id(candidate) == normalized_id), None)


def generate_unused_ids(study: Path, prefix: str, id_count: int) -> list[str]:
    """Return the first `id_count` unused IDs of the sequence <prefix>001, <prefix>002, …."""
    used_ids = {normalize_participant_id(participant) for participant in list_participant_ids(study)}
    candidates = (f"{prefix}{number:03d}" for number in count(1))
    unused_ids = (candidate for candidate in candidates if normalize_participant_id(candidate) not in used_ids)
    return list(islice(unused_ids, id_count))


def read_manifest(path: Path) -> Manifest:
    """Read and validate a manifest. Raise a `UserError` if it is missing, unreadable or invalid."""
    hint = "That session cannot be read. If the manifest was edited or corrupted, restore it from a backup."
    try:
        return Manifest.model_validate_json(decode_text(path.read_bytes(), path, hint))
    except OSError as error:
        cause = "is missing" if isinstance(error, FileNotFoundError) else f"cannot be opened ({error.strerror})"
        raise UserError(f"{path} {cause}, so that session cannot be read. Restore it from a backup.") from None
    except ValidationError as error:
        # An unsupported format_version is reported in preference, because it can cause all other errors.
        errors = error.errors()
        details = next((details for details in errors if details["loc"] == ("format_version",)), errors[0])
        key = ".".join(map(str, details["loc"])) or "the file"
        raise UserError(f"{path}: {key}: {details['msg'].removeprefix('Value error, ')}. {hint}") from None


def has_id_collision(files: SessionFiles, manifest: Manifest) -> bool:
    """Return whether `files` contain a session other than `manifest`, as when two computers assign the same ID."""
    try:
        stored_manifest = read_manifest(files.manifest)
    except UserError:
        return False
    if stored_manifest.sittings and manifest.sittings:
        return stored_manifest.identity != manifest.identity
    return stored_manifest.seed != manifest.seed


def compute_file_checksum(path: Path) -> str:
    """Compute the file's SHA-256 digest in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def find_edited_logs(files: SessionFiles, manifest: Manifest) -> list[str]:
    """Return the names of the logs that were modified or deleted after any sitting ended."""
    edited_names = set(manifest.edited)
    for log_path in files.logs:
        for path in (log_path, get_pending_path(log_path)):
            recorded_checksum = manifest.checksums.get(path.name)
            if recorded_checksum and (not path.exists() or compute_file_checksum(path) != recorded_checksum):
                edited_names.add(path.name)
    return sorted(edited_names)
