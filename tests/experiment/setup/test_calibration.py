"""Calibration and pre-flight checks, in real windows."""

import time
from pathlib import Path

import numpy as np
import pytest
import yaml

from dbayes.calibration.profiles import PAPER_RIG_PATH, load_rig
from helpers.designs import FAST_PROTOCOL_YAML
from helpers.machine import requires_headless_linux
from helpers.window_driver import GREEN, WindowDriver, read_log_rows


class CalibrationDriver(WindowDriver):
    """A scripted experimenter for `dbayes calibrate`. The simulated physical screen size is 530 × 298 mm."""

    def advance_page(self, action, *arguments):
        previous_pixels = self.get_pixels()[: self.height // 4].copy()
        self.wait_for_debounce(0.3)
        action(*arguments)
        self.wait_until(
            lambda: (self.get_pixels()[: self.height // 4] != previous_pixels).sum() > 300, "the next page", 10
        )
        self.take_stable_screenshot()

    def match_bar(self, axis, length_mm):
        target_px = round(length_mm * 1920 / 530)

        def measure_length_px():
            red, green, blue = np.moveaxis(self.take_stable_screenshot(), 2, 0)
            coverage = np.where((red == 0) & (blue == 0), green / 255, 0)
            return round(coverage.sum(axis=1 - axis).max())

        tens, ones = divmod(target_px - measure_length_px(), 10)
        self.press_keys(*["Up" if tens > 0 else "Down"] * abs(tens), *["Right"] * ones, "shift")
        self.wait_until(lambda: measure_length_px() == target_px, "the bar to match the ruler")
        self.advance_page(self.press_keys, "Return")

    def advance_to_pen_step(self):
        self.wait_for_state("page")
        self.advance_page(self.press_keys, "n")  # with one screen, the wizard reopens on the same screen
        self.wait_until(lambda: self._find_window() and self.get_stable_state() == "page", "the window to open again")
        self.advance_page(self.press_keys, "y")
        self.wait_until(lambda: (self.get_pixels() & 0xFFFFFF == GREEN).any(), "the bar")
        self.match_bar(0, 200)
        self.match_bar(1, 150)
        self.advance_page(self.press_keys, "l")

    def run_pen_step(self, gain_x=1.65, gain_y=1.33, absolute=True, sticks=False):
        nominal_per_true = 514 / 530
        right_x_mm = -140 + 80 * gain_x * nominal_per_true
        self.advance_page(self.click_pointer, -140, 0)
        self.advance_page(self.click_pointer, right_x_mm, 0)
        self.advance_page(self.click_pointer, -138 if absolute else right_x_mm, 1)
        if not absolute:
            return
        self.advance_page(self.click_pointer, -190, -109)
        self.advance_page(self.click_pointer, -190, -109 + 80 * gain_y * nominal_per_true)
        if gain_x < 3:
            self.advance_page(self.draw_stroke, 10 if sticks else 0)

    def draw_stroke(self, stuck_mm):
        self.move_pointer(-40, 0, "mousedown", 1)
        for x_mm in np.arange(-38.5 + stuck_mm, 40, 1.5):
            time.sleep(0.035)
            self.move_pointer(x_mm, 0)
        self.virtual_display.run_xdotool("mouseup", 1)


def list_rig_profiles(virtual_display):
    return list(Path(virtual_display.env["XDG_CONFIG_HOME"]).glob("dbayes/rigs/*.yaml"))


@pytest.mark.window
def test_calibration_saves_profile_that_run_uses(virtual_display, write_file, tmp_path):
    driver = CalibrationDriver(
        virtual_display, virtual_display.start_dbayes("calibrate", "--name", "booth-2"), tmp_path
    )
    driver.advance_to_pen_step()
    driver.run_pen_step(absolute=False)
    driver.advance_page(driver.press_keys, "r")
    driver.run_pen_step()
    driver.advance_page(driver.click_pointer, 0, 0, 3)
    driver.wait_until(lambda: np.fromfile(virtual_display.audio_path, np.float32).any(), "the sound")
    driver.advance_page(driver.press_keys, "y")
    driver.press_keys("Return")
    output = driver.process.communicate(timeout=20)[0]
    assert driver.process.returncode == 0 and output.count("FAIL") == 1 and "FAIL vsync" in output, output
    (path,) = list_rig_profiles(virtual_display)
    rig = load_rig(str(path))
    assert path.name.startswith(str(rig.calibrated)) and rig.name == "booth-2" and rig.tablet.barrel_button
    assert (rig.width_mm, rig.height_mm) == pytest.approx((530, 298.1), abs=0.5)
    assert (rig.tablet.gain_x, rig.tablet.gain_y) == pytest.approx((1.65, 1.33), abs=0.01)

    protocol = write_file(FAST_PROTOCOL_YAML.replace("pen: {", "pen: {gain: 1.2, "))
    process = virtual_display.start_dbayes(
        "run", "--protocol", protocol, "--data", tmp_path, "--override", "vsync", stdin=-1
    )
    process.stdin.write("P 7\nP7\ny\n")
    process.stdin.flush()
    driver = WindowDriver(virtual_display, process, tmp_path, (rig.width_mm, rig.height_mm))
    driver.answer_trial((50, 0))
    process.terminate()
    output = process.communicate()[0]
    assert "is not an ID" in output and "order 1 (30 dots: S SU SL" in output and "rig 'booth-2'" in output
    hand_mm = driver.responses[0][1] / rig.tablet.gain_x
    assert float(read_log_rows(tmp_path, "estimation")[0]["estimate"]) == pytest.approx(
        0.5 + 1.2 * hand_mm / 200, abs=1e-3
    )
    assert yaml.safe_load(next(tmp_path.glob("data/*/*manifest.json")).read_bytes())["sittings"][0]["pen_gain"] == [
        1.2,
        1.2,
    ]


@pytest.mark.window
@pytest.mark.parametrize(
    ("pen_defect", "expected_hint"),
    [({"absolute": False}, "Choose Pen mode"), ({"gain_x": 3.3}, "two monitors"), ({"sticks": True}, "Windows Ink")],
)
def test_calibration_reports_pen_defect_and_saves_nothing(virtual_display, tmp_path, pen_defect, expected_hint):
    driver = CalibrationDriver(virtual_display, virtual_display.start_dbayes("calibrate"), tmp_path)
    driver.advance_to_pen_step()
    driver.run_pen_step(**pen_defect)
    driver.press_keys("Escape")
    output = driver.process.communicate(timeout=20)[0]
    assert driver.process.returncode == 1 and expected_hint in output and output.count("FAIL pen") == 1, output
    assert not list_rig_profiles(virtual_display)


@pytest.mark.window
@pytest.mark.parametrize(
    ("screen", "options", "env", "expected_message"),
    [
        (0, (), {}, "--override vsync"),
        (1, ("--override", "vsync"), {}, "screen 1 is asked for, and this computer has 1"),
        (0, ("--override", "vsync"), {"ALSA_CONFIG_PATH": "no-card.conf"}, "no sound device"),
    ],
)
def test_failed_preflight_creates_no_study(
    virtual_display, write_file, tmp_path, screen, options, env, expected_message
):
    rig = write_file(PAPER_RIG_PATH.read_text(encoding="utf-8").replace("screen: 0", f"screen: {screen}"))
    env = {name: str(write_file("pcm.!default { type hw; card 99 }", file)) for name, file in env.items()}
    for command in (("run", "--participant", "a"), ("check",)):
        process = virtual_display.start_dbayes(*command, "--rig", rig, "--data", tmp_path / "study", *options, env=env)
        output = process.communicate(timeout=60)[0]
        assert process.returncode == 1 and expected_message in output and "Traceback" not in output, output
    assert not (tmp_path / "study").exists()


@requires_headless_linux
def test_run_requires_rig_profile(run_cli):
    assert "dbayes calibrate" in run_cli("run", "--participant", "a", "--data", "study", fails=True)
