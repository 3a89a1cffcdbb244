"""Declare which columns of an external table an import uses, and their types."""

from collections.abc import Collection, Iterator
from typing import Any

from dbayes.analysis.io.import_options import EXCLUDED, IMPORTABLE_COLUMNS, SUBJECT, ColumnSource, ImportOptions
from dbayes.conditions.design.protocol import DesignCell, Protocol
from dbayes.conditions.io.schema import (
    STANDARD_MISSING_CODES,
    BooleanColumn,
    CategoricalColumn,
    Column,
    NumberListColumn,
    NumericColumn,
    TextColumn,
)
from dbayes.conditions.io.table import Table
from dbayes.conditions.storage.records import TrialRow

SUBJECT_PREFIX = "subject-"
# The prefix of a stored extra column whose own name is reserved.
SOURCE_PREFIX = "source_"
# The external trial number, which is stored if the trials are renumbered.
SOURCE_TRIAL = f"{SOURCE_PREFIX}trial"
DOT_COLUMN_AXES = {"sample_y_mm": "y", "sample_x_mm": "x"}
# In an external table, `score` or `block` may mean anything. Only these names, and names with a unit, are trusted.
_UNAMBIGUOUS_COLUMNS = {
    *("participant", "trial", "practice", "penalty", "estimate", "probability", "configuration", "n_points"),
    *(*DesignCell._fields, EXCLUDED),
}
AMBIGUOUS_COLUMNS = [
    name for name in IMPORTABLE_COLUMNS if name not in _UNAMBIGUOUS_COLUMNS and not name.endswith(("_mm", "_s"))
]
# Psych-DS requires a column `row_id` to be unique.
_RESERVED_NAMES = {*IMPORTABLE_COLUMNS, SUBJECT, "row_id"}
# A missing-value code without a column name does not apply to these, in which -1 or 999 is an ordinary value.
_DESIGN_COLUMNS = {"participant", "trial", "penalty", "lower_mm", "upper_mm", *DOT_COLUMN_AXES, *DesignCell._fields}
_PRACTICE_HINT = "Select the other rows with --where, and add --column practice="

Schema = dict[str, Column[Any]]


def list_expected_names(options: ImportOptions) -> set[str]:
    """List the column names that identify the header."""
    names = {source.name for source in options.sources.values()} | {row_filter.name for row_filter in options.filters}
    return (names | _UNAMBIGUOUS_COLUMNS | {name for name in IMPORTABLE_COLUMNS if name.endswith("_mm")}) - {""}


def is_export(table: Table) -> bool:
    return {"n_points", SUBJECT} <= set(table.column_names) and all(
        row.record[SUBJECT].startswith(SUBJECT_PREFIX) for row in table.rows
    )


def declare_columns(table: Table, row_type: type[TrialRow], design: Protocol, options: ImportOptions) -> Schema:
    """Declare the columns of `table` that have a meaning in `row_type`, by dbayes's name."""
    schema: Schema = {}
    numeric_names, list_names = row_type.get_numeric_columns(), row_type.get_list_columns()
    levels = {"group": tuple(design.groups), "session": tuple(design.sessions)}
    for name, source in _list_sources(table, [*row_type.model_fields, EXCLUDED], options):
        codes = options.missing_codes.get_codes(name, source, *([] if name in _DESIGN_COLUMNS else [""]))
        if name in DOT_COLUMN_AXES:
            prefix = source if name in options.sources else DOT_COLUMN_AXES[name]
            column = NumberListColumn.from_table(table, source, prefix, codes)
            # Beside a list of heights, a column such as x1 is more likely a mouse position than a dot.
            has_height_list = name not in options.sources and "sample_y_mm" in schema and not _has_items(schema)
            if column and not (column.item_names and has_height_list):
                schema[name] = column
        elif source not in table.column_names or levels.get(name) == ():
            continue
        elif name in levels:
            schema[name] = CategoricalColumn(source, codes, levels=levels[name])
        elif name == "practice":
            words: dict[str, Any] = {"true_words": ("practice", "training"), "false_words": ("main", "experiment")}
            schema[name] = BooleanColumn(source, codes, **words, hint=_PRACTICE_HINT)
        elif name == "missed":
            schema[name] = BooleanColumn(source, codes)
        elif name in numeric_names:
            schema[name] = NumericColumn(source, codes, accepts_missing_option=name not in _DESIGN_COLUMNS)
        elif name in list_names:
            schema[name] = NumberListColumn(source, codes)
        else:  # Only an ID or a reason can be called NA.
            schema[name] = TextColumn(
                source, codes if name in ("participant", EXCLUDED) else codes | STANDARD_MISSING_CODES
            )
    return schema


def _has_items(schema: Schema) -> bool:
    return len(schema["sample_y_mm"].source_names) > 1


def _list_sources(table: Table, names: list[str], options: ImportOptions) -> Iterator[tuple[str, str]]:
    """Yield each of `names` that may be used, with the external name under which to look for it. Heights are first."""
    mapped_names, is_exported = {source.name for source in options.sources.values()}, is_export(table)
    for name in sorted(names, key=lambda name: name == "sample_x_mm"):
        is_trusted = name not in mapped_names and (is_exported or name not in AMBIGUOUS_COLUMNS)
        source = options.sources.get(name, ColumnSource(name if is_trusted else "")).name
        if name == "participant" and options.id_pattern:
            continue
        if name == "participant" and is_exported and name not in options.sources:
            source = SUBJECT  # A spreadsheet converts the participant ID 007 to 7.
        if source:
            yield name, source


def name_extra_columns(table: Table, used_names: Collection[str]) -> dict[str, str]:
    """Map the name of each unused column of `table` to its name in the stored log."""
    stored_names = {}
    for name in table.named_columns:
        if name not in used_names:
            stored_names[name] = name
            while stored_names[name] in _RESERVED_NAMES or stored_names[name] in set(table.column_names) - {name}:
                stored_names[name] = SOURCE_PREFIX + stored_names[name]
    return stored_names
