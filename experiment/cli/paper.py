"""`dbayes import-paper` and `dbayes reproduce`."""

import math
import tempfile
from pathlib import Path

from dbayes.analysis.paper import importing
from dbayes.calibration.profiles import load_rig
from dbayes.experiment.cli.terminal import print_table, track_progress


def import_paper_data(source_directory: Path, study_directory: Path) -> None:
    participant_count = importing.import_paper(source_directory, study_directory, load_rig("paper"))
    print(f"Imported {participant_count} participants into {study_directory}.\n{importing.SOURCE}")


def reproduce_paper(source_directory: Path, output_directory: Path | None) -> None:
    from dbayes.analysis.api import analyze
    from dbayes.analysis.io.output_directory import stage_output_directory
    from dbayes.analysis.io.results_files import REPORT_FILE_NAME, write_tables
    from dbayes.analysis.paper.reproduce import compare_with_paper

    with tempfile.TemporaryDirectory() as temporary_directory:
        study_directory = Path(temporary_directory) / "Ota and Maloney 2024"
        importing.import_paper(source_directory, study_directory, load_rig("paper"))
        table = compare_with_paper(
            analyze(study_directory, track=track_progress),
            analyze(study_directory, output_directory, as_published=True, track=track_progress),
        )
    rows = []
    for row in table.itertuples():
        published = "" if math.isnan(row.paper) else f"{row.paper:g}"
        verdict = f"differs {row.reason}" if row.verdict == "differs" else row.verdict
        rows.append((row.quantity, row.where, published, f"{row.ours:.5g}", verdict))
    print_table(("Quantity", "Where", "Paper", "Ours", "Verdict"), rows)
    counts = table.verdict.value_counts()
    print(f"\n{counts.get('agrees', 0)} of the paper's numbers agree and {counts.get('differs', 0)} differ.")
    if output_directory:
        with stage_output_directory(output_directory, "reproduce") as staging_directory:
            write_tables({"reproduction": table}, staging_directory / "tables")
        print(
            f"Table: {output_directory / 'tables' / 'reproduction.csv'}\nReport, as published: "
            f"{output_directory / REPORT_FILE_NAME}"
        )
