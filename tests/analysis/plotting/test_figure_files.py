"""A figure's PNG, PDF and SVG files have the same content."""

from functools import partial

import numpy as np
import pypdfium2
import pytest
from matplotlib.font_manager import get_font_names
from PIL import Image, ImageFilter

from dbayes.analysis import analyze
from dbayes.analysis.parallel import JobRunner
from dbayes.analysis.plotting.figure_files import render_figures
from dbayes.analysis.plotting.style import make_panels
from dbayes.analysis.report.sections import list_figures
from dbayes.analysis.tasks.registry import DEFAULT_PIPELINE


def extract_pdf_text(pdf):
    """Return the text without whitespace, because a PDF stores only the position of each glyph."""
    return "".join(pypdfium2.PdfDocument(pdf.read_bytes())[0].get_textpage().get_text_range().split())


def blur_image(image):
    """Blur `image`, because renderers differ in their antialiasing."""
    return np.asarray(image.convert("RGB").filter(ImageFilter.GaussianBlur(8)), dtype=float)


def save_figures(plots_by_name, directory):
    for name, files in zip(plots_by_name, render_figures(list(plots_by_name.values()), JobRunner(n_jobs=1))):
        if files:
            files.write_files(directory / name)


@pytest.fixture(scope="module")
def worker_figure_directory(_simulated_study_template, tmp_path_factory):
    """The figures of the unmodified `study`, rendered in worker processes."""
    output_directory = tmp_path_factory.mktemp("results")
    analyze(_simulated_study_template, output_directory, n_jobs=2)
    return output_directory / "figures"


@pytest.mark.slow
def test_pdf_rendered_by_pdfium_matches_png(worker_figure_directory):
    png_paths = list(worker_figure_directory.glob("*.png"))
    assert len(png_paths) > 20
    for png_path in png_paths:
        pdf = png_path.with_suffix(".pdf").read_bytes()
        (page,) = pypdfium2.PdfDocument(pdf)
        assert round(page.get_width() / 72 * 25.4) in (89, 183)
        # Journals require embedded fonts, and reject Type 3 fonts.
        assert b"/FontFile2" in pdf and b"/Type3" not in pdf and b"CreationDate" not in pdf
        with Image.open(png_path) as image:
            difference = np.abs(blur_image(page.render(scale=300 / 72).to_pil().resize(image.size)) - blur_image(image))
        assert difference.mean() < 1.5 and difference.max() < 50, png_path.name


@pytest.mark.slow
def test_figure_files_do_not_depend_on_n_jobs(worker_figure_directory, simulated_results, tmp_path):
    save_figures(
        {spec.name: partial(spec.plot, simulated_results) for spec in list_figures(DEFAULT_PIPELINE)}, tmp_path
    )
    actual, expected = (
        {path.name: path.read_bytes() for path in directory.iterdir()}
        for directory in (worker_figure_directory, tmp_path)
    )
    assert len(expected) > 60 and set(actual) == set(expected)
    assert [name for name in expected if actual[name] != expected[name]] == []


@pytest.mark.filterwarnings("ignore:Glyph 11")
def test_user_text_is_literal_in_pdf(tmp_path):
    def plot_labels():
        figure, (axes,) = make_panels(1, 1)
        axes.set(xlabel='<b> & "$x$" #read(1)', ylabel="γ Étude Группа", title="two\vlines")
        return figure

    save_figures({"mine": plot_labels}, tmp_path)
    for label in ('<b> & "$x$" #read(1)', "γ Étude Группа", "two lines"):
        assert label.replace(" ", "") in extract_pdf_text(tmp_path / "mine.pdf")


@pytest.mark.filterwarnings("error:Glyph")
def test_japanese_text_uses_fallback_font(tmp_path):
    if "IPAGothic" not in get_font_names():
        pytest.skip("needs the font IPAGothic")

    def plot_labels():
        figure, (axes,) = make_panels(1, 1)
        axes.set_xticks([0, 1], ["患者 γ", "control"])
        return figure

    save_figures({"mine": plot_labels}, tmp_path)
    assert (
        "患者γ" in extract_pdf_text(tmp_path / "mine.pdf") and b"LastResort" not in (tmp_path / "mine.pdf").read_bytes()
    )
