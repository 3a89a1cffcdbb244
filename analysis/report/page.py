"""Render the figures, tables and text as one HTML file."""

import base64
import re
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

import yaml
from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template
from markupsafe import Markup, escape
from PIL import Image

from dbayes.analysis.data.study import IMPORT_NOTE_HEADING
from dbayes.analysis.labels import format_cell_title, get_label
from dbayes.analysis.parallel import JobRunner
from dbayes.analysis.plotting.figure_files import FigureFiles, render_figures
from dbayes.analysis.plotting.figure_spec import FigureSpec
from dbayes.analysis.report.methods_text import list_fitted_models, make_methods_paragraphs
from dbayes.analysis.report.sections import COMPARISONS_SECTION, format_participant_tables, list_figures
from dbayes.analysis.report.summary import format_notes, format_quality_flags, format_scope, group_findings
from dbayes.analysis.tables.results import Results
from dbayes.analysis.tasks.base import Pipeline
from dbayes.conditions.storage.software import get_software_versions

# At this display scale, a figure's text is about as large as the page's.
_DISPLAY_SCALE = 0.45


class _EmbeddedImage(NamedTuple):
    figure: FigureSpec
    file_name: str
    png_base64: str
    width_px: int


def write_report(results: Results, pipeline: Pipeline, path: Path, runner: JobRunner) -> None:
    """Write the report to `path`, and its figures to the directory `figures` beside it."""
    placements = [(COMPARISONS_SECTION, results, "")]
    for number, cell_results in enumerate(results.cell_results, 1):
        prefix = _make_directory_prefix(number, cell_results) if results.parts else ""
        placements += [(section, cell_results, prefix) for section in pipeline.sections]
    plots = [partial(spec.plot, source) for section, source, _ in placements for spec in section.figures]
    rendered = iter(render_figures(plots, runner))

    sections = []
    for section, source, prefix in placements:
        images = []
        for spec, files in zip(section.figures, rendered):
            if files:
                files.write_files(path.parent / "figures" / f"{prefix}{spec.name}")
                images.append(_embed_image(spec, prefix, files.png))
        tables = [layout.format_table(rows) for layout, rows in section.select_tables(source) if len(rows)]
        sentences = list(section.format_sentences(source))
        if images or tables or sentences:
            cell_title = format_cell_title(source.study.cell) if prefix else ""
            heading = {"id": prefix.replace("/", "-") + section.id, "title": section.title, "cell_title": cell_title}
            sections.append(heading | {"images": images, "tables": tables, "sentences": sentences})
    path.write_text(
        _load_template().render(_make_template_context(results, pipeline), sections=sections), encoding="utf-8"
    )


def _load_template() -> Template:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters["italicize_symbols"] = _italicize_symbols
    return environment.get_template("report.html")


def _make_template_context(results: Results, pipeline: Pipeline) -> dict[str, object]:
    """Make the template variables, except the sections."""
    study = results.full_study
    first_id, *other_ids = study.participants
    sessions = [
        (cell_results.study.participants[participant_id].manifest, tables)
        for cell_results in results.cell_results
        for participant_id, tables in format_participant_tables(cell_results, pipeline).items()
    ]
    return {
        "title": study.directory.resolve().name if other_ids else f"Participant {first_id}",
        "scope": format_scope(results),
        "manifests": [manifest for manifest, _ in sessions],
        "quality_flags": format_quality_flags(results),
        "findings": group_findings(results),
        "notes": format_notes(results),
        "import_notes": [note.note for note in study.notes if note.analysis == IMPORT_NOTE_HEADING],
        "sessions": sessions,
        "is_boundary_below": any(data.protocol.decision.boundary_side == "below" for data in study.cells),
        "options": results.options,
        "findings_caveat": pipeline.findings_caveat,
        "models": [
            (get_label(model.name), model.task, model.description, model.name) for model in list_fitted_models(results)
        ],
        "protocol": yaml.safe_dump(study.design.model_dump(mode="json"), sort_keys=False, allow_unicode=True),
        "versions": get_software_versions(),
        "methods": make_methods_paragraphs(results, pipeline),
    }


def _italicize_symbols(sentence: str) -> Markup:
    """Escape `sentence`, and italicize the statistical symbols, as in "t(16) = 2.10" and "p < .001"."""
    return Markup(re.sub(r"(?<![\w&#;])([tFpdrMN])(?=\([\d.]| (?:=|&lt;|&gt;) )", r"<i>\1</i>", str(escape(sentence))))


def list_figure_files(pipeline: Pipeline) -> list[str]:
    """List the figure files that a report without groups or sessions can have, relative to its directory."""
    return [f"figures/{spec.name}.{suffix}" for spec in list_figures(pipeline) for suffix in FigureFiles._fields]


def _make_directory_prefix(number: int, cell_results: Results) -> str:
    """Make a design cell's figure directory name. It starts with `number`, as a name may have no safe character."""
    return re.sub(r"[^A-Za-z0-9_]+", "-", " ".join(filter(None, (str(number), *cell_results.study.cell))))[:40] + "/"


def _embed_image(figure: FigureSpec, prefix: str, png: bytes) -> _EmbeddedImage:
    width_px = round(_DISPLAY_SCALE * Image.open(BytesIO(png)).width)
    return _EmbeddedImage(figure, prefix + figure.name, base64.b64encode(png).decode(), width_px)
