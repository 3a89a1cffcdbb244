"""The recovery directory, which stores the end of a sitting if the study's drive is full or disconnected."""

import hashlib
from contextlib import suppress
from pathlib import Path

from platformdirs import user_data_path

from dbayes.conditions.errors import UserError
from dbayes.conditions.storage.manifest import Manifest
from dbayes.conditions.storage.paths import SessionFiles, read_manifest

RESERVE_BYTES = 5_000_000


def get_recovery_files(manifest: Manifest) -> SessionFiles:
    """Return a session's recovery paths. They depend on its identity, not its path, as drive letters can change."""
    name = hashlib.sha256(repr(manifest.identity).encode()).hexdigest()[:16]
    return SessionFiles(_get_recovery_directory() / name, manifest.participant, manifest.session_number)


def find_pending_recovery(manifest: Manifest) -> Manifest | None:
    """Return the manifest in the recovery directory, or None if there is none or the session has a later sitting."""
    try:
        recovery_manifest = read_manifest(get_recovery_files(manifest).manifest)
    except UserError:
        return None
    return recovery_manifest if len(recovery_manifest.sittings) == len(manifest.sittings) else None


def reserve_disk_space() -> None:
    """Allocate a file to delete when the disk is full. Most lab computers have no second disk to recover to."""
    with suppress(OSError):
        _get_recovery_directory().mkdir(parents=True, exist_ok=True)
        (_get_recovery_directory() / "reserve").write_bytes(bytes(RESERVE_BYTES))


def release_disk_space() -> None:
    (_get_recovery_directory() / "reserve").unlink(missing_ok=True)


def _get_recovery_directory() -> Path:
    return user_data_path("dbayes", appauthor=False) / "rescued"
