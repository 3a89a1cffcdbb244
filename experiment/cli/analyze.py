"""`dbayes analyze`."""

import re
from collections.abc import Iterable
from pathlib import Path

from dbayes.analysis.data.loading import load_study
from dbayes.analysis.data.study import Study
from dbayes.analysis.fitting.models import load_models
from dbayes.analysis.io.results_files import REPORT_FILE_NAME, write_results
from dbayes.analysis.paper.pipeline import AS_PUBLISHED_PIPELINE
from dbayes.analysis.parallel import JobRunner
from dbayes.analysis.pipeline import analyze_study
from dbayes.analysis.tasks.registry import DEFAULT_PIPELINE
from dbayes.conditions.storage.paths import is_study_directory, list_participant_ids
from dbayes.experiment.cli.analysis_summary import print_summary
from dbayes.experiment.cli.arguments import parse_column_list
from dbayes.experiment.cli.terminal import track_progress


def run_analysis(
    path: Path,
    output_directory: Path | None = None,
    as_published: bool = False,
    with_report: bool = True,
    models_file: Path | None = None,
    group: str | None = None,
    pool: bool = False,
    covariates: str | None = None,
    n_jobs: int | None = None,
    quiet: bool = False,
    missing: Iterable[str] = (),
) -> Path:
    """Analyse `path`, and return the report's path. `quiet` keeps the findings off a screen that a participant sees."""
    user_models, study = load_models(models_file), load_study(path, group, pool, parse_column_list(covariates), missing)
    pipeline = AS_PUBLISHED_PIPELINE if as_published else DEFAULT_PIPELINE
    output_directory = output_directory or _get_results_directory(path, study, group, as_published)
    report_path = output_directory / REPORT_FILE_NAME
    had_report = report_path.exists()
    with JobRunner(n_jobs, track_progress) as runner:
        results = analyze_study(study, pipeline, user_models, runner)
        try:
            if not quiet:
                print_summary(results)
        finally:  # even if stdout is closed, as with "| head"
            write_results(results, pipeline, output_directory, with_report, runner)
    if had_report and not with_report:
        print("The earlier report and figures are removed, since they may not match the new tables.")
    print(f"Report: {report_path}" if with_report else f"Tables: {output_directory / 'tables'}")
    return report_path


def _get_results_directory(path: Path, study: Study, group: str | None, as_published: bool) -> Path:
    """Give each kind of analysis its own directory, so that none replaces another."""
    directory = study.directory / "results"
    if not is_study_directory(path) and list_participant_ids(study.directory):
        first_session, *_ = study.participants.values()
        directory /= first_session.files.directory.name
    if group:
        # Percent-encoding gives different names different directories.
        directory /= re.sub(r"[^\w+-]", lambda match: f"%{ord(match[0]):02X}", f"group-{group}")
    if as_published:
        directory /= "as-published"
    return directory
