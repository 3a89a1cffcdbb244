"""`dbayes test-rig` in a real window, and its checks on defective rigs."""

import time

import numpy as np
import pytest
import yaml

from dbayes.calibration.checks.rig_test import RigTestRound, check_dropped_frames, check_memory_growth, check_tap_count
from helpers.window_driver import WindowDriver


@pytest.mark.window
def test_missing_tap_fails_rig_test(virtual_display, tmp_path):
    process = virtual_display.start_dbayes(
        "test-rig", "--rig", "paper", "--rounds", 3, "--photodiode", "--out", tmp_path
    )
    driver = WindowDriver(virtual_display, process, tmp_path)

    def advance_page(key):
        title = driver.get_pixels()[40:110, 200:].copy()
        driver.press_keys(key)
        driver.wait_until(lambda: (driver.get_pixels()[40:110, 200:] != title).sum() > 50, "the next page")

    def send_taps(tap_count):
        for index in range(tap_count):
            driver.click_pointer(10 * index, -40)
            driver.wait_until(lambda: driver.get_pixels()[50, 50] & 0xFFFFFF, "the patch to light", 5)
            driver.wait_until(lambda: not driver.get_pixels()[50, 50] & 0xFFFFFF, "the patch to go dark", 5)

    driver.wait_until(
        lambda: virtual_display.audio_path.exists() and np.fromfile(virtual_display.audio_path, np.float32).any(),
        "the sound",
    )
    time.sleep(0.1)
    advance_page("y")
    for tap_count, confirmation_key in ((10, None), (3, "r"), (10, None)):
        send_taps(tap_count)
        advance_page("space")
        if confirmation_key:
            advance_page(confirmation_key)
    send_taps(9)
    advance_page("space")
    driver.press_keys("y")
    output = process.communicate(timeout=30)[0]
    (path,) = tmp_path.glob("rig-test-*.txt")
    verdict, checks, details = path.read_text(encoding="utf-8").split("\n\n")
    assert process.returncode == 1 and verdict in output and "FAILED" in verdict
    assert "FAIL taps: 29 were counted of 30 made; the count was wrong in round 3." in checks
    assert "FAIL vsync" in checks and "ok   sound" in checks and "ok   memory" in checks
    for round_record in yaml.safe_load(details)["rounds"]:
        assert np.subtract(round_record["patch_s"], round_record["tap_s"]) == pytest.approx(0.1, abs=0.1)


@pytest.mark.parametrize(
    ("overrides", "expected_failures"),
    [
        ({}, []),
        ({"tap_times_s": [0] * 11}, ["taps"]),
        ({"dropped_frame_count": 5}, []),
        ({"dropped_frame_count": 100}, ["frames"]),
        ({"memory_mb": 400}, ["memory"]),
    ],
)
def test_each_defect_fails_only_its_check(overrides, expected_failures):
    passing_fields = {"tap_times_s": [0] * 10, "frame_count": 300, "memory_mb": 350}
    rounds = [*[RigTestRound(**passing_fields)] * 29, RigTestRound(**passing_fields | overrides)]
    checks = [check(rounds) for check in (check_tap_count, check_dropped_frames, check_memory_growth)]
    assert [check.name for check in checks if not check.passed] == expected_failures
