"""Real PsychoPy windows, driven by xdotool and verified from the framebuffer, without mocks."""

import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy import ndimage

from dbayes.conditions.design.protocol_files import load_protocol
from helpers.designs import FAST_PROTOCOL_YAML, RIG
from helpers.machine import ROOT
from helpers.window_driver import START_MM, WHITE, WindowDriver, assert_logged_responses_match_presses, read_log_rows

pytestmark = pytest.mark.window


@pytest.fixture
def start_session(virtual_display, write_file, tmp_path):
    """A function that starts `dbayes run` on a fast variant of `paper`, with further protocol overrides."""

    def start_run(overrides="", *options):
        write_file(FAST_PROTOCOL_YAML, "quick.yaml")
        protocol = write_file(f"extends: quick.yaml\n{overrides}")
        arguments = ("--participant", "007", "--rig", "paper", "--override", "vsync", "--seed", 5, *options)
        return WindowDriver(
            virtual_display,
            virtual_display.start_dbayes("run", "--protocol", protocol, "--data", tmp_path, *arguments),
            tmp_path,
        )

    return start_run


def read_finding_sentences(study):
    (path,) = study.glob("results/*/tables/findings.csv")
    sentences = pd.read_csv(path).sentence.tolist()
    assert sentences
    return sentences


def test_pilot_runs_both_tasks_and_writes_report(virtual_display, tmp_path, run_cli):
    """Run the bundled pilot as on a fresh installation, with no rig profile and no sound device."""
    # Allow worker processes, which test.sh disables, so that they are tested after a window has been open.
    env = {"ALSA_CONFIG_PATH": "/dev/null", "LOKY_MAX_CPU_COUNT": "2"}
    process = virtual_display.start_dbayes("pilot", "--data", tmp_path, env=env)
    driver, protocol = WindowDriver(virtual_display, process, tmp_path), load_protocol("pilot")
    assert driver.width < 1920
    assert (driver.take_screenshot()[:60, :400] == (0xFF, 0x80, 0xFF)).all(axis=2).any(), "no PILOT label"
    for _ in range(sum(task.trial_count + task.practice_trials for task in (protocol.estimation, protocol.decision))):
        driver.advance_to_state("estimation respond", "decision respond")
        driver.wait_for_debounce(protocol.pen.double_tap_s)
        driver.answer_trial()
    output = driver.finish_session()
    assert process.returncode == 0 and "silent" in output, output
    assert all(sentence in output for sentence in read_finding_sentences(tmp_path)), output
    assert_logged_responses_match_presses(driver)
    assert "A pilot" in next(tmp_path.glob("results/*/report.html")).read_text(encoding="utf-8")
    assert "all 31 trials" in run_cli("replay", tmp_path, "--verify")


def test_200_instant_clicks_give_200_responses(start_session):
    driver = start_session(
        "tasks: estimation\nestimation: {n_points: 30, configurations: S, probabilities: 0.5, repetitions: 200}"
    )
    for _ in range(200):
        driver.answer_trial()
    driver.finish_session()
    assert len(read_log_rows(driver.study, "estimation")) == 200
    assert_logged_responses_match_presses(driver)


def test_held_button_or_double_tap_gives_one_response(start_session):
    driver = start_session("pen: {double_tap_s: 1}\nestimation: {preview_s: 0, feedback: false}")

    def advance_to_response():
        driver.advance_to_state("estimation respond")
        driver.wait_for_debounce(1)

    advance_to_response()
    with driver.expect_saved_trial():
        driver.move_pointer(20, 0, "mousedown", 1)
    advance_to_response()
    driver.move_pointer(-50, 0, "mouseup", 1)
    with driver.expect_saved_trial():
        driver.move_pointer(60, 0, "click", "--repeat", 2, "--delay", 150, 1)
    advance_to_response()
    with driver.expect_saved_trial():
        driver.click_pointer(-80, 0, button=3)
    # If the release or the second tap had counted, it would be logged before the last response.
    assert [round(float(row["estimate"]), 2) for row in read_log_rows(driver.study, "estimation")] == [0.6, 0.8, 0.1]


def find_blobs(driver, coverage):
    """Return (x_mm, y_mm, area in mm²) of each connected component of `coverage`, shape (n_blobs, 3)."""
    labels, blob_count = ndimage.label(coverage > 0.02)
    index = range(1, blob_count + 1)
    pixel_mm2 = 514 / driver.width * 288 / driver.height
    centres = ndimage.center_of_mass(coverage, labels, index)
    return np.array(
        [
            (*driver.convert_to_mm(column, row), area_px * pixel_mm2)
            for (row, column), area_px in zip(centres, ndimage.sum(coverage, labels, index))
        ]
    )


