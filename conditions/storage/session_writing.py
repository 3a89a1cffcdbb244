"""Creation, locking and writing of one session's manifest and logs."""

import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any

from dbayes.conditions.errors import UserError
from dbayes.conditions.io.csv import sanitize_field
from dbayes.conditions.storage import exclusions
from dbayes.conditions.storage.counterbalancing import Counterbalancer
from dbayes.conditions.storage.inventory import read_inventory
from dbayes.conditions.storage.locking import lock_directory
from dbayes.conditions.storage.log_bytes import get_pending_path
from dbayes.conditions.storage.log_reading import read_log
from dbayes.conditions.storage.log_writing import AppendLog, write_atomic
from dbayes.conditions.storage.manifest import EndReason, Manifest, Sitting
from dbayes.conditions.storage.paths import (
    SessionFiles,
    compute_file_checksum,
    find_edited_logs,
    find_equivalent_id,
    read_manifest,
)
from dbayes.conditions.storage.psych_ds import create_dataset_description
from dbayes.conditions.storage.records import Row
from dbayes.conditions.storage.recovery import find_pending_recovery, get_recovery_files, release_disk_space
from dbayes.conditions.storage.software import get_software_versions
from dbayes.conditions.storage.stimuli import (
    Stimuli,
    generate_stimuli,
    has_stored_stimuli,
    read_stimuli,
    serialize_stimuli,
)
from dbayes.conditions.storage.transaction import lock_and_recover


class SessionWriter:
    """The only writer of a session's files. `create_session` and `open_session` yield one while holding the lock."""

    def __init__(self, files: SessionFiles, manifest: Manifest) -> None:
        self.files = files
        self.manifest = manifest
        # Simulated and imported sessions skip fsync, because they are cheap to regenerate.
        self._sync = manifest.kind in ("lab", "pilot")
        self._logs = {
            path: AppendLog(path, row_type.get_columns(), self._sync) for path, row_type in files.logs.items()
        }

    @property
    def sitting_number(self) -> int:
        """The number of the latest sitting, from 1."""
        return len(self.manifest.sittings)

    def save_rows(self, log_path: Path, rows: Iterable[Row]) -> None:
        self._logs[log_path].append_rows(row.to_record() for row in rows)

    def save_imported_rows(self, log_path: Path, rows: Sequence[tuple[Row, Mapping[str, str]]]) -> None:
        """Write an entire log. Each row is paired with additional fields, which dbayes stores but never reads."""
        *leading_columns, last_column = self.files.logs[log_path].get_columns()
        extra_columns = dict.fromkeys(name for _, extra_fields in rows for name in extra_fields)
        columns = [*leading_columns, *map(sanitize_field, extra_columns), last_column]
        self._logs[log_path] = AppendLog(log_path, columns, self._sync)
        self._logs[log_path].append_rows(
            row.to_record() | {sanitize_field(name): sanitize_field(field) for name, field in extra_fields.items()}
            for row, extra_fields in rows
        )

    def save_frames(self, frames: Iterable[Mapping[str, object]]) -> None:
        """Append records with the columns of `PenRow`. Their values are not validated, to save time at 60 rows/s."""
        self._logs[self.files.pen].append_rows(frames)

    def begin_sitting(self, sitting: Sitting, progress: str) -> None:
        manifest = self.manifest
        interruptions = manifest.interruptions
        if manifest.sittings and manifest.sittings[-1].ended is None:
            interruptions += (self._format_interruption("crash or power cut", progress),)
        self._update_manifest(
            sittings=(*manifest.sittings, sitting),
            overrides=tuple(dict.fromkeys(manifest.overrides + sitting.overrides)),
            interruptions=interruptions,
            edited=tuple(find_edited_logs(self.files, manifest)),
            checksums={},
        )

    def end_sitting(self, end_reason: EndReason, duration_s: float, progress: str, pen_margin_s: float | None) -> None:
        *earlier_sittings, sitting = self.manifest.sittings
        sitting = sitting.model_copy(
            update={"ended": end_reason, "duration_s": duration_s, "last_pen_margin_s": pen_margin_s}
        )
        interruptions = self.manifest.interruptions
        if end_reason != "finished":
            interruptions += (self._format_interruption(end_reason, progress),)
        self.record_checksums(sittings=(*earlier_sittings, sitting), interruptions=interruptions)

    def load_stimuli(self) -> Stimuli:
        """Read the stimuli, and store them if they had to be regenerated, as for a session of format 1."""
        stimuli = read_stimuli(self.files, self.manifest)
        if not has_stored_stimuli(self.files, self.manifest):
            self.store_stimuli(stimuli)
        return stimuli

    def store_stimuli(self, stimuli: Stimuli) -> None:
        write_atomic(self.files.stimuli, serialize_stimuli(stimuli), self._sync)
        self._update_manifest(stimuli_checksum=compute_file_checksum(self.files.stimuli))

    def open_recovery_writer(self) -> "SessionWriter":
        """Return a writer to the recovery directory, for ending a sitting whose directory is not writable."""
        release_disk_space()
        files = get_recovery_files(self.manifest)
        files.directory.mkdir(parents=True, exist_ok=True)
        return SessionWriter(files, self.manifest)

    def merge_pending_rows(self) -> bool:
        """Merge pending files and recovery files into the logs. Return False if there are none."""
        recovery_manifest, recovery_files = find_pending_recovery(self.manifest), get_recovery_files(self.manifest)
        if not recovery_manifest and not any(get_pending_path(path).exists() for path in self._logs):
            return False
        updates: dict[str, Any] = {"edited": tuple(find_edited_logs(self.files, self.manifest))}
        for (path, log), recovery_path in zip(self._logs.items(), recovery_files.logs):
            if recovery_manifest and recovery_path.exists():
                log.add_missing_rows(recovery_path)
            # A locked or corrupt log keeps its pending file, which `read_session` reports.
            with suppress(PermissionError, UserError):
                if get_pending_path(path).exists() and not log.flush_pending_rows():
                    log.rewrite_log(row.to_record() for row in read_log(path, self.files.logs[path]).rows)
        if recovery_manifest:
            updates |= {"sittings": recovery_manifest.sittings, "interruptions": recovery_manifest.interruptions}
        self.record_checksums(**updates)
        if recovery_manifest:
            shutil.rmtree(recovery_files.directory)
        return True

    def record_checksums(self, **updates: Any) -> None:
        """Flush the logs, and write their checksums (to detect later edits) and `updates` to the manifest."""
        checksums = {}
        for log in self._logs.values():
            with suppress(PermissionError):
                log.flush_pending_rows()
            for path in (log.path, get_pending_path(log.path)):
                with suppress(PermissionError, FileNotFoundError):
                    checksums[path.name] = compute_file_checksum(path)
        self._update_manifest(checksums=checksums, **updates)

    def _format_interruption(self, cause: str, progress: str) -> str:
        return f"sitting {self.sitting_number}: {cause} at {progress}"

    def _update_manifest(self, **updates: Any) -> None:
        manifest = self.manifest.model_copy(update=updates)
        write_atomic(self.files.manifest, manifest.to_json(), self._sync)
        self.manifest = manifest


