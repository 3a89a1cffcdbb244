"""Format the rows of a result table as a text table for the report."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from dbayes.analysis.labels import get_label
from dbayes.analysis.stats.apa import format_p
from dbayes.conditions.formatting import format_number

MISSING = "–"
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
Row = dict[str, Any]
# Formats one table cell from a row.
ColumnFormatter = Callable[[Row], str]


class TextTable(NamedTuple):
    title: str
    headers: list[str]
    rows: list[list[str]]


@dataclass(frozen=True)
class TableLayout:
    """A table's title, and its column formatters by header."""

    title: str
    columns: dict[str, ColumnFormatter]

    def format_table(self, rows: pd.DataFrame) -> TextTable:
        return self._format_records(rows.to_dict("records"))

    def format_participant_tables(self, rows: pd.DataFrame) -> dict[str, TextTable]:
        records: dict[str, list[Row]] = {}
        for row in rows.to_dict("records"):
            records.setdefault(row["participant"], []).append(row)
        return {
            participant_id: self._format_records(participant_records)
            for participant_id, participant_records in records.items()
        }

    def _format_records(self, rows: list[Row]) -> TextTable:
        cells = [[column(row) for column in self.columns.values()] for row in rows]
        return TextTable(self.title, list(self.columns), cells)


def format_cell_number(value: Any, number_format: str) -> str:
    return MISSING if pd.isna(value) else format_number(value, number_format)


def make_text_column(name: str) -> ColumnFormatter:
    return lambda row: MISSING if pd.isna(row[name]) else str(row[name])


def make_number_column(name: str, number_format: str) -> ColumnFormatter:
    return lambda row: format_cell_number(row[name], number_format)


def make_interval_column(name: str, number_format: str, low: str = "", high: str = "") -> ColumnFormatter:
    """Format a value with its interval, if it has one. The bounds default to `<name>_low` and `<name>_high`."""
    names = (name, low or f"{name}_low", high or f"{name}_high")

    def format_cell(row: Row) -> str:
        value, low_text, high_text = (format_cell_number(row[column], number_format) for column in names)
        return value if MISSING in (value, low_text) else f"{value} [{low_text}, {high_text}]"

    return format_cell


def make_p_column(name: str) -> ColumnFormatter:
    return lambda row: MISSING if pd.isna(row[name]) else format_p(row[name]).removeprefix("p ").removeprefix("= ")


def make_label_column(name: str) -> ColumnFormatter:
    return lambda row: MISSING if pd.isna(row[name]) else get_label(row[name])


def make_ratio_column(name: str) -> ColumnFormatter:
    """Format a ratio as in "2.15", "11,990" and "3.1 × 10¹⁴"."""

    def format_cell(row: Row) -> str:
        value = row[name]
        if pd.isna(value) or not 0 < value < math.inf:
            return format_cell_number(value, "g").replace("inf", "∞")
        if 0.001 <= value < 1e6:
            return f"{value:.3g}" if value < 100 else f"{value:,.0f}"
        mantissa, exponent = f"{value:.1e}".split("e")
        return f"{mantissa} × 10{str(int(exponent)).translate(_SUPERSCRIPTS)}"

    return format_cell
