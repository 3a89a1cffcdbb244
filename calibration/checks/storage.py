"""Checks that the study directory is writable and has enough free space."""

import shutil
import uuid
from pathlib import Path

from dbayes.calibration.checks.result import CheckResult
from dbayes.conditions.storage.log_bytes import get_pending_path
from dbayes.conditions.storage.paths import SessionFiles

# The logs and report of a one-hour session need less than 30 MB.
MIN_FREE_SPACE_MB = 200


def check_study_directory(study: Path, participant: str = "pilot001") -> list[CheckResult]:
    """Check write access, the length of the longest path of `participant`, and free space. `study` need not exist."""
    existing_directory = next(path for path in (study / "data", *(study.absolute() / "data").parents) if path.exists())
    probe_directory = existing_directory / f".write-test-{uuid.uuid4().hex[:8]}"
    log_paths = SessionFiles.from_study(study.absolute(), participant).logs
    max_path_length = max(len(str(get_pending_path(path))) for path in log_paths)
    if cause := _find_write_error(probe_directory):
        message = f"cannot write in {existing_directory} ({cause})."
        return [CheckResult("folder", False, message, "Choose another directory with --data.")]
    if _find_write_error(probe_directory, path_length=max_path_length):
        message = f"the study's files need paths of {max_path_length} characters, which exceeds this system's limit."
        return [CheckResult("folder", False, message, "Move the study to a shorter path, such as C:\\studies\\study1.")]
    free_mb = shutil.disk_usage(existing_directory).free / 1e6
    return [
        CheckResult("folder", True, f"{study} is writable."),
        CheckResult(
            "space",
            free_mb >= MIN_FREE_SPACE_MB,
            f"{free_mb:,.0f} MB are free; a session requires {MIN_FREE_SPACE_MB} MB.",
            "Free some disk space, or choose another drive with --data.",
        ),
    ]


def _find_write_error(probe_directory: Path, path_length: int = 0) -> str | None:
    """Create and delete a file in `probe_directory` whose absolute path has `path_length` characters or more.

    Return the OS error message, or None on success.
    """
    path = probe_directory.absolute() / "x"
    while len(str(path)) < path_length:
        # File systems also limit the length of each path component.
        path = path / "x" if len(path.name) > 100 else path.with_name(f"{path.name}x")
    try:
        path.parent.mkdir(parents=True)
        path.touch()
    except OSError as error:
        return error.strerror or str(error)
    finally:
        shutil.rmtree(probe_directory, ignore_errors=True)
    return None
