"""The rows that the report prints for the estimation task."""

from collections.abc import Iterator

from dbayes.analysis.plotting import table_layouts as layouts
from dbayes.analysis.plotting.section import TableContent
from dbayes.analysis.tables.results import Results, select_summary_rows
from dbayes.analysis.tasks.estimation.accuracy import mask_unidentified_p0


def select_curve_tables(results: Results) -> Iterator[TableContent]:
    yield layouts.DISTORTION, mask_unidentified_p0(select_summary_rows(results.distortion))
    yield layouts.ADDITIVITY, select_summary_rows(results.additivity)


def select_participant_curve_tables(results: Results) -> Iterator[TableContent]:
    yield layouts.DISTORTION, mask_unidentified_p0(results.distortion.query("model == 'llo'"))
    yield layouts.ADDITIVITY, results.additivity
