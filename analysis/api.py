"""What users import from `dbayes.analysis`. Everything else may move between releases."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from dbayes.analysis.array_api import fit_decision_model, fit_llo, ideal_estimates, ideal_set_points, influence
from dbayes.analysis.data.loading import load_study
from dbayes.analysis.data.samples import IntervalSamples, Samples
from dbayes.analysis.fitting.models import Model
from dbayes.analysis.io.dataframes import load_study_from_dataframes, read_trials
from dbayes.analysis.io.results_files import write_results
from dbayes.analysis.paper.pipeline import AS_PUBLISHED_PIPELINE
from dbayes.analysis.parallel import JobRunner, ProgressCallback, skip_progress
from dbayes.analysis.pipeline import analyze_study
from dbayes.analysis.report.sections import plot_named_figure
from dbayes.analysis.tables.results import Results
from dbayes.analysis.tasks.decision.models import decision_model
from dbayes.analysis.tasks.estimation.models import estimation_model
from dbayes.analysis.tasks.registry import DEFAULT_PIPELINE
from dbayes.conditions.design.protocol_files import load_protocol
from dbayes.conditions.errors import UserError

__all__ = [
    "IntervalSamples",
    "Results",
    "Samples",
    "UserError",
    "analyze",
    "decision_model",
    "estimation_model",
    "figure",
    "fit_decision_model",
    "fit_llo",
    "ideal_estimates",
    "ideal_set_points",
    "influence",
    "read_trials",
]


def analyze(
    path: str | Path | pd.DataFrame | list[pd.DataFrame],
    out: str | Path | None = None,
    *,
    protocol: str | Path | None = None,
    as_published: bool = False,
    report: bool = True,
    models: Iterable[Model] = (),
    group: int | str | None = None,
    pool: bool = False,
    covariates: Iterable[str] | None = None,
    track: ProgressCallback = skip_progress,
    n_jobs: int | None = None,
    missing: Iterable[str | float] = (),
) -> Results:
    """Analyse one session or a whole study.

    Parameters
    ----------
    path : str, Path or DataFrame
        A study directory, or one participant's directory. Or trials with the columns that `dbayes import` takes: one
        DataFrame, or a list with one for each task.
    out : str or Path, optional
        A directory to write the tables, figures and report into. Without it, nothing is written.
    protocol : str or Path
        Only with a DataFrame: a bundled name or a file that says what was run.
    as_published : bool
        Follow the conventions of Ota & Maloney (2024) where ours differ.
    report : bool
        With `out`, draw the figures and the report as well as writing the tables.
    models : list of models
        Your own models, made with `decision_model` or `estimation_model`, to fit beside the built-in ones.
    group : str or int, optional
        One group by its name. Or a number, if the study has several kinds or designs; the error lists them.
    pool : bool
        Analyse all sessions of one design together, even if they differ in kind, pay, wording or looks.
    covariates : list of str, optional
        The columns of participants.csv to compare people by, each optionally with its type, as in
        "diagnosis:categorical" or "age:numeric". By default, only `group`.
    track : function, optional
        Wraps long work in a progress bar, as `rich.progress.track` does.
    n_jobs : int, optional
        The number of worker processes: 1 for none, -1 for one per core. By default, up to 4 if there is enough work.
    missing : list, optional
        The codes that mean "no value" in those columns, such as 999, or "age=999" for one column.

    Returns
    -------
    Results
        Every result table, as a pandas DataFrame.

    Raises
    ------
    UserError
        If the input is bad. The message names the file, the location, the cause and the remedy.

    Examples
    --------
    >>> from dbayes.analysis import analyze
    >>> results = analyze("study")
    >>> results.max_point.groupby("penalty").boundary_mm.mean().index.tolist()
    [-500.0, 0.0]
    """
    if isinstance(path, str | Path):
        if protocol is not None:
            raise UserError(f"protocol must be None when path is a study directory; got protocol={protocol!r}.")
        study = load_study(Path(path), group, pool, covariates, map(str, missing))
    elif protocol is None:
        raise UserError('protocol is required when path is a DataFrame, for example protocol="paper".')
    elif covariates is not None:
        raise UserError(
            "covariates are read from a study's participants.csv, which a DataFrame does not have. Save the trials, "
            "make a study of them with 'dbayes import', and put that file in it."
        )
    else:
        study = load_study_from_dataframes(path if isinstance(path, list) else [path], load_protocol(protocol), group)
    pipeline = AS_PUBLISHED_PIPELINE if as_published else DEFAULT_PIPELINE
    with JobRunner(n_jobs, track) as runner:
        results = analyze_study(study, pipeline, models, runner)
        if out is not None:
            write_results(results, pipeline, Path(out), report, runner)
    return results


def figure(results: Results, name: str) -> Figure:
    """Draw one of the report's figures in your own matplotlib settings.

    Parameters
    ----------
    results : Results
        With groups or sessions, one of `results.parts`; only "figC_contrasts" is of the whole study.
    name : str
        The name of its file, such as "fig8_influence". The error lists them.

    Examples
    --------
    >>> from dbayes.analysis import analyze, figure
    >>> figure(analyze("study"), "figS7_performance").axes[0].get_ylabel()
    'Set point (mm)'
    """
    pipeline = AS_PUBLISHED_PIPELINE if results.options == AS_PUBLISHED_PIPELINE.options else DEFAULT_PIPELINE
    return plot_named_figure(results, pipeline, name)
