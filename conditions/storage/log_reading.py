"""Parsing of a CSV log into row models. Logs that a spreadsheet has re-saved are supported."""

import io
import re
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from pydantic import ValidationError
from pydantic_core import from_json

from dbayes.conditions.errors import UserError, combine_errors
from dbayes.conditions.io.csv import Header, decode_csv, find_header, parse_rows
from dbayes.conditions.io.numbers import normalize_number
from dbayes.conditions.storage.log_bytes import LogSegment, read_log_segments
from dbayes.conditions.storage.records import Row

RowT = TypeVar("RowT", bound=Row)
RESTORE_HINT = "Correct it, or restore the file from a backup."


class Log(NamedTuple, Generic[RowT]):
    """A parsed log. `locations` has the file and line of each row, for error messages."""

    rows: list[RowT]
    locations: list[str]
    is_truncated: bool


def read_log(log_path: Path, row_type: type[RowT], line_filter: re.Pattern[str] | None = None) -> Log[RowT]:
    """Read and validate a log and its pending rows. A log that does not exist has no rows.

    Lines that do not match `line_filter` are skipped before parsing, which saves time.
    """
    rows, locations, error_messages = [], [], []
    segments = read_log_segments(log_path)
    for segment in segments:
        for location, record in _parse_segment(segment, row_type, line_filter):
            try:
                rows.append(row_type.model_validate(record))
                locations.append(location)
            except ValidationError as error:
                details = error.errors()[0]
                cause = "is empty" if details["type"] == "missing" else f"is {details['input']!r}: {details['msg']}"
                error_messages.append(f"{location}: {details['loc'][0]} {cause}. {RESTORE_HINT}")
    if error_messages:
        raise combine_errors(error_messages)
    return Log(rows, locations, is_truncated=any(segment.partial_row for segment in segments))


def _parse_segment(
    segment: LogSegment, row_type: type[Row], line_filter: re.Pattern[str] | None
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield the location and record of each row, with decimal commas converted and JSON lists parsed."""
    text = decode_csv(segment.complete_rows, segment.path)
    if not text.strip():
        return
    header = find_header(text, row_type.get_required_columns())
    _validate_header(header, row_type, f"{segment.path}, row {header.line_number}")
    records = dict(_parse_records(segment.path, text, header, row_type, line_filter))
    numeric_columns, list_columns = row_type.get_numeric_columns(), row_type.get_list_columns()
    has_decimal_commas = any("," in record.get(name, "") for record in records.values() for name in numeric_columns)
    is_localized = has_decimal_commas or "−" in text
    for location, record in records.items():
        for name in numeric_columns & record.keys() if is_localized else ():
            try:
                record[name] = normalize_number(record[name], has_decimal_commas)
            except ValueError as error:
                raise UserError(f"{location}: {name} is '{record[name]}', {error}.") from None
        for name in list_columns & record.keys():
            try:
                record[name] = from_json(record[name].replace("−", "-"))
            except ValueError:
                raise UserError(
                    f"{location}: {name} is not a list such as [1.5,-2.0]; got '{record[name][:30]}'. {RESTORE_HINT}"
                ) from None
        yield location, record


def _parse_records(
    path: Path, text: str, header: Header, row_type: type[Row], line_filter: re.Pattern[str] | None
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield the location and raw fields of each row, omitting empty fields, empty rows and user-added columns."""
    lines: Iterable[str] = io.StringIO(text)
    if line_filter:  # Filtered lines are blanked, not removed, to preserve line numbers.
        lines = (line if line_filter.search(line) else "" for line in lines)
    known_columns = set(row_type.get_columns())
    # Spreadsheets can append unnamed columns, which a row need not have.
    column_count = max(number for number, name in enumerate(header.column_names, 1) if name)
    for (_, line_number), fields in parse_rows(lines, header.delimiter, path, RESTORE_HINT):
        if line_number <= header.line_number:
            continue
        location = f"{path}, row {line_number}"
        if len(fields) < column_count or any(fields[column_count:]):
            raise UserError(
                f"{location}: the row has {len(fields)} values, but the header has {column_count} columns. "
                f"{RESTORE_HINT}"
            )
        record = {name: field for name, field in zip(header.column_names, fields) if field and name in known_columns}
        yield location, record


def _validate_header(header: Header, row_type: type[Row], location: str) -> None:
    if missing_columns := sorted(row_type.get_required_columns().difference(header.column_names)):
        raise UserError(f"{location}: required column missing: {', '.join(missing_columns)}. {RESTORE_HINT}")
    known_columns = row_type.get_columns()
    absent_columns = [name for name in known_columns if name not in header.column_names]
    for name in header.column_names:
        if name in known_columns and header.column_names.count(name) > 1:
            raise UserError(f"{location}: duplicate column '{name}'. {RESTORE_HINT}")
        if name not in known_columns and (matches := get_close_matches(name, absent_columns, n=1, cutoff=0.8)):
            raise UserError(f"{location}: unknown column '{name}'. Did you mean '{matches[0]}'? {RESTORE_HINT}")
