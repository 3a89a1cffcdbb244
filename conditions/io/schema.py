"""Column types. A caller declares the columns that it uses, and only those are parsed and described."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any, ClassVar, Generic, NamedTuple, Self, TypeVar

from dbayes.conditions.errors import UserError, format_suggestion
from dbayes.conditions.formatting import format_count, format_number
from dbayes.conditions.io.csv import normalize_column_name
from dbayes.conditions.io.numbers import NotANumberError, has_decimal_commas, is_number, parse_number, parse_number_list
from dbayes.conditions.io.table import Table, TableRow

T = TypeVar("T")

# The standard codes of R, pandas, Python, JavaScript, SAS and Excel. They apply only where they cannot be text.
STANDARD_MISSING_CODES = frozenset(("", "na", "n/a", "#n/a", "nan", "null", "none", "undefined", "[]", "-", "."))
# Excel writes TRUE and FALSE in the language of its user interface.
TRUE_VALUES = frozenset(("1", "true", "t", "yes", "y", "wahr", "vrai", "verdadero", "vero", "verdadeiro", "waar"))
FALSE_VALUES = frozenset(("0", "false", "f", "no", "n", "falsch", "faux", "falso", "onwaar"))
# The numbers that survey tools and experiment scripts conventionally store for "no answer".
_SENTINEL = re.compile(r"-1|-?(9+|9+[78]|77+|88+)|-[78]")
# The distance of 9 from a scale of 1 to 5.
_MIN_SENTINEL_GAP = 4
_MAX_QUOTED_LENGTH = 40


def normalize_value(field: str) -> str:
    """Return a key that is equal for spellings of one value: Pre and pre, or 1, 01 and 1.0."""
    key = " ".join(unicodedata.normalize("NFKC", field).casefold().split())
    integer = re.fullmatch(r"([-−]?)0*(\d+)(\.0+|,00?)?", key)
    return integer[1].replace("−", "-") + integer[2] if integer else key.removesuffix(".") or key


def quote_field(field: str) -> str:
    """Quote `field` on one line for an error message. The command log omits quoted text."""
    text = " ".join(field.split())
    return f"'{text[:_MAX_QUOTED_LENGTH]}{'…' if len(text) > _MAX_QUOTED_LENGTH else ''}'"


class MissingCodes(NamedTuple):
    """The user's missing-value codes, normalized, by column name. Those of the name "" apply to several columns."""

    codes_by_column: Mapping[str, frozenset[str]]

    @classmethod
    def from_options(cls, options: Iterable[str]) -> Self:
        """Parse the values of --missing: "-999", "age=999", or "age=" for a column whose numbers are all real."""
        codes: dict[str, frozenset[str]] = {}
        for option in options:
            name, _, code = option.rpartition("=")
            name = normalize_column_name(name)
            codes[name] = codes.get(name, frozenset()) | {normalize_value(code)}
        return cls(codes)

    def get_codes(self, *names: str) -> frozenset[str]:
        return frozenset(code for name in names for code in self.codes_by_column.get(name, ()))

    def validate_names(self, used_names: Collection[str]) -> None:
        for name in self.codes_by_column.keys() - {"", *used_names}:
            hint = format_suggestion(name, used_names) if used_names else "Remove that option."
            raise UserError(f"--missing {name}=…: no column of that name is used. {hint}")


@dataclass(frozen=True)
class Column(Generic[T]):
    """A used column. `missing_codes` are the declared ones; the code "" declares that no number is a sentinel."""

    standard_missing_codes: ClassVar[frozenset[str]] = frozenset([""])

    name: str
    missing_codes: frozenset[str] = frozenset()

    @property
    def source_names(self) -> tuple[str, ...]:
        """The columns of the table that this one is read from."""
        return (self.name,)

    def is_missing(self, row: TableRow) -> bool:
        field = row.record[self.name]
        return field.lower() in self.standard_missing_codes or (
            bool(self.missing_codes) and normalize_value(field) in self.missing_codes
        )

    def parse_row(self, row: TableRow, uses_decimal_commas: bool) -> T | None:
        """Return the value in `row`, or None if it is missing. Raise a `UserError` that names the row if invalid."""
        if self.is_missing(row):
            return None
        try:
            return self.parse_field(row.record[self.name], uses_decimal_commas)
        except ValueError as error:
            raise self.make_error(row, str(error)) from None

    def make_error(self, row: TableRow, clause: str) -> UserError:
        return UserError(f"{row.location}: {self.name} is {quote_field(row.record[self.name])}, {clause}.")

    def format_missing_option(self, field: str) -> str:
        code = field if len(field) <= _MAX_QUOTED_LENGTH else "CODE"
        return f'--missing "{self.name}={" ".join(code.split())}"'

    def parse_field(self, field: str, uses_decimal_commas: bool) -> T:
        raise NotImplementedError

    def describe_values(self, values: Sequence[T]) -> str:
        """Describe the type, and the levels or range, of `values`, which is not empty."""
        raise NotImplementedError

    def describe_column(self, values: Sequence[T | None]) -> str:
        present_values = [value for value in values if value is not None]
        if not present_values:
            return "empty"
        missing_count = len(values) - len(present_values)
        return self.describe_values(present_values) + (f"; {missing_count} missing" if missing_count else "")


