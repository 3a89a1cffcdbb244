"""Parse the rows of external tables into trials. Every row becomes a trial, or is counted with a reason."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from dbayes.analysis.io.columns import (
    SUBJECT_PREFIX,
    Schema,
    declare_columns,
    is_export,
    list_expected_names,
    name_extra_columns,
)
from dbayes.analysis.io.import_options import EXCLUDED, SUBJECT, ImportOptions
from dbayes.analysis.tasks.base import TaskAnalysis
from dbayes.analysis.tasks.registry import DEFAULT_PIPELINE
from dbayes.conditions.design.protocol import DesignCell, Protocol
from dbayes.conditions.errors import UserError, format_suggestion
from dbayes.conditions.io.schema import FALSE_VALUES, normalize_value, parse_columns
from dbayes.conditions.io.table import Table, TableRow, read_table
from dbayes.conditions.storage.records import TRIAL_ROW_TYPES, TrialRow

_DOTS = "sample_y_mm"
_NOT_EXCLUDED_VALUES = FALSE_VALUES | {"", "none"}


class ExternalTrial(NamedTuple):
    """`number` is the trial number in the file. `extra_fields` holds the columns that dbayes does not use."""

    participant: str
    cell: DesignCell
    number: float
    row: TrialRow
    extra_fields: dict[str, str]
    exclusion_reason: str
    location: str


@dataclass(frozen=True)
class ExternalTable:
    """The trials of one file. `values` has one per row of `rows` for each key of `schema`, in the file's units."""

    table: Table
    task: TaskAnalysis
    schema: Schema
    rows: list[TableRow]
    values: dict[str, list[Any]]
    is_export: bool

    @property
    def stimulus_names(self) -> tuple[str, ...]:
        return _get_stimulus_names(self.task)

    @property
    def extra_names(self) -> dict[str, str]:
        """The stored name of each unused column, by its name in the file."""
        used_names = {name for column in self.schema.values() for name in column.source_names}
        if self.is_export:
            used_names |= {"participant"}
        return name_extra_columns(self.table, used_names)

    def make_trials(self, protocols: dict[DesignCell, Protocol], options: ImportOptions) -> list[ExternalTrial]:
        factors = {name: source.factor for name, source in options.sources.items() if source.factor != 1}
        file_id, extra_names = options.parse_id_from_name(self.table.path), self.extra_names
        row_counts: Counter[tuple[str, DesignCell]] = Counter()
        # In an export, which leaves the field empty for an included trial, even "none" is a reason.
        has_only_reasons = self.is_export and None in self.values.get(EXCLUDED, ())
        trials = []
        for row, *values in zip(self.rows, *self.values.values()):
            record = {
                name: _convert_unit(value, factors[name]) if name in factors else value
                for name, value in zip(self.values, values)
                if value is not None
            }
            participant = file_id or record["participant"]
            if self.is_export:
                participant = participant.removeprefix(SUBJECT_PREFIX)
            cell = DesignCell(*(record.get(factor) for factor in DesignCell._fields))
            row_counts[participant, cell] += 1
            number, reason = record.get("trial", row_counts[participant, cell]), record.pop(EXCLUDED, "")
            reason = "" if normalize_value(reason) in _NOT_EXCLUDED_VALUES and not has_only_reasons else reason
            trial_row = self._make_trial_row(record | {"trial": 1, "participant": ""}, protocols[cell], row)
            extra_fields = {stored_name: row.record[name] for name, stored_name in extra_names.items()}
            trials.append(ExternalTrial(participant, cell, number, trial_row, extra_fields, reason, row.location))
        return trials

    def _make_trial_row(self, record: dict[str, Any], protocol: Protocol, row: TableRow) -> TrialRow:
        row_type = TRIAL_ROW_TYPES[self.task.name]
        if record[_DOTS][-5:] == [0] * 5:
            raise UserError(f"{row.location}: the sample seems to be padded with zeros. Leave those cells empty.")
        record.setdefault("n_points", len(record[_DOTS]))
        if record.get("missed") or row_type.response_column not in record:
            response_names = [name for name, is_response in row_type.get_standard_columns().items() if is_response]
            record = {name: value for name, value in record.items() if name not in response_names} | {"missed": 1}
        self.task.complete_imported_record(record, protocol, row.location)
        try:
            return row_type.model_validate(record)
        except ValidationError as error:
            details = error.errors()[0]
            name = str(details["loc"][0])
            if name not in self.schema:
                raise UserError(f"{row.location}: {name} is {details['input']!r}: {details['msg']}.") from None
            column = self.schema[name]
            raise column.make_error(
                row,
                f"which is invalid as {name}: {details['msg']}. For another unit, give a factor, as in --column "
                f'"{name}={column.name}*0.01"; if it means no value, add '
                f"{column.format_missing_option(row.record[column.name])}; if the column means something else, add "
                f"--column {name}=",
            ) from None


