"""CSV syntax, shared by logs and users' tables: decoding, the header and its delimiter, rows, and formula escaping."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from dbayes.conditions.errors import UserError
from dbayes.conditions.io.text import decode_text

# The field delimiters that spreadsheets write. The tab is first, so that it is assumed for a single column.
DELIMITERS = "\t,;|"
ENCODING_HINT = "Open it and save it as 'CSV UTF-8'."
# Title rows may precede the header, which is searched for in this many lines.
_HEADER_SEARCH_LINE_COUNT = 50
# Text that a spreadsheet evaluates, after any apostrophes that `sanitize_field` has added. A signed number is safe.
_FORMULA = re.compile(r"'*([=@]|[-+](?![\d.,]+([eE][-+]?\d+)?$))")

# The default of 131,072 characters is less than a mouse trace in one field.
csv.field_size_limit(2**31 - 1)


class Header(NamedTuple):
    """The header row of a CSV file. `line_number` is its last line, from 1, and `column_names` are normalized."""

    line_number: int
    delimiter: str
    column_names: list[str]


def decode_csv(content: bytes, path: Path) -> str:
    """Decode the `content` of a CSV file. Concatenated files can have a byte-order mark before each header."""
    return decode_text(content, path, ENCODING_HINT).replace("\ufeff", "")


def normalize_column_name(name: str) -> str:
    return " ".join(name.lower().split()).strip("\"'")


def find_header(text: str, expected_names: Collection[str]) -> Header:
    """Find the row and delimiter that give the most of `expected_names` and, among those, the most columns."""
    lines = [f"{line}\n" for line in text.split("\n", _HEADER_SEARCH_LINE_COUNT)[:_HEADER_SEARCH_LINE_COUNT]]
    readers = [csv.reader(lines, delimiter=delimiter, skipinitialspace=True) for delimiter in DELIMITERS]
    best_header, best_score = Header(1, DELIMITERS[0], []), (0, 0)
    for _ in lines:
        for reader in readers:
            names = [normalize_column_name(name) for fields in islice(reader, 1) for name in fields]
            score = (len(set(names).intersection(expected_names)), sum(map(bool, names)))
            if score > best_score:
                best_header, best_score = Header(reader.line_num, reader.dialect.delimiter, names), score
        if best_score[0] == len(expected_names):
            break
    return best_header


def parse_rows(
    lines: Iterable[str], delimiter: str, path: Path, hint: str = "Correct it.", strip_fields: bool = True
) -> Iterator[tuple[tuple[int, int], list[str]]]:
    """Yield the line range (from 1) and the fields of every non-empty row in `lines`.

    Raise a `UserError` that names `path` and ends in `hint` if a stray quotation mark would merge rows.
    """
    lines = list(lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=strip_fields)
    first_line = 1
    try:
        for fields in reader:
            if reader.line_num > first_line:
                row_lines = lines[first_line - 1 : reader.line_num]
                next(csv.reader(row_lines, delimiter=delimiter, skipinitialspace=strip_fields, strict=True))
            if strip_fields:
                fields = [field.strip() for field in fields]
            if any(fields):
                yield (first_line, reader.line_num), fields
            first_line = reader.line_num + 1
    except csv.Error:
        raise UserError(f"{path}, row {first_line}: a quotation mark is not closed. {hint}") from None


def parse_line(line: str, delimiter: str, path: Path) -> list[str]:
    """Return the stripped fields of one `line` of `path`, or an empty list if all are empty."""
    return next((fields for _, fields in parse_rows([line], delimiter, path)), [])


def sanitize_field(field: str) -> str:
    """Collapse whitespace in `field`, and prefix an apostrophe if a spreadsheet would evaluate it as a formula."""
    field = " ".join(field.split())
    return f"'{field}" if _FORMULA.match(field) else field


def unescape_field(field: str) -> str:
    """Remove the apostrophe that `sanitize_field` adds."""
    return field[1:] if field[:1] == "'" and _FORMULA.match(field) else field