def assert_dot_geometry(driver, image, row, centre):
    """Assert the position and diameter of every dot that does not overlap another."""
    blobs = find_blobs(driver, image.min(axis=2) / 255)
    dots = np.column_stack([json.loads(row["sample_x_mm"]), json.loads(row["sample_y_mm"])]) + centre
    gaps = np.linalg.norm(dots[:, None] - dots, axis=2) + 99 * np.eye(len(dots))
    isolated_dots = dots[gaps.min(axis=1) > 4.5]
    assert len(isolated_dots) >= 3
    for dot in isolated_dots:
        nearest = blobs[np.linalg.norm(blobs[:, :2] - dot, axis=1).argmin()]
        assert nearest[:2] == pytest.approx(dot, abs=0.05)
        assert 2 * np.sqrt(nearest[2] / np.pi) == pytest.approx(3, abs=0.05)


def measure_green_lines(driver, image):
    """Return (y_mm, thickness in mm) of each green line, measured in a pixel column without dots."""
    column = driver.convert_to_px(95, 0)[0]
    strip = image[:, column : column + 1].astype(float)
    lines = find_blobs(driver, (strip[..., 1] - strip[..., 0]).clip(0) / 255 * (strip[..., 2] == 0))
    return [(y, area * driver.width / 514) for _, y, area in lines]


def test_estimation_screen_geometry_in_mm(start_session):
    driver = start_session("estimation: {preview_s: 1, probabilities: 0.8}")
    driver.advance_to_state("preview")
    dots = driver.take_screenshot()
    driver.advance_to_state("estimation respond")
    lines = measure_green_lines(driver, driver.take_stable_screenshot())
    driver.answer_trial()
    row = read_log_rows(driver.study, "estimation")[0]
    assert dots.shape == (1080, 1920, 3)
    assert_dot_geometry(driver, dots, row, (0, 0))
    assert np.ravel(lines) == pytest.approx([float(row["upper_mm"]), 1, float(row["lower_mm"]), 1], abs=0.05)
    assert abs(float(row["timed_error_s"])) < 0.1


def assert_decision_screen_geometry(driver):
    driver.advance_to_state("decision respond")
    centre = driver.move_pointer(-20, 10)
    # Once the dots have left the start square and the image is stable, they are centred on the pointer.
    _, first_row_below_dots = driver.convert_to_px(0, START_MM + 10)
    driver.wait_until(
        lambda: not (driver.get_pixels()[first_row_below_dots:] & 0xFFFFFF == WHITE).any(), "the dots to move"
    )
    image = driver.take_stable_screenshot()
    driver.answer_trial((-20, 10))
    ((boundary_mm, width_mm),) = measure_green_lines(driver, image)
    (square,) = find_blobs(driver, image[..., 2] / 255 * (image[..., 2] > 2 * image[..., 1].astype(int)))
    assert (boundary_mm - square[1], width_mm) == pytest.approx((180, 1), abs=0.05)
    assert_dot_geometry(driver, image, read_log_rows(driver.study, "decision")[0], centre)


def test_decision_screen_geometry_in_mm(start_session):
    assert_decision_screen_geometry(start_session("tasks: decision"))


def test_resolution_mismatch_fails_and_override_preserves_geometry(start_virtual_display, write_file, tmp_path):
    virtual_display = start_virtual_display(1536, 864)
    command = (
        "run",
        "--participant",
        "a",
        "--rig",
        "paper",
        "--data",
        tmp_path,
        "--override",
        "vsync",
        "--task",
        "decision",
    )
    output = virtual_display.start_dbayes(*command).communicate()[0]
    assert "1536 × 864" in output and "100 % scaling" in output
    assert not (tmp_path / "data").exists()
    process = virtual_display.start_dbayes(
        *command, "--protocol", write_file(FAST_PROTOCOL_YAML), "--seed", 5, "--override", "resolution"
    )
    assert_decision_screen_geometry(WindowDriver(virtual_display, process, tmp_path))


@pytest.mark.parametrize(("y_mm", "expect_sound"), [(50, False), (125, True)])
def test_penalty_sound_plays_only_above_boundary(start_session, virtual_display, y_mm, expect_sound):
    driver = start_session(
        "tasks: decision\npopulation: {sigma_min_mm: 1, sigma_max_mm: 2}\nsound: {frequencies_hz: 500}"
    )

    driver.answer_trial((0, y_mm))
    driver.advance_to_state("decision respond")
    # dbayes joins its playback threads before it exits, so the file is then complete.
    driver.process.terminate()
    driver.process.wait(60)
    wave = np.fromfile(virtual_display.audio_path, np.float32)
    assert np.abs(wave).max() == pytest.approx(0.6 if expect_sound else 0, abs=0.01)
    assert (np.diff(np.sign(wave[wave != 0])) > 0).sum() == pytest.approx(500 * 0.4 if expect_sound else 0, abs=3)


