"""The declaration of a report section."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import pandas as pd

from dbayes.analysis.plotting.figure_spec import FigureSpec
from dbayes.analysis.plotting.text_tables import TableLayout
from dbayes.analysis.tables.results import Results

# A table's layout, and the rows to print in it.
TableContent = tuple[TableLayout, pd.DataFrame]


@dataclass(frozen=True)
class Section:
    """A figure or table that the data do not allow is omitted, and so is a section without any content.

    `select_tables` selects the section's own tables. The rows from `select_participant_tables` are split by
    participant, and printed in each participant's appendix.
    """

    id: str
    title: str
    figures: Sequence[FigureSpec] = ()
    select_tables: Callable[[Results], Iterable[TableContent]] = lambda results: ()
    select_participant_tables: Callable[[Results], Iterable[TableContent]] = lambda results: ()
    format_sentences: Callable[[Results], Iterable[str]] = lambda results: ()
