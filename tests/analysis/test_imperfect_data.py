"""The analysis of incomplete and irregular data, and its notes on what was skipped."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from dbayes.analysis import UserError, analyze
from dbayes.analysis.report.sections import list_figures
from dbayes.analysis.report.summary import group_findings
from dbayes.analysis.tables.results import TABLES, select_summary_rows
from dbayes.analysis.tasks.registry import DEFAULT_PIPELINE
from dbayes.conditions.storage.paths import SessionFiles
from dbayes.conditions.storage.session_writing import open_session
from helpers.lab import create_lab_session, run_headless_session
from helpers.studies import edit_trial_log, find_trial_log, make_simulated_study

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("error::RuntimeWarning")]


def join_notes(results, participant=None):
    return " | ".join(results.notes.note[(results.notes.participant == participant) | (participant is None)])


def analyze_with_report(study, output_directory, **options):
    results = analyze(study, output_directory, **options)
    text = (output_directory / "report.html").read_text(encoding="utf-8")
    tokens = (
        " ".join(line for line in text.splitlines() if "base64" not in line).replace(">", " ").replace("<", " ").split()
    )
    assert not {"nan", "NaN", "inf", "None", "&lt;NA&gt;"} & {token.strip("[](),;.") for token in tokens}
    return results, text


def truncate_session(study, participant, estimation_count, decision_count):
    edit_trial_log(study, "estimation", lambda table: table[:estimation_count], participant)
    edit_trial_log(study, "decision", lambda table: table[:decision_count], participant)
    with open_session(SessionFiles.from_study(study, participant)) as writer:
        writer.record_checksums()  # as if the session had stopped there


@pytest.mark.parametrize(
    ("estimation_count", "decision_count"), [(0, 0), (1, 1), (7, 6), (130, 0), (0, 45), (270, 130)]
)
def test_single_unfinished_session(study, tmp_path, estimation_count, decision_count):
    truncate_session(study, "sim001", estimation_count, decision_count)
    results, _ = analyze_with_report(study / "data" / "subject-sim001", tmp_path / "out")
    assert "group" not in set(results.distortion.level) and len(results.set_points) == decision_count
    assert f"Has {decision_count} of 200 decision trials" in join_notes(results)
    assert results.influence.empty == (decision_count < 130) and results.distortion.empty == (estimation_count < 7)
    assert "intercept" in results.distortion and "blend_mm" in results.set_points


def test_unfinished_sessions_in_group(study, tmp_path):
    truncate_session(study, "sim002", 130, 0)
    truncate_session(study, "sim003", 270, 30)
    results, report = analyze_with_report(study, tmp_path / "out")
    sizes = select_summary_rows(results.distortion).query("model == 'llo'").groupby("n_points").n.max()
    assert sizes.to_dict() == {5: 2, 30: 3} and set(results.model_comparison.n) == {1}
    assert "Not in the group's 5-dot whole interval means" in join_notes(results, "sim002")
    assert "Not in the group's results" in join_notes(results, "sim003") and "sim003" in set(
        results.performance.participant
    )
    assert "decision task covers 1 participant and 200 trials. It leaves out 2 more" in report


@pytest.mark.parametrize("participants", [1, 2])
def test_constant_responder_is_flagged_and_not_fitted(tmp_path, participants):
    results, report = analyze_with_report(
        make_simulated_study(tmp_path, "constant", participants=participants), tmp_path / "out"
    )
    assert results.distortion.empty and results.additivity.empty and results.max_point.empty and results.influence.empty
    assert "estimates do not vary" in join_notes(results, "sim001") and "set points do not vary" in report
    assert set(results.quality.query("flagged").task) == {"estimation", "decision"}
    assert "same answer as on the trial before" in report and report.index("quality flags") < report.index(
        'id="findings"'
    )


def test_pen_jitter_with_lapses_counts_as_constant(study):
    estimates = np.random.default_rng(0).normal(0.5, 0.003, 270)
    estimates[::60] = 0.9
    edit_trial_log(study, "estimation", lambda table: table.assign(estimate=estimates))
    results = analyze(study)
    assert set(select_summary_rows(results.additivity).n) == {2} and "do not vary" in join_notes(results, "sim001")


def test_only_random_responder_is_flagged(study):
    results = analyze(make_simulated_study(study, "random"))
    flagged = results.quality.query("flagged")
    assert set(zip(flagged.participant, flagged.task)) == {("sim004", "estimation"), ("sim004", "decision")}


def test_clipped_mean_estimates_are_noted(study):
    edit_trial_log(
        study, "estimation", lambda table: table.assign(estimate=(table.probability.astype(float) > 0.45).astype(int))
    )
    fit = analyze(study).distortion.query("participant == 'sim001' and model == 'llo'").iloc[0]
    assert np.isfinite(fit.gamma) and "9 mean(s) at 0 or 1 clipped" in fit.note


def test_p0_is_nan_when_gamma_is_1(tmp_path):
    results = analyze(make_simulated_study(tmp_path, "identity", estimate_noise=0))
    fit = results.distortion.query("model == 'llo'").iloc[0]
    assert np.isnan(fit.p0) and abs(fit.intercept) < 0.1 and "not identified" in fit.note


def test_as_published_finds_no_underweighting_in_ideal_observer(tmp_path):
    results = analyze(make_simulated_study(tmp_path, "normative", participants=4), as_published=True)
    assert "and clearly less in 0" in " ".join(group_findings(results)[""])


def test_kinds_and_designs_are_not_pooled(study):
    make_simulated_study(study, protocol="paper-as-run")
    with pytest.raises(
        UserError, match=r"--group 2: simulated sessions of protocol 'paper-as-run' \(sim004\); differs in"
    ):
        analyze(study)
    assert list(analyze(study, group=2).participants.participant) == ["sim004"]
    run_headless_session(create_lab_session(study))
    results = analyze(study)
    assert list(results.participants.participant) == ["007"] and "sim001, sim002, sim003" in join_notes(results)
    assert len(analyze(study, pool=True).participants) == 4


@pytest.mark.parametrize(
    "override",
    [
        "decision: {n_points: [3, 12], penalties: [0, -200], boundary_mm: 150}",
        "extends: example-sample-sizes",
        "extends: example-german",
        "population: {sigma_min_mm: 12, sigma_max_mm: 12}\ndecision: {n_points: 2, penalties: -50}\n"
        "estimation: {configurations: SL, probabilities: [0.3, 0.6], repetitions: 2}",
    ],
)
def test_report_and_fits_follow_protocol(tmp_path, write_file, override):
    path = write_file(override if "extends" in override else f"extends: paper\n{override}")
    study = make_simulated_study(tmp_path, protocol=path, participants=3, boundary_mm=140, noise_mm=4)
    results, report = analyze_with_report(study, tmp_path / "out")
    protocol, methods = (
        results.study.protocol,
        report[report.index('<h2 id="methods">') : report.index('<h2 id="terms">')],
    )
    if "decision" in protocol.tasks:
        assert results.max_point.boundary_mm.tolist() == pytest.approx([140] * len(results.max_point), abs=2)
        assert set(zip(results.influence.n_points, results.influence.penalty)) == set(protocol.decision.conditions)
        assert f"appeared {protocol.decision.boundary_mm:g} mm above" in methods and "500" not in methods
    else:
        assert results.max_point.empty and "No feedback" in methods and set(results.distortion.n_points) == {12}


def test_rerun_is_deterministic_and_removes_stale_report(study, tmp_path, run_cli):
    def read_tables():
        return {path.name: path.read_bytes() for path in tmp_path.glob("a/tables/*.csv")}

    run_cli("analyze", study, "--out", "a")
    # These two need groups or sessions, and more participants.
    expected_names = {spec.name for spec in list_figures(DEFAULT_PIPELINE)} - {"figC_contrasts", "between_tasks"}
    for suffix in ("pdf", "png"):
        assert {path.stem for path in tmp_path.glob(f"a/figures/*.{suffix}")} == expected_names
    first_tables = read_tables()
    run_cli("analyze", study, "--out", "a", "--no-report")
    assert read_tables() == first_tables and len(first_tables) == len(TABLES)
    assert not list(tmp_path.glob("a/figures/*")) and not (tmp_path / "a" / "report.html").exists()


def test_participant_results_are_independent_of_other_participants(study, simulated_results):
    single_results, group_results = analyze(find_trial_log(study, "decision", "sim002")), simulated_results
    for name in ("distortion", "max_point", "influence"):
        rows = group_results.tables[name].query("participant == 'sim002'").reset_index(drop=True)
        pd.testing.assert_frame_equal(rows, single_results.tables[name], check_dtype=False)


def test_analysis_never_imports_psychopy(study, tmp_path):
    code = "import sys; from dbayes.analysis import analyze; analyze(*sys.argv[1:]); print(*sys.modules)"
    modules = subprocess.run(
        [sys.executable, "-c", code, study, tmp_path / "out"], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "pandas" in modules and not {"psychopy", "pyglet", "matplotlib.pyplot"} & set(modules)