def test_early_start_restarts_hold_and_is_counted(start_session):
    driver = start_session("tasks: decision\ndecision: {ready_min_s: 1, ready_max_s: 1}")
    driver.advance_to_state("ready")
    driver.move_pointer(0, 0)
    driver.wait_for_state("home")
    driver.answer_trial()
    assert read_log_rows(driver.study, "decision")[0]["early_starts"] == "1"


def test_pause_and_cancelled_quit_increment_attempt(start_session):
    driver = start_session()
    for interrupt_key, resume_key in (("p", "p"), ("Escape", "n")):
        driver.advance_to_state("estimation respond")
        driver.press_keys(interrupt_key)
        driver.wait_for_state("text")
        driver.click_pointer(10, 0)
        driver.press_keys(resume_key)
        driver.wait_for_state("estimation respond")
    driver.answer_trial()
    assert [(row["trial"], row["attempt"]) for row in read_log_rows(driver.study, "estimation")] == [("1", "3")]


def test_press_on_start_square_is_ignored_and_counted(start_session):
    driver = start_session("tasks: decision\npen: {double_tap_s: 0}")
    driver.advance_to_state("decision respond")
    driver.click_pointer(0, START_MM)
    time.sleep(0.5)  # so that the two presses are delivered in different frames
    driver.answer_trial((0, START_MM + 150))
    (row,) = read_log_rows(driver.study, "decision")
    assert (round(float(row["set_point_mm"])), row["stray_presses"]) == (150, "1")


def test_click_before_first_pointer_motion_is_ignored(virtual_display, start_session):
    virtual_display.run_xdotool("mousemove", 100, 500)
    driver = start_session("pen: {double_tap_s: 0}")
    driver.wait_until(
        lambda: driver.press_keys("space") or driver.get_stable_state() == "estimation respond", "the first question"
    )
    virtual_display.run_xdotool("click", 1)
    time.sleep(0.5)
    driver.answer_trial((40, 0))
    assert [round(float(row["estimate"]), 2) for row in read_log_rows(driver.study, "estimation")] == [0.7]


def test_focus_loss_pauses_and_refocusing_click_is_ignored(virtual_display, start_session):
    driver = start_session()
    driver.advance_to_state("estimation respond")
    popup = virtual_display.start_process("xmessage", "-center", "Updates are ready")
    driver.wait_until(
        lambda: "focus_lost" in [row["event"] for row in read_log_rows(driver.study, "events")], "the pause"
    )
    driver.click_pointer(-90, 100)
    popup.kill()
    driver.wait_for_state("page")
    driver.wait_until(
        lambda: virtual_display.run_xdotool("getwindowfocus").strip() == str(driver.window_id), "the focus"
    )
    driver.press_keys("p")
    driver.answer_trial((40, 0))
    answers = [(row["attempt"], round(float(row["estimate"]), 2)) for row in read_log_rows(driver.study, "estimation")]
    assert answers == [("2", 0.7)]


@pytest.mark.skipif(not shutil.which("setxkbmap"), reason="needs setxkbmap")
@pytest.mark.parametrize("layout", ["ru", "il"])
def test_keys_work_with_non_latin_layout(virtual_display, start_session, layout):
    p, n, y = 33, 57, 29  # X11 keycodes
    virtual_display.start_process("setxkbmap", layout).wait()
    driver = start_session()
    for interrupt_key, resume_key in ((p, p), ("Escape", n)):
        driver.advance_to_state("estimation respond")
        driver.press_keys(interrupt_key)
        driver.wait_for_state("text")
        driver.press_keys(resume_key)
        driver.wait_for_state("estimation respond")
    driver.press_keys("Escape")
    driver.wait_for_state("text")
    driver.press_keys(y)
    assert "Payment so far" in driver.finish_session()


