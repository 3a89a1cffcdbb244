"""Table declarations, and the values that analysis steps yield."""

from collections.abc import Iterable
from typing import Any, NamedTuple, Protocol, Self, overload

import pandas as pd

from dbayes.analysis.data.study import Note
from dbayes.analysis.hypotheses.base import HypothesisResult
from dbayes.conditions.errors import format_suggestion

# Some of a row's values, by column name.
Record = dict[str, Any]


class Rows(NamedTuple):
    """One row, or a DataFrame of rows, for `table`. A declared column that is not given stays empty."""

    table: "TableSchema"
    data: Record | pd.DataFrame


class Tabulable(Protocol):
    def make_rows(self) -> Iterable["Rows | Note"]: ...


# What a step yields. A later step or the report can get these back by type; nothing reads the rows back.
Output = Rows | Note | HypothesisResult | Tabulable


class TableSchema:
    """Declares a result table. `Results.tests` is this declaration, and `results.tests` is the DataFrame.

    A table with `extra_suffix` also takes any column whose name ends with it.
    """

    def __init__(self, description: str, columns: str, extra_suffix: str | None = None) -> None:
        self.description = description
        self.columns = columns.split()
        self.extra_suffix = extra_suffix

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    @overload
    def __get__(self, results: None, owner: type) -> Self: ...
    @overload
    def __get__(self, results: object, owner: type) -> pd.DataFrame: ...
    def __get__(self, results: Any, owner: type) -> Self | pd.DataFrame:
        return self if results is None else results.tables[self.name]

    def make_row(self, /, **record: object) -> Rows:
        self._validate_columns(record)
        return Rows(self, record)

    def make_rows(self, frame: pd.DataFrame) -> Rows:
        self._validate_columns(frame.columns)
        return Rows(self, frame)

    def _validate_columns(self, names: Iterable[str]) -> None:
        for name in set(names).difference(self.columns):
            if not (self.extra_suffix and name.endswith(self.extra_suffix)):
                raise KeyError(
                    f"the table '{self.name}' has no column '{name}'. {format_suggestion(name, self.columns)} "
                    "New columns are declared in analysis/tables/results.py."
                )


def make_level_columns(participant_id: str | None) -> Record:
    """Return the columns `level` and `participant`. None stands for the group."""
    return {"level": "participant" if participant_id else "group", "participant": participant_id}
