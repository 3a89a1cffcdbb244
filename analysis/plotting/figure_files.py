"""Render a figure as PNG, PDF and SVG. Worker processes import this module, so it imports nothing of the analysis."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from dbayes.analysis.parallel import JobRunner
from dbayes.analysis.plotting.fonts import add_fallback_fonts
from dbayes.analysis.plotting.style import add_panel_letters, use_report_style

# A name from a spreadsheet may contain these, which are illegal in XML.
_CONTROL_CHARACTERS = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]")
_MIN_FIGURES_PER_WORKER = 3


class FigureFiles(NamedTuple):
    png: bytes
    pdf: bytes
    svg: bytes

    def write_files(self, stem: Path) -> None:
        stem.parent.mkdir(parents=True, exist_ok=True)
        for file_format, content in self._asdict().items():
            stem.with_suffix(f".{file_format}").write_bytes(content)


def render_figures(plots: Sequence[Callable[[], Figure | None]], runner: JobRunner) -> list[FigureFiles | None]:
    """Call each plot function in this process, and render its figure in a worker. None stands for no figure."""
    jobs = (partial(render_figure_files, draw_labeled_figure(plot)) for plot in plots)
    return runner.run_jobs(jobs, "Figures", len(plots), _MIN_FIGURES_PER_WORKER)


def draw_labeled_figure(plot: Callable[[], Figure | None]) -> Figure | None:
    with use_report_style():
        if figure := plot():
            add_panel_letters(figure)
    return figure


def render_figure_files(figure: Figure | None) -> FigureFiles | None:
    if figure is None:
        return None
    with use_report_style():
        add_fallback_fonts(figure)
        FigureCanvasAgg(figure)  # on one canvas, the layout and the PNG measure each text only once
        if layout_engine := figure.get_layout_engine():
            layout_engine.execute(figure)
            figure.set_layout_engine(None)  # all formats keep this layout
        # Without dates, the same results give the same files.
        return FigureFiles(
            png=_render_format(figure, "png", pil_kwargs={"compress_level": 2}),
            pdf=_render_format(figure, "pdf", metadata={"CreationDate": None}),
            svg=_CONTROL_CHARACTERS.sub(b" ", _render_format(figure, "svg", metadata={"Date": None})),
        )


def _render_format(figure: Figure, file_format: str, **options: Any) -> bytes:
    buffer = BytesIO()
    figure.savefig(buffer, format=file_format, **options)
    return buffer.getvalue()