def read_external_tables(
    paths: list[Path], design: Protocol, options: ImportOptions
) -> tuple[list[ExternalTable], Counter[str], list[Path]]:
    """Return the files that have trials, the number of skipped rows by reason, and the paths of the other files."""
    tables = [read_table(path, list_expected_names(options)) for path in paths]
    schemas = [
        {
            task.name: declare_columns(table, TRIAL_ROW_TYPES[task.name], design, options)
            for task in DEFAULT_PIPELINE.tasks
        }
        for table in tables
    ]
    _validate_option_names(tables, [schema for by_task in schemas for schema in by_task.values()], options)
    external_tables, skipped_counts, empty_paths = [], Counter[str](), []
    for table, schemas_by_task in zip(tables, schemas):
        rows = table.rows
        skipped_counts += table.skipped_counts
        for row_filter in options.filters:
            rows = _select_rows(
                rows, list(map(row_filter.matches_row, rows)), f"by --where {row_filter.option}", skipped_counts
            )
        # The file of someone who stopped during the instructions can lack every column of the task.
        has_trial_columns = any(
            name in schemas_by_task[task.name] for task in DEFAULT_PIPELINE.tasks for name in _get_stimulus_names(task)
        )
        if len(tables) > 1 and not (rows and has_trial_columns):
            skipped_counts["with neither dots nor a condition"] += len(rows)
            empty_paths.append(table.path)
            continue
        task = _find_task(table, schemas_by_task)
        external_table = _parse_table(table, rows, task, schemas_by_task[task.name], design, options, skipped_counts)
        if external_table.rows:
            external_tables.append(external_table)
        else:
            empty_paths.append(table.path)
    return external_tables, skipped_counts, empty_paths


def _validate_option_names(tables: list[Table], schemas: list[Schema], options: ImportOptions) -> None:
    """Reject an option that names a column which no file has."""
    column_names = dict.fromkeys(name for table in tables for name in table.named_columns)
    unknown_names = {
        f"--column {name}={source.name}": source.name
        for name, source in options.sources.items()
        if source.name and source.name not in column_names and not any(name in schema for schema in schemas)
    } | {f"--where {item.option}": item.name for item in options.filters if item.name not in column_names}
    for option, name in unknown_names.items():
        subject = f"{tables[0].path} has no such column" if len(tables) == 1 else "no file has that column"
        raise UserError(f"{option}: {subject}. {format_suggestion(name, column_names)}")
    options.missing_codes.validate_names(
        {name for schema in schemas for key, column in schema.items() for name in (key, column.name)}
    )


def _get_stimulus_names(task: TaskAnalysis) -> tuple[str, ...]:
    """Return the names of the columns that define what a trial showed."""
    _participant, _trial, *condition_names, _response = task.import_columns
    return (_DOTS, *condition_names)


def _find_task(table: Table, schemas_by_task: dict[Any, Schema]) -> TaskAnalysis:
    tasks = [task for task in DEFAULT_PIPELINE.tasks if task.import_columns[-1] in schemas_by_task[task.name]]
    if len(tasks) != 1:
        raise UserError(
            f"{table.path} needs one response column: set_point_mm for decisions, or estimate. Its columns are "
            f"'{', '.join(table.named_columns[:30])}'. Name yours, as in --column set_point_mm=response"
            f"{', and disable the other, as in --column estimate=' if tasks else '.'}"
        )
    return tasks[0]


def _parse_table(
    table: Table,
    rows: list[TableRow],
    task: TaskAnalysis,
    schema: Schema,
    design: Protocol,
    options: ImportOptions,
    skipped_counts: Counter[str],
) -> ExternalTable:
    """Parse those of `rows` that are trials, and add the others to `skipped_counts`."""
    stimulus_names = _get_stimulus_names(task)
    factor_names = [name for name, level in design.design_cells[0]._asdict().items() if level]
    required_names = [*stimulus_names, *factor_names, *([] if options.id_pattern else ["participant"])]
    if "trial" not in options.sources or options.sources["trial"].name:
        required_names.append("trial")
    for name in required_names:
        if name not in schema:
            raise UserError(f"{table.path} has no column {name}. {_format_missing_column_hint(name, table)}")
    has_stimulus = [not all(schema[name].is_missing(row) for name in stimulus_names) for row in rows]
    rows = _select_rows(rows, has_stimulus, "with neither dots nor a condition", skipped_counts)
    if practice_column := schema.get("practice"):
        is_main = [not practice_column.parse_row(row, uses_decimal_commas=False) for row in rows]
        rows = _select_rows(rows, is_main, "of practice", skipped_counts)
    for name in required_names:
        for row in filter(schema[name].is_missing, rows):
            remedy = f'leave such rows out with --where "{schema[name].source_names[0]}!="'
            raise UserError(
                f"{row.location}: {schema[name].name} has no value. Fill it in or, if this is no trial, {remedy}."
            )
    return ExternalTable(table, task, schema, rows, parse_columns(table, rows, schema), is_export(table))


def _format_missing_column_hint(name: str, table: Table) -> str:
    alternatives = {
        _DOTS: " It can be a list, or the start of numbered columns: dots for dots_1, dots_2, ….",
        "participant": ' If the ID is in the file\'s name, add an option such as --id-from-name "sub-{id}".',
        "trial": " If the rows are in the order in which they were run, add --column trial=",
    }
    example = SUBJECT if name == "participant" and SUBJECT in table.column_names else "NAME"
    return f"Name yours, as in --column {name}={example}.{alternatives.get(name, '')}"


def _select_rows(rows: list[TableRow], mask: list[bool], reason: str, skipped_counts: Counter[str]) -> list[TableRow]:
    skipped_counts[reason] += mask.count(False)
    return [row for row, is_selected in zip(rows, mask) if is_selected]


def _convert_unit(value: Any, factor: float) -> Any:
    if isinstance(value, list):
        return [round(item * factor, 9) for item in value]
    return value if isinstance(value, str) else round(value * factor, 9)
