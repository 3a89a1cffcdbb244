"""The reader of users' tables. It returns every field as text; `schema` parses the columns that are used."""

import io
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from dbayes.conditions.errors import UserError, format_suggestion
from dbayes.conditions.formatting import format_count
from dbayes.conditions.io.csv import (
    ENCODING_HINT,
    Header,
    decode_csv,
    find_header,
    normalize_column_name,
    parse_rows,
    unescape_field,
)
from dbayes.conditions.io.numbers import is_number


class TableRow(NamedTuple):
    """One data row. `record` maps each column name to its text. `line_range` is the first and last line, from 1."""

    location: str
    record: dict[str, str]
    line_range: tuple[int, int]


@dataclass(frozen=True)
class Table:
    """Every non-empty row of the file, except the header, is in `rows` or is counted in `skipped_counts` by reason.

    `column_names` are unique: an unnamed or repeated name in `header` has its column number appended.
    """

    path: Path
    header: Header
    column_names: list[str]
    rows: list[TableRow]
    skipped_counts: Counter[str]

    @property
    def named_columns(self) -> list[str]:
        return [name for name, header_name in zip(self.column_names, self.header.column_names) if header_name]

    def validate_column(self, name: str, hint: str = "") -> None:
        """Raise a `UserError` that ends in `hint` unless exactly one column has `name`."""
        location = f"{self.path}, row {self.header.line_number}"
        if name not in self.column_names:
            suggestion = format_suggestion(name, self.named_columns)
            raise UserError(f"{location}: the header has no column '{name}'. {suggestion} {hint}".strip())
        if self.header.column_names.count(name) > 1:
            raise UserError(f"{location}: duplicate column '{name}'. Rename or remove one of them.")


def read_table(path: Path, expected_names: Collection[str], max_row_count: int | None = None) -> Table:
    """Read a CSV file. Its header is the row with the most of the normalized column names `expected_names`."""
    text = decode_csv(path.read_bytes(), path)
    if "\0" in text:
        raise UserError(f"{path}: contains null bytes, so it is corrupt or not a CSV file. {ENCODING_HINT}")
    header = find_header(text, expected_names)
    if not header.column_names:
        raise UserError(f"{path} is empty. Add a header row and one row per entry.")
    header = header._replace(column_names=[unescape_field(name) for name in header.column_names])
    names = [
        name if name and name not in header.column_names[:index] else f"{name} (column {index + 1})".strip()
        for index, name in enumerate(header.column_names)
    ]
    key_indices = {name: index for index, name in enumerate(names) if name in expected_names}
    table = Table(path, header, names, [], Counter())
    continuation_line_count = 0
    for (first_line, last_line), fields in parse_rows(io.StringIO(text), header.delimiter, path):
        # A spreadsheet shows a field with line breaks in one row.
        location = f"{path}, row {first_line - continuation_line_count}"
        location += f" (line {first_line})" if continuation_line_count else ""
        continuation_line_count += last_line - first_line
        if last_line == header.line_number:
            continue
        if last_line < header.line_number:
            if sum(map(is_number, fields)) > max(len(names) / 2, 1):
                raise UserError(f"{location}: this row of numbers is above the header. Move the header to the top.")
            table.skipped_counts["above the header"] += 1
        elif _is_repeated_header(fields, key_indices, location):
            table.skipped_counts["repeating the header"] += 1
        elif any(fields[len(names) :]):
            raise UserError(
                f"{location}: the row has {len(fields)} values, but the header has {len(names)} columns. Name every "
                "column in the header, or remove the extra values."
            )
        elif len(table.rows) == max_row_count:
            raise UserError(f"{location}: the file has more rows than the limit of {max_row_count}. Remove the rest.")
        else:
            record = dict.fromkeys(names, "") | dict(zip(names, map(unescape_field, fields)))
            table.rows.append(TableRow(location, record, (first_line, last_line)))
    return table


def _is_repeated_header(fields: list[str], key_indices: dict[str, int], location: str) -> bool:
    """Return whether `fields` is the header of an appended file. Raise a `UserError` if its columns have moved."""
    if not key_indices or next(iter(key_indices)) not in map(str.lower, fields):
        return False
    names = [normalize_column_name(field) for field in fields]
    if all(names[index : index + 1] == [name] for name, index in key_indices.items()):
        return True
    if len(key_indices.keys() & names) > 1:
        raise UserError(
            f"{location}: this is a second header, whose columns differ from the first. Give all rows the same "
            "columns, or keep the files separate."
        )
    return False


def describe_skipped_rows(skipped_counts: Counter[str]) -> list[str]:
    return [f"Skipped {format_count(count, 'row')} {reason}." for reason, count in skipped_counts.items() if count]
