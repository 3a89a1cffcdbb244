"""The content of the report, and the layout of its figures."""

import html
import re

import numpy as np
import pandas as pd
import pytest
from matplotlib import rc_context
from matplotlib.colors import to_hex
from PIL import Image

from dbayes.analysis import UserError, analyze, figure
from dbayes.analysis.hypotheses.formatting import format_test_summary
from dbayes.analysis.plotting.style import RC
from dbayes.analysis.stats.effect_estimate import EffectEstimate
from dbayes.analysis.tasks.between_tasks import DECISION_PARAMETERS, ESTIMATION_PARAMETERS
from dbayes.analysis.tasks.registry import DEFAULT_PIPELINE
from helpers.studies import make_simulated_study

SIXTEEN_CONDITION_PROTOCOL = """
extends: paper
estimation: {n_points: [3, 8, 20, 60], repetitions: 2}
decision: {n_points: [3, 8, 20, 60], penalties: [0, -100, -500, -2000], trials_per_condition: 25}
"""


def test_formatted_t_test_matches_pingouin():
    import pingouin

    values = np.random.default_rng(0).normal(-0.5, 1, 12)
    (test,) = pingouin.ttest(values, 0).to_dict("records")
    p, d = (next(value for name, value in test.items() if name.startswith(prefix)) for prefix in ("p", "cohen"))
    expected = f"(N = 12; t(11) = −{-test['T']:.2f}, p = {f'{p:.3f}'[1:]}, d = −{d:.2f})"
    assert format_test_summary([50] * 12, EffectEstimate.from_participant_estimates(values[:, None])) == expected


def test_report_has_no_identifiers_and_journal_sized_figures(authors_study, tmp_path):
    analyze(authors_study, tmp_path)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    visible_text = re.sub(r"<(style|code|pre)>.*?</\1>|<[^>]*>|figures/[\w.]+", "", page, flags=re.DOTALL)
    assert re.findall(r"\w+_\w+|\de[+-]\d|\d points(?=[ ,]at| and|:)|\bTrue\b", html.unescape(visible_text)) == []
    assert page.index('id="findings"') < page.index('id="quality"') < page.index("<h3>Statistical analysis")
    assert "<i>t</i>(16) = " in page and "&lt;i&gt;" not in page
    for png in (tmp_path / "figures").glob("*.png"):
        with Image.open(png) as image:
            assert round(image.info["dpi"][0]) == 300 and round(image.width / 300 * 25.4) in (89, 183)
        assert png.with_suffix(".pdf").exists() and "<text" in png.with_suffix(".svg").read_text(encoding="utf-8")


def test_between_task_correlations_match_pingouin(authors_results):
    import pingouin

    results = authors_results
    rows = pd.concat([results.estimation_parameters, results.decision_parameters.query("penalty != 0")])
    means = rows.groupby(["model", "parameter", "participant"]).value.mean()
    values = {name: means[model, name] for name, model in (ESTIMATION_PARAMETERS | DECISION_PARAMETERS).items()}
    assert len(results.between_tasks) == 4
    for row in results.between_tasks.itertuples():
        expected = pingouin.corr(values[row.estimation], values[row.decision], method="spearman")
        assert row.r == pytest.approx(expected.r.item()) and row.low < row.r < row.high and row.n == 17


def test_model_influence_matches_known_weights(authors_results):
    # Max-Point uses only the highest dot, and influence.csv has the ideal observer's weights.
    predicted = authors_results.model_influence.set_index(["model", "n_points", "penalty", "rank"]).predicted
    assert predicted.sort_index()["max_point", 5, 0].idxmin() == 5
    shrunk = authors_results.influence.query("level == 'group'").normative_regressed
    assert predicted["normative"].tolist() == pytest.approx(shrunk.tolist())


@pytest.mark.slow
def test_labels_do_not_clip_or_overlap_with_sixteen_conditions(tmp_path, write_file):
    results = analyze(make_simulated_study(tmp_path, protocol=write_file(SIXTEEN_CONDITION_PROTOCOL), participants=8))
    for name in (spec.name for section in DEFAULT_PIPELINE.sections for spec in section.figures):
        with rc_context(RC):
            drawn_figure = figure(results, name)
            drawn_figure.draw_without_rendering()
        letters = [
            text.get_text() for axes in drawn_figure.axes for text in axes.texts if text.get_fontweight() == "bold"
        ]
        labels = [
            *drawn_figure.legends,
            *(label for axes in drawn_figure.axes for label in (axes.title, axes.xaxis.label, axes.yaxis.label)),
        ]
        boxes = [box for label in labels if (box := label.get_window_extent()).width and box.height]
        figure_box = drawn_figure.bbox.padded(1)
        assert len(set(letters)) == len(letters), name
        assert all(figure_box.contains(*box.min) and figure_box.contains(*box.max) for box in boxes), name
        assert [box.count_overlaps(boxes) for box in boxes] == [1] * len(boxes), name


@pytest.mark.slow
def test_figure_uses_user_rc_params_and_notebook_reprs(simulated_results):
    results = simulated_results
    with rc_context({"axes.prop_cycle": "cycler(color=['#112233', '#445566'])", "font.family": "serif"}):
        drawn_figure = figure(results, "figS6_set_points")
        axes = drawn_figure.axes[0]
        assert {to_hex(line.get_color()) for line in axes.lines} == {"#112233", "#445566"}
        assert axes.yaxis.label.get_family() == ["serif"] and drawn_figure._repr_png_().startswith(b"\x89PNG")
    assert html.escape(results.findings.sentence[0]) in results._repr_html_()
    with pytest.raises(UserError, match="fig9_models"):
        figure(results, "fig9")