def test_follow_up_protocol_runs_in_window(start_session):
    driver = start_session(
        "decision: {n_points: [3, 12], penalties: [0, -200], boundary_mm: 150, trials_per_condition: 5}",
        "--task",
        "decision",
    )
    driver.advance_to_state("decision respond")
    assert measure_green_lines(driver, driver.take_screenshot())[0][0] - START_MM == pytest.approx(150, abs=0.05)
    for _ in range(20):
        driver.answer_trial((0, START_MM + driver.rng.uniform(95, 135)))
    output = driver.finish_session()
    assert "Payment so far" in output and "--resume" in output
    # In a lab session the participant can see the terminal, so no finding is printed.
    assert not any(sentence in output for sentence in read_finding_sentences(driver.study))
    report = next(driver.study.glob("results/*/report.html")).read_text(encoding="utf-8")
    assert "at penalty −200" in report and "checks were overridden: vsync" in report
    assert {(row["n_points"], row["penalty"]) for row in read_log_rows(driver.study, "decision")} == {
        ("3", "0"), ("3", "-200"), ("12", "0"), ("12", "-200"),
    }  # fmt: skip


def test_pilot_watch_and_replay_in_window(virtual_display, write_file, tmp_path):
    protocol = write_file(
        FAST_PROTOCOL_YAML.replace("decision: {", "tasks: decision\ndecision: {trials_per_condition: 1, blocks: 1, ")
    )
    process = virtual_display.start_dbayes("pilot", "--protocol", protocol, "--data", tmp_path, "--watch", "blend")
    WindowDriver(virtual_display, process, tmp_path).wait_for_state("decision respond")
    assert "decision 4/4" in process.communicate(timeout=120)[0]
    driver = WindowDriver(virtual_display, virtual_display.start_dbayes("replay", tmp_path, "--trial", 2), tmp_path)
    driver.wait_for_state("decision feedback")
    driver.click_pointer()
    driver.press_keys("space")
    assert driver.process.wait(10) == 0


def test_full_session_has_bounded_memory_and_no_slow_work_during_tracking(start_virtual_display, tmp_path):
    command = [sys.executable, Path(__file__).with_name("long_session.py"), tmp_path]
    env = start_virtual_display(960, 540).env | {"PYTHONPATH": str(ROOT / "tests")}
    result = subprocess.run(command, env=env, capture_output=True, encoding="utf-8")
    assert result.returncode == 0, result.stderr
    measurements = json.loads(result.stdout)
    assert measurements["frames"] > 15_000 and measurements["during_tracking"] == []
    # The trial rows that the session keeps in memory account for about 3 MB.
    assert len(measurements["memory_mb"]) == 480 and max(measurements["memory_mb"]) - measurements["memory_mb"][10] < 15


def save_rig_profile(virtual_display, date, **overrides):
    path = Path(virtual_display.env["XDG_CONFIG_HOME"], "dbayes", "rigs", f"{date}-120000_lab.yaml")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(yaml.safe_dump(RIG.model_dump() | {"name": "lab"} | overrides), encoding="utf-8")


def test_resume_uses_and_stores_recalibrated_rig(virtual_display, write_file, tmp_path):
    command = ("run", "--participant", "a", "--data", tmp_path, "--override", "vsync")
    for date, width_mm, options in (
        ("2026-01-01", 514, ("--protocol", write_file(FAST_PROTOCOL_YAML))),
        ("2026-02-01", 520, ("--resume",)),
    ):
        save_rig_profile(virtual_display, date, width_mm=width_mm)
        driver = WindowDriver(
            virtual_display, virtual_display.start_dbayes(*command, *options), tmp_path, (width_mm, 288)
        )
        driver.answer_trial((80, 0))
        driver.process.terminate()
        driver.process.wait(60)
    assert [float(row["estimate"]) for row in read_log_rows(tmp_path, "estimation")] == pytest.approx(
        [0.9, 0.9], abs=0.001
    )
    manifest = json.loads(next(tmp_path.glob("data/*/*manifest.json")).read_bytes())
    assert [sitting["rig"]["width_mm"] for sitting in manifest["sittings"]] == [514, 520]


@pytest.mark.skipif(not shutil.which("xrandr"), reason="needs xrandr")
@pytest.mark.parametrize("screen", [0, 1])
def test_window_opens_on_rig_screen_with_two_monitors(start_virtual_display, write_file, tmp_path, screen):
    virtual_display = start_virtual_display(1920, 1080, 2)
    save_rig_profile(virtual_display, "2026-01-01", screen=screen)
    options = (
        "--participant",
        "a",
        "--protocol",
        write_file(FAST_PROTOCOL_YAML),
        "--data",
        tmp_path,
        "--override",
        "vsync",
    )
    driver = WindowDriver(virtual_display, virtual_display.start_dbayes("run", *options), tmp_path)
    driver.answer_trial((60, 0))
    assert (driver.x, driver.width) == (1920 * screen, 1920)
    assert_logged_responses_match_presses(driver)
