"""`participants.csv`: observed (not assigned) variables of each participant, such as diagnosis or age."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from dbayes.conditions.errors import UserError
from dbayes.conditions.io.csv import decode_csv
from dbayes.conditions.io.table import Table, TableRow, read_table
from dbayes.conditions.storage.current_study import PARTICIPANTS_FILE_NAME
from dbayes.conditions.storage.manifest import normalize_participant_id

ID_COLUMN, GROUP_COLUMN = "participant", "group"
_BIDS_ID_COLUMN = "participant_id"
# BIDS and dbayes's exports put these before an ID.
_ID_PREFIX = re.compile(r"^(sub|subject)-", re.IGNORECASE)


@dataclass(frozen=True)
class ParticipantTable:
    """The unparsed table, with its rows indexed by normalized ID, both with and without a prefix such as sub-."""

    table: Table
    id_column: str
    rows_by_id: dict[str, list[TableRow]]

    @classmethod
    def from_study(cls, study: Path, expected_names: Collection[str] = ()) -> Self | None:
        """Read the study's file, or return None if it has none. `expected_names` help to identify the header."""
        path = study / PARTICIPANTS_FILE_NAME
        if not path.exists():
            return None
        table = read_table(path, {ID_COLUMN, _BIDS_ID_COLUMN, GROUP_COLUMN, *expected_names})
        is_bids = _BIDS_ID_COLUMN in table.column_names and ID_COLUMN not in table.column_names
        id_column = _BIDS_ID_COLUMN if is_bids else ID_COLUMN
        if id_column not in table.column_names:
            raise UserError(f"{path} has no column '{ID_COLUMN}'. Rename the ID column to '{ID_COLUMN}'.")
        table.validate_column(id_column)
        rows_by_id = defaultdict(list)
        for row in table.rows:
            field = row.record[id_column]
            for key in {normalize_participant_id(field), normalize_participant_id(_ID_PREFIX.sub("", field))}:
                rows_by_id[key].append(row)
        return cls(table, id_column, dict(rows_by_id))

    def get_rows(self, participant_id: str) -> list[TableRow]:
        return self.rows_by_id.get(normalize_participant_id(participant_id), [])

    def get_row(self, participant_id: str) -> TableRow | None:
        """Return the participant's row, if there is one. Raise a `UserError` if there are several."""
        rows = self.get_rows(participant_id)
        if len(rows) > 1:
            raise UserError(
                f"{rows[1].location}: {rows[1].record[self.id_column]} is there twice (first at {rows[0].location}), "
                "but IDs must be unique. Delete one row."
            )
        return rows[0] if rows else None


def replace_participant_id(study: Path, old_id: str, new_id: str | None) -> bytes | None:
    """Return the file's content with `old_id` replaced by `new_id`, or with its rows removed if `new_id` is None.

    Other rows are unchanged, byte for byte. Return None if the file has no row for `old_id`.
    """
    participants = ParticipantTable.from_study(study)
    if participants is None or not participants.get_rows(old_id):
        return None
    table = participants.table
    lines = table.path.read_bytes().splitlines(keepends=True)
    # Iterate in reverse, so that an edit does not shift the remaining rows.
    for row in reversed(participants.get_rows(old_id)):
        line_slice = slice(row.line_range[0] - 1, row.line_range[1])
        old_row = b"".join(lines[line_slice])
        id_index = table.column_names.index(participants.id_column)
        lines[line_slice] = [_replace_field(old_row, table, id_index, new_id)] if new_id else []
    return b"".join(lines)


def _replace_field(row: bytes, table: Table, index: int, field: str) -> bytes:
    delimiter, stream = table.header.delimiter, io.StringIO()
    fields = next(csv.reader(io.StringIO(decode_csv(row, table.path)), delimiter=delimiter, skipinitialspace=True))
    fields[index] = field
    csv.writer(stream, delimiter=delimiter).writerow(fields)
    line_ending = row[len(row.rstrip(b"\r\n")) :]
    return stream.getvalue().removesuffix("\r\n").encode() + line_ending
