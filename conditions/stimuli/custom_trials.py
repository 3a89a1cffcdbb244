"""Decision trials with user-specified dots (`decision.hand_made`), and the reader for their CSV file."""

from collections import Counter
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, PlainSerializer, ValidationError, model_validator

from dbayes.conditions.errors import UserError
from dbayes.conditions.formatting import format_count
from dbayes.conditions.io.schema import Column, NumberListColumn, NumericColumn, parse_columns
from dbayes.conditions.io.table import TableRow, read_table
from dbayes.conditions.strict_model import StrictModel

_OPTIONAL_COLUMNS = ("penalty", "sigma_mm")
# These suffice to identify a header of numbered columns.
_NUMBERED_COLUMNS = ("y1", "y2", "y_1", "y1_mm", "y_1_mm")


def _split_coordinates(value: Any) -> Any:
    return value.split() if isinstance(value, str) else value


# Serialized as one space-separated string, which keeps a protocol file short.
Coordinates = Annotated[
    tuple[float, ...], BeforeValidator(_split_coordinates), PlainSerializer(lambda values: " ".join(map(str, values)))
]


class CustomTrial(StrictModel):
    """A user-specified trial. If `penalty` is None, it is presented at every penalty of the protocol."""

    sample_y_mm: Annotated[Coordinates, Field(min_length=2)]
    sample_x_mm: Coordinates = ()
    penalty: Annotated[float, Field(le=0)] | None = None
    sigma_mm: Annotated[float, Field(gt=0)] | None = None

    @model_validator(mode="after")
    def _validate_coordinate_counts(self) -> Self:
        if self.sample_x_mm and len(self.sample_x_mm) != len(self.sample_y_mm):
            raise ValueError(
                f"sample_x_mm has {len(self.sample_x_mm)} values, but sample_y_mm has {len(self.sample_y_mm)}"
            )
        return self


def read_custom_trials(path: Path, max_trial_count: int) -> list[tuple[str, dict[str, Any]]]:
    """Read the location and field values of every trial. Additional columns, such as `note`, are ignored."""
    table = read_table(path, {*CustomTrial.model_fields, *_NUMBERED_COLUMNS}, max_trial_count)
    schema: dict[str, Column[Any]] = {
        name: NumericColumn(name) for name in _OPTIONAL_COLUMNS if name in table.column_names
    }
    for axis in "yx":
        if column := NumberListColumn.from_table(table, f"sample_{axis}_mm", axis):
            schema[f"sample_{axis}_mm"] = column
    absent_names = [name for name in CustomTrial.model_fields if name not in schema]
    for name in table.named_columns:
        if name not in schema and (matches := get_close_matches(name, absent_names, n=1, cutoff=0.7)):
            raise UserError(f"{path}: unknown column '{name}'. Did you mean '{matches[0]}'? If not, rename it.")
    if not table.rows or "sample_y_mm" not in schema:
        raise UserError(
            f"{path}: no dots found. Specify one trial per row, in a column sample_y_mm or in columns y1, y2, …"
        )
    columns, trials = parse_columns(table, table.rows, schema), []
    for row, *values in zip(table.rows, *columns.values()):
        record = {name: value for name, value in zip(columns, values) if value is not None}
        if empty_names := schema.keys() - record.keys() - {"sample_x_mm"}:
            raise UserError(f"{row.location}: {schema[min(empty_names)].name} has no value. Enter one.")
        trials.append(_validate_trial(record, row))
    _validate_sample_sizes(trials, table.rows)
    return [(row.location, trial.model_dump()) for row, trial in zip(table.rows, trials)]


def _validate_trial(record: dict[str, Any], row: TableRow) -> CustomTrial:
    try:
        return CustomTrial.model_validate(record)
    except ValidationError as error:
        details = error.errors()[0]
        column = details["loc"][0] if details["loc"] else "dots"
        cause = details["msg"].removeprefix("Value error, ").replace("Value should", "it should")
        raise UserError(f"{row.location}: {column}: {cause}. Correct that row.") from None


def _validate_sample_sizes(trials: list[CustomTrial], rows: list[TableRow]) -> None:
    """Reject unequally frequent sample sizes at the first row of the rarest, which probably has an empty field."""
    sizes = [len(trial.sample_y_mm) for trial in trials]
    counts = Counter(sizes).most_common()
    (usual_size, usual_count), (rare_size, rare_count) = counts[0], counts[-1]
    if rare_count < usual_count:
        raise UserError(
            f"{rows[sizes.index(rare_size)].location}: this trial has {rare_size} dots. The file has "
            f"{format_count(rare_count, 'trial')} of that size, but {usual_count} of {usual_size} dots. Fill in any "
            "empty cell, or specify the same number of trials for every sample size."
        )
