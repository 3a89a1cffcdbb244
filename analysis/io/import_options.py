"""The options of an import: column names and units, row filters, missing-value codes, and IDs in file names."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

from dbayes.conditions.errors import UserError, format_suggestion
from dbayes.conditions.io.csv import normalize_column_name
from dbayes.conditions.io.schema import MissingCodes, normalize_value
from dbayes.conditions.io.table import TableRow
from dbayes.conditions.storage.records import TRIAL_ROW_TYPES

# Columns that an export adds to the log's. An import interprets them, and does not store them.
SUBJECT, EXCLUDED = "subject", "excluded"
IMPORTABLE_COLUMNS = [
    *dict.fromkeys(name for row_type in TRIAL_ROW_TYPES.values() for name in row_type.model_fields),
    EXCLUDED,
]
_ID_PLACEHOLDER = "{id}"


class ColumnSource(NamedTuple):
    """The external name of a column, which is empty if there is none, and its unit conversion factor."""

    name: str
    factor: float = 1.0


class RowFilter(NamedTuple):
    """Selects the rows whose field in `name` is one of the normalized `values` or, if `is_negated`, none of them."""

    option: str
    name: str
    values: frozenset[str]
    is_negated: bool

    @classmethod
    def from_option(cls, option: str) -> Self:
        if not (match := re.fullmatch(r"(.+?)(!?)==?(.*)", option, re.DOTALL)):
            raise UserError(f'--where {option}: write it as task=response, block=1,2 or "phase!=practice".')
        values = frozenset(map(normalize_value, match[3].split(",")))
        return cls(option, normalize_column_name(match[1]), values, bool(match[2]))

    def matches_row(self, row: TableRow) -> bool:
        return (normalize_value(row.record.get(self.name, "")) in self.values) != self.is_negated


@dataclass(frozen=True)
class ImportOptions:
    """`sources` is keyed by dbayes's column name."""

    sources: Mapping[str, ColumnSource]
    filters: list[RowFilter]
    missing_codes: MissingCodes
    id_pattern: str | None
    is_direction_confirmed: bool

    @classmethod
    def from_options(
        cls,
        columns: Iterable[str] = (),
        filters: Iterable[str] = (),
        missing: Iterable[str] = (),
        id_pattern: str | None = None,
        is_direction_confirmed: bool = False,
    ) -> Self:
        """Parse the values of --column, --where, --missing, --id-from-name and --confirm-direction."""
        if id_pattern is not None and id_pattern.count(_ID_PLACEHOLDER) != 1:
            raise UserError(f'--id-from-name {id_pattern}: mark the ID once, as in "sub-{{id}}" or "{{id}}_*".')
        sources, row_filters = dict(map(_parse_column_option, columns)), list(map(RowFilter.from_option, filters))
        return cls(sources, row_filters, MissingCodes.from_options(missing), id_pattern, is_direction_confirmed)

    def parse_id_from_name(self, path: Path) -> str | None:
        """Return the participant ID in the name of `path`, or None if IDs are read from a column."""
        if self.id_pattern is None:
            return None
        pattern = re.escape(self.id_pattern).replace(r"\*", ".*?").replace(re.escape(_ID_PLACEHOLDER), "(.+?)")
        for name in (path.stem, path.name):
            if match := re.fullmatch(pattern, name, re.IGNORECASE):
                return match[1]
        raise UserError(
            f"{path}: the name does not match --id-from-name {self.id_pattern}. Use * for the parts that vary, or "
            "leave this file out."
        )


def _parse_column_option(option: str) -> tuple[str, ColumnSource]:
    match = re.fullmatch(r"\s*(\w+)\s*=\s*(.*?)\s*(?:\*\s*(-?\d*\.?\d+))?\s*", option)
    if not match or re.search(r"\*|/-?[\d.]+$", match[2]):
        raise UserError(f"--column {option}: write it as set_point_mm=response or rt_s=rt*0.001.")
    if match[1] not in IMPORTABLE_COLUMNS:
        raise UserError(
            f"--column {option}: dbayes has no column '{match[1]}'. {format_suggestion(match[1], IMPORTABLE_COLUMNS)}"
        )
    return match[1], ColumnSource(normalize_column_name(match[2]), float(match[3] or 1))
