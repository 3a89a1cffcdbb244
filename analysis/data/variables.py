"""Read the requested columns of participants.csv as factors and covariates."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dbayes.conditions.errors import UserError
from dbayes.conditions.formatting import format_count, format_list
from dbayes.conditions.io.csv import normalize_column_name
from dbayes.conditions.io.numbers import is_number
from dbayes.conditions.io.schema import (
    STANDARD_MISSING_CODES,
    CategoricalColumn,
    Column,
    MissingCodes,
    NumericColumn,
    parse_columns,
)
from dbayes.conditions.io.table import TableRow, describe_skipped_rows
from dbayes.conditions.storage.current_study import PARTICIPANTS_FILE_NAME
from dbayes.conditions.storage.participant_metadata import GROUP_COLUMN, ParticipantTable

GROUP = GROUP_COLUMN
NUMERIC, CATEGORICAL = "numeric", "categorical"
MAX_LEVEL_COUNT = 12
# The missing values of BIDS, Excel and pandas. Other standard codes, such as NA and None, can be a level's name.
_CATEGORICAL_MISSING_CODES = frozenset(("n/a", "#n/a", "nan"))


@dataclass
class ParticipantVariables:
    """Values by column name and participant ID, omitting missing values. `levels` starts with the reference level."""

    factors: dict[str, dict[str, str]] = field(default_factory=dict)
    levels: dict[str, list[str]] = field(default_factory=dict)
    covariates: dict[str, dict[str, float]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def get_group(self, participant_id: str) -> str | None:
        return self.factors.get(GROUP, {}).get(participant_id)


def read_variables(
    study_directory: Path,
    participant_ids: Collection[str],
    requested_columns: Iterable[str] | None,
    missing_options: Iterable[str] = (),
) -> ParticipantVariables:
    """Read the variables of `participant_ids`. No other row or column is parsed.

    Each of `requested_columns` is "NAME", "NAME:numeric" or "NAME:categorical"; None requests `group`, if it exists.
    `missing_options` are the values of --missing.
    """
    types = dict(map(_parse_request, requested_columns or ()))
    participants = ParticipantTable.from_study(study_directory, types)
    if participants is None:
        if types:
            raise UserError(
                f"--covariates {','.join(types)}: there is no {study_directory / PARTICIPANTS_FILE_NAME}. Create that "
                "file, with one row per participant."
            )
        return ParticipantVariables()
    table, variables = participants.table, ParticipantVariables()
    if requested_columns is None and GROUP in table.column_names:
        types = {GROUP: CATEGORICAL}
    missing_codes = MissingCodes.from_options(missing_options)
    missing_codes.validate_names(types)
    if types:
        rows = {key: row for key in participant_ids if (row := participants.get_row(key))}
        columns = read_participant_columns(participants, rows, types, missing_codes)
        for name, (column, values) in columns.items():
            variables.notes.append(_add_variable(variables, column, rows, values, is_declared=bool(types[name])))
        variables.notes += _describe_rows(participants, participant_ids)
    if unused_names := [name for name in table.named_columns if name not in (participants.id_column, *types)]:
        listing = ", ".join(unused_names[:12]) + (", …" if len(unused_names) > 12 else "")
        variables.notes.append(f"Columns that are not used, as --covariates does not name them: {listing}.")
    return variables


def has_numbered_groups(study_directory: Path) -> bool:
    participants = ParticipantTable.from_study(study_directory)
    return bool(participants and any(is_number(row.record.get(GROUP, "")) for row in participants.table.rows))


def read_participant_columns(
    participants: ParticipantTable, rows: Mapping[str, TableRow], types: Mapping[str, str], missing_codes: MissingCodes
) -> dict[str, tuple[Column[Any], dict[str, Any]]]:
    """Parse the columns in `types`, each NUMERIC, CATEGORICAL, or "" to infer it, from `rows` by participant ID.

    Return each column's declaration, and its non-missing values by participant ID.
    """
    row_list, schema = list(rows.values()), dict[str, Column[Any]]()
    for name, column_type in types.items():
        participants.table.validate_column(name)
        codes = missing_codes.get_codes("", name)
        numeric_column = NumericColumn(name, codes, accepts_missing_option=True)
        fields = [row.record[name] for row in row_list if not numeric_column.is_missing(row)]
        # A column is numeric if most of its fields are, so that the others are reported as errors.
        if column_type == NUMERIC or (not column_type and sum(map(is_number, fields)) > len(fields) / 2):
            schema[name] = numeric_column
        else:
            schema[name] = CategoricalColumn.from_rows(name, codes | _CATEGORICAL_MISSING_CODES, row_list)
    columns = {}
    for name, values in parse_columns(participants.table, row_list, schema).items():
        if isinstance(column := schema[name], NumericColumn):
            column.validate_no_sentinel(row_list, values)
        columns[name] = column, {key: value for key, value in zip(rows, values) if value is not None}
    return columns


def _parse_request(request: str) -> tuple[str, str]:
    """Split "NAME:TYPE" into the column name and its type, which is "" if it is to be inferred."""
    name, _, column_type = (normalize_column_name(part) for part in request.rpartition(":"))
    if column_type not in (NUMERIC, CATEGORICAL):
        name, column_type = normalize_column_name(request), ""
    if name == GROUP and column_type == NUMERIC:
        raise UserError(f"--covariates {request}: {GROUP} is always categorical. Give that column another name.")
    return name, CATEGORICAL if name == GROUP else column_type


def _add_variable(
    variables: ParticipantVariables,
    column: Column[Any],
    rows: Mapping[str, TableRow],
    values: dict[str, Any],
    is_declared: bool,
) -> str:
    """Add `column` to `variables` as a factor or a covariate, and return a note on how it was read."""
    name, counts = column.name, Counter(values.values())
    if len(counts) < 2:
        return f"Its column '{name}' is not used: {'it does not vary' if counts else 'nobody has a value'}."
    note = f"Its column '{name}' is read as {column.describe_column([values.get(key) for key in rows])}"
    if isinstance(column, NumericColumn):
        note += ", with decimal commas." if any("," in rows[key].record[name] for key in values) else "."
        variables.covariates[name] = values
        if not is_declared and 2 < len(counts) <= min(MAX_LEVEL_COUNT, len(values) / 3):
            note += f" If its {len(counts)} values are codes, and not amounts, request {name}:{CATEGORICAL}."
        return note
    rarest_row = rows[min(values, key=lambda key: counts[values[key]])]
    if len(counts) > MAX_LEVEL_COUNT:
        raise column.make_error(
            rarest_row, f"one of {len(counts)} different values. Merge them into at most {MAX_LEVEL_COUNT} categories"
        )
    if name != GROUP and min(counts.values()) < 2:
        raise column.make_error(
            rarest_row,
            "which only one participant has, so it cannot be compared. Merge it with another value or, to leave that "
            f"participant out of the comparisons, add {column.format_missing_option(rarest_row.record[name])}",
        )
    variables.factors[name] = values
    # Order the levels by name, so that the results do not depend on the row order of the file.
    variables.levels[name] = sorted(counts, key=lambda level: ("control" not in level.lower(), level.lower()))
    if codes := [level for level in counts if level.lower() in STANDARD_MISSING_CODES]:
        note += f". If {codes[0]} means no value, empty those cells or add {column.format_missing_option(codes[0])}"
    return f"{note}."


def _describe_rows(participants: ParticipantTable, participant_ids: Collection[str]) -> Iterator[str]:
    if missing_ids := [key for key in participant_ids if not participants.get_rows(key)]:
        yield f"It has no row for {format_list(missing_ids, 'and')}."
    unmatched_count = len(participants.table.rows) - len(participant_ids) + len(missing_ids)
    if unmatched_count > 0:
        yield f"Skipped {format_count(unmatched_count, 'row')} without the ID of an analysed participant."
    yield from describe_skipped_rows(participants.table.skipped_counts)
