"""The sections of a report: those of the whole study, and a pipeline's for each design cell."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure

from dbayes.analysis.hypotheses.base import ContrastResult, HypothesisResult
from dbayes.analysis.plotting import table_layouts as layouts
from dbayes.analysis.plotting.figure_spec import FigureSpec
from dbayes.analysis.plotting.section import Section, TableContent
from dbayes.analysis.plotting.style import add_panel_letters
from dbayes.analysis.plotting.text_tables import TextTable
from dbayes.analysis.report.comparisons_figure import plot_compared_values
from dbayes.analysis.stats.apa import format_p, format_t_test
from dbayes.analysis.tables.results import Results
from dbayes.analysis.tasks.base import Pipeline
from dbayes.conditions.errors import UserError


def select_contrast_tables(results: Results) -> Iterator[TableContent]:
    rows = [
        {
            "term": contrast.label,
            "measure": contrast.measure.label,
            **dict(zip(("estimate", "low", "high"), contrast.test.interval)),
            "test": _format_contrast_test(contrast),
            "p": contrast.test.p,
            "n": contrast.test.n,
        }
        for result in results.get_outputs(HypothesisResult)
        for contrast in result.contrasts
        if not contrast.measure.is_descriptive
    ]
    yield layouts.CONTRASTS, pd.DataFrame(rows)


def _format_contrast_test(contrast: ContrastResult) -> str:
    """Format with the adjusted p. A reliability has an F test, and is its own effect size."""
    test = contrast.test
    return (
        format_t_test(test.value, test.df, contrast.p_adjusted)
        if test.df_error is None
        else format_p(contrast.p_adjusted)
    )


COMPARISONS_SECTION = Section("contrasts", "Comparisons", [plot_compared_values], select_contrast_tables)


def list_figures(pipeline: Pipeline) -> list[FigureSpec]:
    return [figure for section in (COMPARISONS_SECTION, *pipeline.sections) for figure in section.figures]


def plot_named_figure(results: Results, pipeline: Pipeline, name: str) -> Figure:
    specs = {spec.name: spec for spec in list_figures(pipeline)}
    if name not in specs:
        raise UserError(f"Unknown figure name '{name}'. Choose one of: {', '.join(specs)}.")
    if results.parts and specs[name] not in COMPARISONS_SECTION.figures:
        raise UserError(f"'{name}' is drawn for one group or session at a time. Give one of results.parts.")
    figure = specs[name].plot(results)
    if figure is None:
        raise UserError(f"These data do not allow the figure '{name}'. results.notes says what was skipped.")
    add_panel_letters(figure)
    return figure


def format_participant_tables(results: Results, pipeline: Pipeline) -> dict[str, list[TextTable]]:
    """Format the tables of each participant's appendix, by participant ID."""
    contents = [(layouts.QUALITY, results.quality), (layouts.OUTLIERS, results.outliers)]
    contents += [content for section in pipeline.sections for content in section.select_participant_tables(results)]
    tables = [layout.format_participant_tables(rows) for layout, rows in contents]
    return {key: [by_id[key] for by_id in tables if key in by_id] for key in results.study.participants}
