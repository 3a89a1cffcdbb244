"""Write a study's trials and fits for other programs, with only the columns that are used or requested."""

import csv
import io
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import repeat
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic_core import to_json

from dbayes.analysis.data.study import Study
from dbayes.analysis.data.variables import GROUP
from dbayes.analysis.io.columns import SOURCE_TRIAL, SUBJECT_PREFIX
from dbayes.analysis.io.import_options import EXCLUDED, SUBJECT
from dbayes.analysis.io.output_directory import stage_output_directory
from dbayes.analysis.io.results_files import select_csv_encoding, write_tables
from dbayes.analysis.io.trial_tables import ID_COLUMNS, STARTED, concatenate_trials, read_trial_records
from dbayes.analysis.parallel import ProgressCallback
from dbayes.analysis.tables.results import Results
from dbayes.analysis.tables.rows import Record
from dbayes.conditions.design.protocol_files import format_protocol_yaml
from dbayes.conditions.errors import UserError, format_suggestion
from dbayes.conditions.io.csv import sanitize_field
from dbayes.conditions.storage.current_study import PARTICIPANTS_FILE_NAME, PROTOCOL_FILE_NAME
from dbayes.conditions.storage.participant_metadata import ID_COLUMN, ParticipantTable
from dbayes.conditions.storage.records import TRIAL_ROW_TYPES
from dbayes.conditions.tasks.base import TaskName


def write_export(
    study: Study, measures: pd.DataFrame, directory: Path, kept_names: Collection[str], track: ProgressCallback
) -> tuple[list[str], list[str]]:
    """Replace the export in `directory`. Return the names of its tables, and of the stored columns that it omits.

    `measures` is from `make_measure_table`. `kept_names` are unused columns to include nevertheless.
    """
    variables, optional_names = _make_variable_table(study, kept_names)
    with stage_output_directory(directory, "export") as staging_directory:
        tables, optional_trial_names = _export_trials(study, staging_directory / "dots.csv", kept_names, track)
        optional_names += optional_trial_names
        for name in set(kept_names).difference(optional_names, variables, *tables.values()):
            hint = format_suggestion(name, optional_names) if optional_names else "Remove that option."
            raise UserError(f"--keep {name}: neither the trials nor {PARTICIPANTS_FILE_NAME} have that column. {hint}")
        identity = pd.DataFrame(
            {SUBJECT: SUBJECT_PREFIX + variables.index, ID_COLUMN: variables.index}, variables.index
        )
        conflicting_names = {name: f"covariate_{name}" for name in variables if name in (SUBJECT, *measures)}
        tables["wide"] = pd.concat([identity, variables.rename(columns=conflicting_names), measures], axis="columns")
        if set(variables) - ({GROUP} if study.design.groups else set()):
            tables[Path(PARTICIPANTS_FILE_NAME).stem] = pd.concat([identity[ID_COLUMN], variables], axis="columns")
        write_tables(tables, staging_directory, float_format=None)
        (staging_directory / PROTOCOL_FILE_NAME).write_text(format_protocol_yaml(study.design), encoding="utf-8")
    return [*tables, "dots"], [name for name in dict.fromkeys(optional_names) if name not in kept_names]


def _make_variable_table(study: Study, kept_names: Collection[str]) -> tuple[pd.DataFrame, list[str]]:
    """Return the used and kept columns of participants.csv by participant ID, and the names of all unused ones."""
    columns: dict[str, Any] = study.variables.factors | study.variables.covariates
    participant_ids, unused_names = list(study.participants), []
    if participants := ParticipantTable.from_study(study.directory, kept_names):
        unused_names = [
            name for name in participants.table.named_columns if name not in (participants.id_column, *columns)
        ]
        for name in (name for name in unused_names if name in kept_names):
            columns[name] = {key: row.record[name] for key in participant_ids if (row := participants.get_row(key))}
    return pd.DataFrame(columns, index=participant_ids), unused_names


