"""The bundled example protocols, from simulation to the expected finding."""

import pytest

from dbayes.analysis import analyze
from helpers.studies import get_methods_text, make_simulated_study

pytestmark = pytest.mark.slow


def get_verdicts(results):
    return results.findings.set_index("question").verdict


def get_contrast(results, term, parameter="w", model="blend"):
    return next(results.contrasts.query("term == @term and parameter == @parameter and model == @model").itertuples())


def get_best_model(results):
    return results.held_out.query("level == 'group' and is_best").model.item()


def test_two_groups_contrast_is_detected(tmp_path):
    parameters = {"control:w": 0.7, "paid:w": 0.4, "w_sd": 0.1}
    make_simulated_study(tmp_path, protocol="example-two-groups", participants=16, **parameters)
    results = analyze(tmp_path, tmp_path / "out")
    contrast = get_contrast(results, "paid - control")
    assert contrast.low < -0.3 < contrast.high < 0 and get_verdicts(results)["contrast: paid - control"] == "yes"
    assert results.contrasts.query("term == 'paid - control' and parameter == 'boundary_mm' and p_holm < 0.05").empty
    assert results.participants.group.value_counts().to_dict() == {"control": 8, "paid": 8}
    methods = get_methods_text(results)
    assert "Only in group paid: The bonus was $3" in methods and "Holm" in methods
    report = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert "figures/figC_contrasts.pdf" in report and "figures/2-paid/fig9_models.pdf" in report
    assert set(analyze(tmp_path, group="paid").participants.group) == {"paid"}


@pytest.mark.parametrize(("stability", "verdict"), [(1, "yes"), (0, "no")])
def test_retest_stability_verdict(tmp_path, stability, verdict):
    results = analyze(
        make_simulated_study(tmp_path, "blend", protocol="example-test-retest", participants=20, stability=stability)
    )
    assert get_verdicts(results)["stable"] == verdict and get_verdicts(results)["contrast: retest - test"] == "unclear"
    assert (get_contrast(results, "ICC of test and retest", "boundary_mm", "max_point").estimate > 0.9) == bool(
        stability
    )


@pytest.mark.parametrize("true_model", ["normative_offset", "assumes_gaussian"])
def test_heavy_tails_session_identifies_assumed_family(tmp_path, true_model):
    results = analyze(
        make_simulated_study(tmp_path, true_model, protocol="example-heavy-tails", participants=6, noise_mm=2)
    )
    light, heavy = results.parts
    assert get_best_model(heavy) in (true_model, "loss_averse" if true_model == "normative_offset" else true_model)
    assert [get_verdicts(cell_results)["favours_highest_dot"] for cell_results in (light, heavy)] == ["no", "no"]
    first_sessions = [
        session.manifest.session
        for cell_results in results.parts
        for session in cell_results.study.participants.values()
        if session.files.session_number == 1
    ]
    assert sorted(first_sessions) == ["heavy"] * 3 + ["light"] * 3
    assert "Only in session heavy: Following" in get_methods_text(results) and "Student t" in get_methods_text(results)


@pytest.mark.parametrize(("true_model", "verdict"), [("max_point", "yes"), ("mean_sd", "no")])
def test_twins_verdicts(tmp_path, true_model, verdict):
    results = analyze(make_simulated_study(tmp_path, true_model, protocol="example-twins", participants=10, noise_mm=6))
    assert get_verdicts(results)[["twins_differ", "favours_highest_dot", "consistent"]].tolist() == [
        verdict,
        verdict,
        "yes",
    ]
    assert results.consistency.noise_mm.mean() == pytest.approx(6, abs=0.4)


@pytest.mark.parametrize(
    ("true_model", "favoured"), [("max_point", ["nearest"]), ("farthest_point", ["highest"]), ("mean_range", [])]
)
def test_boundary_below_distinguishes_nearest_from_highest_dot(tmp_path, true_model, favoured):
    results = analyze(make_simulated_study(tmp_path, true_model, protocol="example-boundary-below", participants=10))
    assert [dot for dot in ("nearest", "highest") if get_verdicts(results)[f"favours_{dot}_dot"] == "yes"] == favoured
    assert get_best_model(results) == true_model and "180 mm below it" in get_methods_text(results)


@pytest.mark.parametrize(("true_model", "is_favoured"), [("max_point", True), ("mean_range", False)])
def test_custom_trials_detect_highest_dot_weight(tmp_path, true_model, is_favoured):
    results = analyze(make_simulated_study(tmp_path, true_model, protocol="example-hand-made", participants=10))
    assert (get_verdicts(results)["favours_highest_dot"] == "yes") == is_favoured
    assert set(results.set_points.highest_point_mm) == {12, 24, 38}


def test_session_contrast_detects_gamma_change(tmp_path, write_file):
    protocol = write_file(
        "extends: paper\ntasks: estimation\nestimation: {configurations: S}\n"
        "sessions: {with: {}, without: {estimation: {feedback: false}}}"
    )
    results = analyze(
        make_simulated_study(tmp_path / "s", protocol=protocol, participants=8, **{"without:gamma": 0.6, "gamma": 0.9})
    )
    assert get_contrast(results, "without - with", "gamma", "llo_ideal").high < -0.15
