"""File writes that tolerate a crash, a full disk, or a lock held by Excel."""

import csv
import io
import os
import re
import uuid
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from dbayes.conditions.errors import UserError
from dbayes.conditions.io.csv import parse_rows
from dbayes.conditions.io.text import decode_text
from dbayes.conditions.storage.file_operations import rename_path, sync_directory
from dbayes.conditions.storage.log_bytes import get_pending_path, read_log_segments, read_segment, strip_header


def write_atomic(path: Path, content: bytes, sync: bool = True) -> None:
    """Replace the file, so that after a crash it has either the old or the new content. `sync` calls fsync."""
    temporary_path = path.with_name(f".{uuid.uuid4().hex[:8]}.tmp")
    try:
        _add_bytes(temporary_path, content, sync)
        rename_path(temporary_path, path)
        if sync:
            sync_directory(path.parent)
    finally:
        temporary_path.unlink(missing_ok=True)


class AppendLog:
    """An append-only CSV file. While it is locked or has an incompatible layout, rows go to its pending file.

    If `sync` is False, rows are buffered until `flush_pending_rows`. Use that for data that is cheap to regenerate.
    """

    def __init__(self, path: Path, columns: list[str], sync: bool = True) -> None:
        self.path = path
        self._pending_path = get_pending_path(path)
        self._columns = columns
        self._header = self._serialize_rows([dict(zip(columns, columns))])
        self._sync = sync
        self._buffer: list[bytes] = []
        self._size_after_last_write: int | None = None

    def append_rows(self, rows: Iterable[Mapping[str, object]]) -> None:
        """Write all `rows`, or write none and raise OSError. Raise ValueError for an unknown column."""
        lines = self._serialize_rows(rows)
        if not self._sync:
            self._buffer.append(lines)
            return
        expected_size, self._size_after_last_write = self._size_after_last_write, None
        with suppress(PermissionError):
            # If the size is unchanged since the last write, skip the layout checks, which are slow on Windows.
            if expected_size and _get_file_size(self.path) == expected_size and not self._pending_path.exists():
                _add_bytes(self.path, lines, self._sync)
                self._size_after_last_write = expected_size + len(lines)
                return
            if self.flush_pending_rows():
                self._append_lines(self.path, lines)
                self._size_after_last_write = _get_file_size(self.path)
                return
        self._remove_partial_row(self._pending_path)
        self._upgrade_layout(self._pending_path)
        self._append_lines(self._pending_path, lines)

    def add_missing_rows(self, source_path: Path) -> None:
        """Append the rows of `source_path`, which has the same columns, that this log lacks. This is idempotent."""
        logged_lines = {line for segment in read_log_segments(self.path) for line in segment.complete_rows.splitlines()}
        header, *lines = read_segment(source_path).complete_rows.splitlines()
        missing_lines = [line for line in lines if line not in logged_lines]
        self.append_rows(_parse_records(b"\n".join([header, *missing_lines]), source_path))

    def rewrite_log(self, rows: Iterable[Mapping[str, object]]) -> None:
        """Replace the log and its pending file with `rows`. The previous log is kept with the suffix `.as-saved-*`."""
        if self.path.exists():
            copy_path = self.path.with_name(f"{self.path.name}.as-saved-{uuid.uuid4().hex[:4]}")
            write_atomic(copy_path, self.path.read_bytes())
        write_atomic(self.path, self._header + self._serialize_rows(rows), self._sync)
        self._pending_path.unlink(missing_ok=True)

    def flush_pending_rows(self) -> bool:
        """Move pending and buffered rows into the log. Return False if a spreadsheet has changed a file's layout."""
        self._remove_partial_row(self.path)
        if not self._upgrade_layout(self.path):
            return False
        if self._pending_path.exists():
            self._remove_partial_row(self._pending_path)
            if not self._upgrade_layout(self._pending_path):
                return False
            if pending_rows := strip_header(read_log_segments(self.path)[-1].complete_rows):
                content = self._header if _is_empty(self.path) else self.path.read_bytes()
                write_atomic(self.path, content + pending_rows, self._sync)
            self._pending_path.unlink()
        if self._buffer:
            self._append_lines(self.path, b"".join(self._buffer))
            self._buffer.clear()
        return True

    def _serialize_rows(self, rows: Iterable[Mapping[str, object]]) -> bytes:
        stream = io.StringIO()
        csv.DictWriter(stream, self._columns, lineterminator="\n").writerows(rows)
        return stream.getvalue().encode()

    def _append_lines(self, path: Path, lines: bytes) -> None:
        _add_bytes(path, self._header + lines if _is_empty(path) else lines, self._sync)

    def _remove_partial_row(self, path: Path) -> None:
        """Move a partial last row to the `.torn` file, so that `path` ends in a line break."""
        if _is_empty(path):
            return
        with path.open("r+b") as file:
            size = file.seek(-1, os.SEEK_END) + 1
            if file.read(1) == b"\n":
                return
            segment = read_segment(path)
            if segment.partial_row:
                _add_bytes(path.with_name(path.name + ".torn"), segment.partial_row + b"\n", self._sync)
            if len(segment.complete_rows) > size:  # The last row is complete except for its line break.
                file.write(b"\n")
            file.truncate(len(segment.complete_rows))

    def _upgrade_layout(self, path: Path) -> bool:
        """Add empty columns to a log from an earlier release. Return False if a spreadsheet has changed its layout."""
        if _is_empty(path):
            return True
        with path.open("rb") as file:
            header, first_row = file.readline(), file.readline()
        has_decimal_commas = re.search(rb'"-?\d+,\d+"', first_row)
        try:
            # Not parsed as CSV: a header with quotes or another delimiter was rewritten by a spreadsheet.
            column_names = decode_text(header, path).rstrip().split(",")
            if has_decimal_commas or column_names != [name for name in self._columns if name in column_names]:
                return False
            if column_names != self._columns:
                records = _parse_records(path.read_bytes(), path)
                write_atomic(path, self._header + self._serialize_rows(records), self._sync)
        except UserError:  # An unreadable log must not abort the session; `read_log` reports the cause.
            return False
        return True


def _parse_records(content: bytes, path: Path) -> list[dict[str, str]]:
    """Parse the `content` of a log that has the layout that dbayes writes: comma-separated, with the header first."""
    lines = io.StringIO(decode_text(content, path))
    # Whitespace is preserved, so that serializing a record reproduces its line exactly.
    column_names, *rows = (fields for _, fields in parse_rows(lines, ",", path, strip_fields=False))
    if any(len(fields) > len(column_names) for fields in rows):
        raise UserError(f"{path}: a row has more values than the header's {len(column_names)} columns. Correct it.")
    return [dict(zip(column_names, fields)) for fields in rows]


def _is_empty(path: Path) -> bool:
    return _get_file_size(path) == 0


def _get_file_size(path: Path) -> int:
    """Return the size in bytes, or 0 if the file does not exist."""
    try:
        return path.stat().st_size
    except FileNotFoundError:
        return 0


def _add_bytes(path: Path, content: bytes, sync: bool) -> None:
    """Append all of `content`, or truncate the file to its original size and raise OSError."""
    with path.open("ab", buffering=0) as file:
        original_size = file.seek(0, os.SEEK_END)
        try:
            while content:
                written_count = file.write(content)
                content = content[written_count:]
            if sync:
                os.fsync(file.fileno())
        except OSError:
            file.truncate(original_size)
            raise
