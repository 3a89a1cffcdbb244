"""The text and layout of a protocol's screens."""

import pytest

from dbayes.conditions.design.protocol_files import list_bundled_protocols, load_protocol
from dbayes.experiment.engine.scene import Text
from dbayes.experiment.setup.example_screens import make_example_screens
from dbayes.experiment.setup.screen_fit import check_fit
from helpers.designs import RIG
from helpers.studies import make_simulated_study
from helpers.window_driver import read_log_rows


@pytest.mark.parametrize("name", list_bundled_protocols())
def test_bundled_protocol_fits_paper_rig(name):
    design = load_protocol(name)
    assert [
        str(check)
        for cell in design.design_cells
        for check in check_fit(design.resolve_cell(cell), RIG)
        if not check.passed
    ] == []


def get_screen_text(screens):
    return " ".join(
        drawable.shape.text
        for scene in screens.values()
        for drawable in scene.fixed
        if isinstance(drawable.shape, Text)
    )


def test_screen_text_uses_protocol_values():
    text = get_screen_text(make_example_screens(load_protocol("example-sample-sizes"), RIG))
    assert "3, 12 or 100 white dots" in text and "0 or −200 points" in text and "Penalty: −200" in text
    assert "500" not in text and "{" not in text


def test_german_example_has_no_english_text():
    text = get_screen_text(make_example_screens(load_protocol("example-german"), RIG)).lower().split()
    assert not {"the", "press", "of", "is", "you"} & set(text)


def test_disabled_feedback_hides_outcomes(tmp_path, write_file):
    path = write_file("extends: pilot\nestimation: {feedback: false}\ndecision: {feedback: false}")
    assert "Total" not in get_screen_text(make_example_screens(load_protocol(path), RIG))
    make_simulated_study(tmp_path, protocol=path)
    assert "feedback" not in {row["phase"] for row in read_log_rows(tmp_path, "pen")}
    assert {row["feedback_y_mm"] for row in read_log_rows(tmp_path, "estimation")} == {""}


@pytest.mark.parametrize(
    ("overrides", "expected_message"),
    [
        (
            "decision: {boundary_mm: 220}",
            "60 mm below the start + 220 mm to the boundary + 2 SDs × 20 mm above it = 320",
        ),
        ("tasks: estimation\npopulation: {sigma_max_mm: 40}", "4 SDs × 40 mm = 160 mm"),
        ("display: {bar_length_mm: 600}", "600"),
        (f"text: {{welcome: {'word ' * 500}}}", "on the screen 'welcome-1'"),
        ("text: {closing: ありがとう}", "display.font"),
        ("pen: {gain: 1}", "no measured tablet"),
    ],
)
def test_fit_failure_message_includes_calculation(write_file, overrides, expected_message):
    checks = check_fit(load_protocol(write_file(f"extends: paper\n{overrides}")), RIG)
    assert not checks[0].passed and expected_message in str(checks[0])


@pytest.mark.parametrize(("width_mm", "height_mm"), [(476, 268), (442, 249)])
def test_small_screen_hint_contains_yaml_that_fits(write_file, width_mm, height_mm):
    rig = RIG.model_copy(update={"width_mm": width_mm, "height_mm": height_mm})
    (failed_check,) = check_fit(load_protocol(write_file("extends: paper\ntasks: decision")), rig)
    line = failed_check.hint.partition("protocol: ")[2]
    protocol = load_protocol(write_file(f"extends: paper\ntasks: decision\n{line}"))
    assert check_fit(protocol, rig)[0].passed and (protocol.decision.boundary_mm == 180) == (height_mm == 268)
