"""`dbayes import` and `dbayes export`."""

import shutil
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from dbayes.analysis.data.loading import load_study
from dbayes.analysis.io.exporting import make_measure_table, write_export
from dbayes.analysis.io.import_options import ImportOptions
from dbayes.analysis.io.importing import import_tables
from dbayes.analysis.parallel import JobRunner
from dbayes.analysis.pipeline import analyze_study
from dbayes.analysis.tasks.registry import DEFAULT_PIPELINE
from dbayes.conditions.design.protocol_files import load_protocol
from dbayes.conditions.errors import UserError
from dbayes.conditions.formatting import format_count
from dbayes.conditions.storage.current_study import PARTICIPANTS_FILE_NAME, PROTOCOL_FILE_NAME
from dbayes.conditions.storage.records import TRIAL_ROW_TYPES
from dbayes.experiment.cli.arguments import parse_column_list
from dbayes.experiment.cli.terminal import print_list, track_progress


def import_trials(
    paths: list[Path], protocol_source: str | None, study_directory: Path, options: ImportOptions | None = None
) -> None:
    export_directory = paths[0] if _list_exported_tables(paths[0]) else None
    if export_directory:
        protocol_source = protocol_source or str(export_directory / PROTOCOL_FILE_NAME)
    if protocol_source is None:
        raise UserError("The fits need the population and the boundary. Give --protocol: paper, or a file of your own.")
    files = [file for path in paths for file in _list_exported_tables(path) or _list_tables(path)]
    summary = import_tables(files, load_protocol(protocol_source), study_directory, options, track_progress)
    if (
        export_directory
        and (export_directory / PARTICIPANTS_FILE_NAME).exists()
        and not (study_directory / PARTICIPANTS_FILE_NAME).exists()
    ):
        shutil.copy(export_directory / PARTICIPANTS_FILE_NAME, study_directory)
    print(
        f"Imported {format_count(summary.trial_count, 'trial')} of "
        f"{format_count(summary.participant_count, 'participant')} into {study_directory}."
    )
    for remark in summary.remarks:
        print(remark)
    print_list("Check that the columns were read as you intended", summary.column_descriptions)


def _list_exported_tables(path: Path) -> list[Path]:
    """List the trial tables in `path`, if it is a directory that `dbayes export` wrote."""
    paths = [path / f"{task}.csv" for task in TRIAL_ROW_TYPES]
    return (
        [table_path for table_path in paths if table_path.exists()]
        if (path / "wide.csv").exists() or (path / PROTOCOL_FILE_NAME).exists()
        else []
    )


def _list_tables(path: Path) -> list[Path]:
    """List the tables in the directory `path`, without hidden and lock files. A file is listed itself."""
    if not path.is_dir():
        return [path]
    paths = [
        file for file in sorted(path.iterdir()) if file.suffix.lower() in (".csv", ".tsv") and file.name[0] not in ".~"
    ]
    if not paths:
        raise UserError(f"{path} contains no CSV file. Give the directory that does, or the files themselves.")
    return paths


def export_study(
    path: Path,
    output_directory: Path | None,
    group: str | None,
    pool: bool,
    covariates: str | None = None,
    missing: Iterable[str] = (),
    keep: str | None = None,
) -> None:
    study = load_study(path, group, pool, parse_column_list(covariates), missing)
    if not any(
        any(session.completed_trial_counts.values()) for data in study.cells for session in data.participants.values()
    ):
        raise UserError(f"{path} has no trials yet.")
    output_directory = output_directory or study.directory / "export"
    # An export has only participants' own values, so no hypothesis is tested.
    tasks = [replace(task, hypotheses=()) for task in DEFAULT_PIPELINE.tasks]
    with JobRunner(track=track_progress) as runner:
        measures = make_measure_table(
            analyze_study(study, replace(DEFAULT_PIPELINE, tasks=tasks, study_steps=()), [], runner)
        )
    table_names, omitted_names = write_export(
        study, measures, output_directory, parse_column_list(keep) or [], track_progress
    )
    print(f"Wrote {', '.join(f'{name}.csv' for name in table_names)} in {output_directory}.")
    if omitted_names:
        print(
            f"Not exported, as they may be private: {', '.join(omitted_names)}. To include some, name them with --keep."
        )
    if omission_notes := [note.note for note in study.notes if note.analysis in ("import", "pooling", "left out")]:
        print(*omission_notes, sep="\n")