def initialize_study(study: Path) -> None:
    """Create the data directory, the data set description and the exclusions template, unless they exist."""
    (study / "data").mkdir(parents=True, exist_ok=True)
    create_dataset_description(study)
    if not (study / exclusions.FILE_NAME).exists():
        write_atomic(study / exclusions.FILE_NAME, exclusions.TEMPLATE.encode())


@contextmanager
def create_session(study: Path, manifest: Manifest, use_least_used_order: bool = False) -> Iterator[SessionWriter]:
    """Create a session with its stimuli, and yield its writer.

    `use_least_used_order` recomputes `manifest.order` under the enrolment lock, because another computer may have
    assigned that order in the meantime.
    """
    files = SessionFiles.from_study(study, manifest.participant, manifest.session_number)
    with lock_and_recover(study):
        existing_id = find_equivalent_id(study, manifest.participant)
        if existing_id and (manifest.session_number == 1 or files.manifest.exists()):
            raise UserError(f"{study} already has a participant '{existing_id}'. Choose another ID or directory.")
        initialize_study(study)
        order = manifest.order
        if use_least_used_order:
            counterbalancer = Counterbalancer(read_inventory(study), manifest.study_protocol, manifest.kind)
            order = counterbalancer.find_least_used_order(manifest.group, manifest.session_order)
        files.directory.mkdir(exist_ok=True)
        SessionWriter(files, manifest).record_checksums(software=get_software_versions(), order=order)
    with open_session(files) as writer:
        if manifest.seed is not None:
            writer.store_stimuli(generate_stimuli(writer.manifest))
        yield writer


@contextmanager
def open_session(files: SessionFiles) -> Iterator[SessionWriter]:
    with lock_session(files):
        yield SessionWriter(files, read_manifest(files.manifest))


def lock_session(files: SessionFiles) -> AbstractContextManager[None]:
    """Hold the exclusive lock of the participant's directory, or raise a `UserError` without waiting."""
    return lock_directory(
        files.directory,
        timeout_s=0,
        timeout_message=f"Participant {files.participant} is being run right now by another dbayes process, which "
        "locks the session. Continue in that process, or close it.",
    )
