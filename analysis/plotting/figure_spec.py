"""The declaration of a report figure."""

from collections.abc import Callable
from dataclasses import dataclass

from matplotlib.figure import Figure

from dbayes.analysis.tables.results import Results

PlotFunction = Callable[[Results], Figure | None]


@dataclass(frozen=True)
class FigureSpec:
    """`name` is the stem of the figure's files. `plot` returns None if the data allow no figure."""

    name: str
    title: str
    caption: str
    plot: PlotFunction


def define_figure(name: str, title: str, caption: str) -> Callable[[PlotFunction], FigureSpec]:
    """Turn the decorated plot function into a FigureSpec, to be listed in a `Section`."""
    return lambda plot: FigureSpec(name, title, caption, plot)
