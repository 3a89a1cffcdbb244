"""Lapses and findings.csv, through complete studies."""

import html

import pandas as pd
import pytest

from dbayes.analysis import analyze
from dbayes.analysis.labels import get_label
from dbayes.analysis.tasks.decision.figures.highest_dot import plot_highest_dot
from helpers.studies import edit_trial_log, insert_lapses, make_simulated_study

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("error::RuntimeWarning")]


def test_lapse_is_reported_and_does_not_shift_fit(study, simulated_results, tmp_path):
    before = simulated_results
    edit_trial_log(study, "decision", lambda table: insert_lapses(table, [41], set_point_mm=4))
    after = analyze(study, tmp_path / "out")
    assert after.outliers.query("task == 'decision'")[["participant", "trial"]].values.tolist() == [["sim001", 42]]
    assert after.max_point.boundary_mm.tolist() == pytest.approx(before.max_point.boundary_mm.tolist(), abs=0.3)
    assert after.findings.verdict.tolist() == before.findings.verdict.tolist()
    assert "means: trial 42." in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    lapse_markers = [
        line for axes in plot_highest_dot.plot(after).axes for line in axes.lines if line.get_marker() == "x"
    ]
    assert [list(line.get_ydata()) for line in lapse_markers] == [[4]]


def test_constant_responders_give_untestable_findings(tmp_path, run_cli):
    run_cli("simulate", "--observer", "constant", "--participants", 2, "--data", "constant")
    assert "estimation N = 0, decision N = 0" in run_cli("analyze", "constant")
    findings = pd.read_csv(tmp_path / "constant" / "results" / "tables" / "findings.csv")
    assert {"distorted", "counts_dots", "best_estimation_model", "best_decision_model"} <= set(findings.question)
    assert set(findings.verdict) == {"unclear"} and findings.sentence.str.contains("cannot be").all()


def test_terminal_and_report_match_findings_csv(study, simulated_results, run_cli):
    output = run_cli("analyze", study)
    findings = pd.read_csv(study / "results" / "tables" / "findings.csv")
    report = (study / "results" / "report.html").read_text(encoding="utf-8").replace("<i>", "")
    report = html.unescape(report.replace("</i>", ""))
    assert {"distorted", "super_additive", "counts_dots", "favours_highest_dot"} <= set(findings.question)
    assert set(findings.verdict) <= {"yes", "no", "unclear"}
    assert all(sentence in output and sentence in report for sentence in findings.sentence)
    assert get_label("heavy_tailed") not in report[report.index('id="models"') : report.index('id="methods"')]
    assert "heavy_tailed" in set(simulated_results.held_out.model)


def test_untestable_conditions_are_reported(tmp_path, write_file):
    design = "extends: paper\ntasks: decision\ndecision: {n_points: [2, 5, 12, 40], penalties: [0, -50, -200, -500], "
    study = make_simulated_study(tmp_path, protocol=write_file(design + "trials_per_condition: 20}"), participants=3)
    default, published = analyze(study), analyze(study, as_published=True)
    assert "Samples of 2 dots cannot be tested" in " ".join(default.findings.sentence)
    assert "40 dots at penalty −200" in " ".join(default.notes.note)
    assert "Not tested: 40 dots at penalty 0; 40 dots at penalty −50" in " ".join(published.findings.sentence)