def _export_trials(
    study: Study, dots_path: Path, kept_names: Collection[str], track: ProgressCallback
) -> tuple[dict[str, pd.DataFrame], list[str]]:
    """Write the dots to `dots_path`. Return each task's table, and the names of the columns that need a request.

    Sessions are processed one at a time, because all dots as Python objects would take gigabytes.
    """
    frames: defaultdict[TaskName, list[pd.DataFrame]] = defaultdict(list)
    optional_names: dict[str, None] = {}
    factors = [factor for factor in ID_COLUMNS[2:] if any(getattr(data.cell, factor) for data in study.cells)]
    key_names = [*ID_COLUMNS[:2], *factors]
    encoding = select_csv_encoding("".join(str(data.cell) for data in study.cells))
    with dots_path.open("w", encoding=encoding, newline="") as dots_file:
        dots_file.write(",".join([*key_names, "trial", "task", "dot", "rank", "x_mm", "y_mm"]) + "\n")
        for task, records in read_trial_records(study, track, with_start_times=STARTED in kept_names):
            dots_file.writelines(_format_dot_lines(task, records, key_names))
            row_type, frame = TRIAL_ROW_TYPES[task], pd.DataFrame(records)
            for name in row_type.get_list_columns():
                frame[name] = [dots and to_json(dots).decode() for dots in frame[name]]
            names = frame.columns.difference([*ID_COLUMNS, *row_type.model_fields, EXCLUDED, SOURCE_TRIAL], sort=False)
            optional_names |= dict.fromkeys(name for name in names if frame[name].notna().any())
            frames[task].append(frame.drop(columns=names.difference(list(kept_names))))
    return {task: concatenate_trials(task, task_frames) for task, task_frames in frames.items()}, list(optional_names)


def _format_dot_lines(task: TaskName, records: list[Record], key_names: list[str]) -> Iterator[str]:
    """Yield the CSV lines of one session's dots, one string per trial. Rank 1 is the lowest dot of a sample."""
    key_fields = io.StringIO()
    csv.writer(key_fields, lineterminator="").writerow(sanitize_field(records[0][name] or "") for name in key_names)
    for record in records:
        prefix, heights_mm = f"{key_fields.getvalue()},{record['trial']},{task}", record["sample_y_mm"]
        ranks = {
            index: rank for rank, index in enumerate(sorted(range(len(heights_mm)), key=heights_mm.__getitem__), 1)
        }
        yield "".join(
            f"{prefix},{index + 1},{ranks[index]},{x_mm},{y_mm}\n"
            for index, (x_mm, y_mm) in enumerate(zip(record["sample_x_mm"] or repeat(""), heights_mm))
        )


def make_measure_table(results: Results) -> pd.DataFrame:
    """Make a table indexed by participant ID, whose column names are valid identifiers in R and JASP."""
    records: dict[str, Record] = {participant_id: {} for participant_id in results.full_study.participants}
    for cell_results in results.cell_results:
        for participant_id, *tokens, value in _list_participant_values(cell_results):
            name = "_".join(str(token) for token in (*tokens, cell_results.study.cell.session) if token)
            records[participant_id][name.replace("-", "minus").replace(".", "p")] = value
    return pd.DataFrame(list(records.values()), index=list(records))


def _list_participant_values(results: Results) -> Iterator[tuple[str, ...]]:
    """Yield tuples of the participant ID, the tokens of the column name, and the value."""
    for row in results.estimation_parameters.query("level == 'participant'").itertuples():
        yield row.participant, row.model, row.parameter, f"n{row.n_points}", row.value
    for row in results.distortion.query("level == 'participant' and model == 'llo'").itertuples():
        for name in ("gamma", "intercept"):
            yield row.participant, "llo", name, row.configuration, f"n{row.n_points}", getattr(row, name)
    for row in results.additivity.query("level == 'participant'").itertuples():
        yield row.participant, "additivity_b", f"n{row.n_points}", row.b
    for row in results.decision_parameters.query("level == 'participant'").itertuples():
        yield (
            row.participant,
            row.model,
            row.parameter,
            "" if pd.isna(row.penalty) else f"penalty{row.penalty:g}",
            row.value,
        )
    for row in results.performance.itertuples():
        for name in ("set_point_mm", "efficiency", "median_rt_s"):
            yield row.participant, name, f"n{row.n_points}", f"penalty{row.penalty:g}", getattr(row, name)