@dataclass(frozen=True)
class TextColumn(Column[str]):
    def parse_field(self, field: str, uses_decimal_commas: bool) -> str:
        return field

    def describe_values(self, values: Sequence[str]) -> str:
        return f"text, {format_count(len(set(values)), 'distinct value')}"


@dataclass(frozen=True)
class CategoricalColumn(Column[str]):
    """A column whose fields must each be a spelling of one of `levels`."""

    _: KW_ONLY
    levels: tuple[str, ...]

    @classmethod
    def from_rows(cls, name: str, missing_codes: frozenset[str], rows: Iterable[TableRow]) -> Self:
        """Take the levels from `rows`, each in its most frequent spelling."""
        unparsed_column = TextColumn(name, missing_codes)
        counts = Counter(
            " ".join(unicodedata.normalize("NFC", row.record[name]).split())
            for row in rows
            if not unparsed_column.is_missing(row)
        )
        levels: dict[str, str] = {}
        for spelling in sorted(counts, key=lambda spelling: (-counts[spelling], spelling)):
            key = normalize_value(spelling)
            levels.setdefault(key, key if spelling.removesuffix(".0") == key else spelling)
        return cls(name, missing_codes, levels=tuple(levels.values()))

    @cached_property
    def _levels_by_key(self) -> dict[str, str]:
        return {normalize_value(level): level for level in self.levels}

    def parse_field(self, field: str, uses_decimal_commas: bool) -> str:
        if (level := self._levels_by_key.get(normalize_value(field))) is None:
            raise ValueError(f"which is not a known value. {format_suggestion(field, self.levels)[:-1]}")
        return level

    def describe_values(self, values: Sequence[str]) -> str:
        return "categorical, " + ", ".join(f"{level} ({count})" for level, count in sorted(Counter(values).items()))


@dataclass(frozen=True)
class BooleanColumn(Column[bool]):
    """`true_words` and `false_words` extend the standard spellings. `hint` is the remedy for any other."""

    standard_missing_codes = STANDARD_MISSING_CODES

    _: KW_ONLY
    true_words: tuple[str, ...] = ()
    false_words: tuple[str, ...] = ()
    hint: str = "Use 1 and 0"

    def parse_field(self, field: str, uses_decimal_commas: bool) -> bool:
        key = normalize_value(field)
        if key in TRUE_VALUES or key in self.true_words:
            return True
        if key in FALSE_VALUES or key in self.false_words:
            return False
        raise ValueError(f"which is neither true nor false. {self.hint}")

    def describe_values(self, values: Sequence[bool]) -> str:
        return f"true ({sum(values)}) or false ({len(values) - sum(values)})"


@dataclass(frozen=True)
class NumericColumn(Column[float]):
    """If `accepts_missing_option`, an error message offers --missing as a remedy."""

    standard_missing_codes = STANDARD_MISSING_CODES

    _: KW_ONLY
    accepts_missing_option: bool = False

    def parse_field(self, field: str, uses_decimal_commas: bool) -> float:
        try:
            return parse_number(field, uses_decimal_commas)
        except NotANumberError as error:
            if not self.accepts_missing_option:
                raise
            raise ValueError(f"{error} or, if it means no value, add {self.format_missing_option(field)}") from None

    def describe_values(self, values: Sequence[float]) -> str:
        return f"numeric, {_format_range(values)}"

    def validate_no_sentinel(
        self, rows: Sequence[TableRow], values: Sequence[float | None], extra_sentinels: Collection[float] = ()
    ) -> None:
        """Reject a conventional missing-value code, such as -1 or 999, that is far outside the other `values`."""
        distinct_values = {value for value in values if value is not None}
        sentinels = {
            value for value in distinct_values if value in extra_sentinels or _SENTINEL.fullmatch(f"{value:.15g}")
        }
        other_values = distinct_values - sentinels
        if "" in self.missing_codes or len(other_values) < 2:
            return
        low, high = min(other_values), max(other_values)
        min_gap = max(high - low, _MIN_SENTINEL_GAP)
        # A positive code is chosen above the valid range, and any other below it.
        outliers = {
            value for value in sentinels if value < 0 <= low or (value - high if value > 0 else low - value) >= min_gap
        }
        for row, value in zip(rows, values):
            if value in outliers:
                raise self.make_error(
                    row,
                    f"which looks like a missing-value code: the other values are {_format_range(other_values)}. If "
                    f"it is one, add {self.format_missing_option(row.record[self.name])}; if every value is real, "
                    f"add {self.format_missing_option('')}",
                )


