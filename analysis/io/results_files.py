"""Write the tables and the report of an analysis, and find the outputs that contain a participant."""

import io
import re
from pathlib import Path

import pandas as pd

from dbayes.analysis.io.output_directory import get_output_list_name, list_previous_outputs, stage_output_directory
from dbayes.analysis.parallel import JobRunner
from dbayes.analysis.report.page import list_figure_files, write_report
from dbayes.analysis.tables.results import TABLES, Results
from dbayes.analysis.tasks.base import Pipeline
from dbayes.analysis.tasks.registry import DEFAULT_PIPELINE
from dbayes.conditions.io.csv import decode_csv, find_header, parse_rows, sanitize_field

REPORT_FILE_NAME = "report.html"


def write_results(
    results: Results, pipeline: Pipeline, output_directory: Path, with_report: bool, runner: JobRunner
) -> None:
    """Replace the analysis in `output_directory`. A previous report is removed even if `with_report` is false."""
    with stage_output_directory(
        output_directory, "analyze", list_optional_names=_list_report_files
    ) as staging_directory:
        write_tables(results.tables, staging_directory / "tables")
        if with_report:
            write_report(results, pipeline, staging_directory / REPORT_FILE_NAME, runner)


def find_outputs_with_participant(participant_id: str, root_directory: Path) -> dict[Path, list[Path]]:
    """Map each results or export directory that contains `participant_id` to the files that dbayes wrote there."""
    table_names = [f"tables/{table.name}.csv" for table in TABLES]
    list_paths = {path.parent / get_output_list_name("analyze") for path in root_directory.rglob("tables")}
    list_paths |= {
        path for command in ("analyze", "export") for path in root_directory.rglob(get_output_list_name(command))
    }
    paths_by_directory: dict[Path, list[Path]] = {}
    for list_path in sorted(list_paths):
        output_directory = list_path.parent
        paths = [
            output_directory / name
            for name in (
                list_path.name,
                *list_previous_outputs(output_directory, list_path.name, table_names, _list_report_files),
            )
        ]
        if any(_has_participant(path, participant_id) for path in paths if path.suffix == ".csv" and path.exists()):
            paths_by_directory.setdefault(output_directory, []).extend(path for path in paths if path.exists())
    return paths_by_directory


def _has_participant(path: Path, participant_id: str) -> bool:
    """Return whether the CSV file `path` has `participant_id` in its ID column, or in a note's list of IDs."""
    text = decode_csv(path.read_bytes(), path)
    rows = (fields for _, fields in parse_rows(io.StringIO(text), find_header(text, {"participant"}).delimiter, path))
    column_names, id_pattern = next(rows, []), re.compile(rf"(\(|, |subject-){participant_id}[,)_]")
    records = (dict(zip(column_names, fields)) for fields in rows)
    return any(row.get("participant") == participant_id or id_pattern.search(row.get("note", "")) for row in records)


def _list_report_files() -> list[str]:
    return [REPORT_FILE_NAME, *list_figure_files(DEFAULT_PIPELINE)]


def write_tables(tables: dict[str, pd.DataFrame], directory: Path, float_format: str | None = "%.8g") -> None:
    directory.mkdir(parents=True, exist_ok=True)
    for name, table in tables.items():
        text = _escape_formulas(table).to_csv(index=False, float_format=float_format, lineterminator="\n")
        (directory / f"{name}.csv").write_bytes(text.encode(select_csv_encoding(text)))


def select_csv_encoding(text: str) -> str:
    """Add a byte-order mark if `text` needs one: without it, Excel would show γ as Î³."""
    return "ascii" if text.isascii() else "utf-8-sig"


def _escape_formulas(table: pd.DataFrame) -> pd.DataFrame:
    """Escape user-supplied text, such as names and reasons, that a spreadsheet would evaluate as a formula."""
    escaped_columns = {
        name: column.map(lambda value: sanitize_field(str(value)), na_action="ignore")
        for name, column in table.select_dtypes(["object", "str"]).items()
        if any(str(value).startswith(tuple("=+-@'")) for value in column.unique())
    }
    return table.assign(**escaped_columns).rename(columns=sanitize_field)
