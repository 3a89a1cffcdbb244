"""Byte-level access to a log: its complete rows, a partial last row, and the rows in its `.pending` file."""

import re
from pathlib import Path
from typing import NamedTuple

from dbayes.conditions.errors import UserError
from dbayes.conditions.io.csv import decode_csv, find_header, parse_line


class LogSegment(NamedTuple):
    """One file of a log. `complete_rows` includes the header; `partial_row` is a last row truncated by a crash."""

    path: Path
    complete_rows: bytes
    partial_row: bytes


def get_pending_path(log_path: Path) -> Path:
    """Return the file that receives new rows while another program locks the log."""
    return log_path.with_name(log_path.name + ".pending")


def read_segment(path: Path) -> LogSegment:
    content = path.read_bytes()
    tail_offset = max(content.rfind(b"\n"), content.rfind(b"\r")) + 1
    terminated_lines, tail = content[:tail_offset], content[tail_offset:]
    if not tail.strip(b" \t,;"):
        return LogSegment(path, complete_rows=terminated_lines, partial_row=b"")
    if _is_complete_row(tail, terminated_lines, path):
        return LogSegment(path, complete_rows=content + b"\n", partial_row=b"")
    return LogSegment(path, complete_rows=terminated_lines, partial_row=tail)


def _is_complete_row(tail: bytes, terminated_lines: bytes, path: Path) -> bool:
    """Return whether the unterminated last line `tail` has all its fields, as when an editor drops the line break.

    dbayes writes `practice` last. It is one character long, so it is either complete or absent.
    """
    # The header is identified by "sitting", which is a column of every log.
    header_match = re.search(rb"[^\r\n]*sitting[^\r\n]*", terminated_lines, re.IGNORECASE)
    if header_match is None or b"\0" in tail:
        return False
    try:
        header = find_header(decode_csv(header_match[0], path), {"sitting"})
        fields = parse_line(decode_csv(tail, path), header.delimiter, path)
    except UserError:  # A crash can truncate a row inside a multi-byte character.
        return False
    has_all_fields = 1 < len(header.column_names) <= len(fields)
    return has_all_fields and dict(zip(header.column_names, fields)).get("practice") != ""


def strip_header(content: bytes) -> bytes:
    """Remove the first line, which is the header in a file that dbayes wrote."""
    _header, _, rows = content.partition(b"\n")
    return rows


def read_log_segments(log_path: Path) -> list[LogSegment]:
    """Read the log and its pending file, omitting either if it does not exist."""
    segments = [read_segment(path) for path in (log_path, get_pending_path(log_path)) if path.exists()]
    if len(segments) < 2:
        return segments
    # Deduplicate: if a merge failed to delete the pending file, its rows are in both files.
    main_segment, pending_segment = segments
    logged_rows = set(strip_header(main_segment.complete_rows).splitlines())
    pending_lines = pending_segment.complete_rows.splitlines(keepends=True)
    unmerged_lines = [line for line in pending_lines if line.rstrip() not in logged_rows]
    return [main_segment, pending_segment._replace(complete_rows=b"".join(unmerged_lines))]