class _ListItemColumn(NumericColumn):
    # Only padding is missing: a spreadsheet error such as #N/A must not shorten a list.
    standard_missing_codes = frozenset(("", "na", "nan", "null"))


@dataclass(frozen=True)
class NumberListColumn(Column[list[float]]):
    """A list in one field or, if `item_names` is set, in numbered columns that may end in empty fields."""

    standard_missing_codes = STANDARD_MISSING_CODES

    _: KW_ONLY
    item_names: tuple[str, ...] = ()

    @classmethod
    def from_table(
        cls, table: Table, name: str, prefix: str, missing_codes: frozenset[str] = frozenset()
    ) -> Self | None:
        """Find the column `name`, or else the columns `prefix`1, `prefix`2, …. Return None if there are neither."""
        if name in table.column_names:
            return cls(name, missing_codes)
        pattern = re.compile(rf"{re.escape(prefix)}_?(\d+)(_mm)?")
        items = sorted((int(match[1]), item) for item in table.column_names if (match := pattern.fullmatch(item)))
        if not items:
            return None
        numbers, item_names = zip(*items)
        location = f"{table.path}, row {table.header.line_number}"
        for expected_number, number in enumerate(numbers, min(numbers[0], 1)):
            if number != expected_number:
                raise UserError(
                    f"{location}: the header has {prefix}{number} where {prefix}{expected_number} is expected. Number "
                    "those columns consecutively."
                )
        next_index = max(map(table.column_names.index, item_names)) + 1
        if table.header.column_names[next_index : next_index + 1] == [""] and any(
            is_number(row.record[table.column_names[next_index]]) for row in table.rows
        ):
            raise UserError(
                f"{location}: column {next_index + 1} has numbers but no name in the header. Name it, as in "
                f"{prefix}{numbers[-1] + 1}, or remove it."
            )
        return cls(f"{item_names[0]} to {item_names[-1]}", missing_codes, item_names=item_names)

    @property
    def source_names(self) -> tuple[str, ...]:
        return self.item_names or (self.name,)

    @cached_property
    def _item_columns(self) -> list[NumericColumn]:
        return [_ListItemColumn(name, self.missing_codes) for name in self.item_names]

    def is_missing(self, row: TableRow) -> bool:
        return all(item.is_missing(row) for item in self._item_columns) if self.item_names else super().is_missing(row)

    def parse_row(self, row: TableRow, uses_decimal_commas: bool) -> list[float] | None:
        if not self.item_names:
            return super().parse_row(row, uses_decimal_commas)
        values = [item.parse_row(row, uses_decimal_commas) for item in self._item_columns]
        numbers = [value for value in values if value is not None]
        if values[: len(numbers)] != numbers:
            empty_name = self.item_names[values.index(None)]
            raise UserError(f"{row.location}: {empty_name} is empty, but a later column is not. Enter its value.")
        return numbers or None

    def parse_field(self, field: str, uses_decimal_commas: bool) -> list[float]:
        return parse_number_list(field, uses_decimal_commas)

    def describe_values(self, values: Sequence[list[float]]) -> str:
        extremes = [extreme(numbers) for numbers in values for extreme in (min, max)]
        return f"lists of {_format_range([len(numbers) for numbers in values])} numbers, {_format_range(extremes)}"


def parse_columns(table: Table, rows: Sequence[TableRow], schema: Mapping[str, Column[Any]]) -> dict[str, list[Any]]:
    """Parse `rows` of `table`. Return a list of values, with None for missing ones, for each key of `schema`.

    The decimal mark is inferred from the numeric columns of `schema` alone.
    """
    for column in schema.values():
        for name in column.source_names:
            table.validate_column(name)
    uses_decimal_commas = has_decimal_commas(
        row.record[name]
        for column in schema.values()
        if isinstance(column, NumericColumn | NumberListColumn)
        for name in column.source_names
        for row in rows
    )
    values: dict[str, list[Any]] = {key: [] for key in schema}
    for row in rows:
        for key, column in schema.items():
            values[key].append(column.parse_row(row, uses_decimal_commas))
    return values


def _format_range(values: Collection[float]) -> str:
    return " to ".join(dict.fromkeys(format_number(float(extreme(values)), ".6g") for extreme in (min, max)))
