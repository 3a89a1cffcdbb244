"""Checks of the display, the pen and the study directory."""

import shutil
import types
from pathlib import Path

import pytest

from dbayes.calibration.checks.display import RefreshMeasurement, check_refresh, measure_refresh
from dbayes.calibration.checks.pen import check_tablet_mapping
from dbayes.calibration.checks.storage import check_study_directory
from dbayes.calibration.profiles import PAPER_RIG_PATH, load_rig
from dbayes.conditions.design.protocol_files import load_protocol
from dbayes.conditions.errors import UserError


@pytest.mark.parametrize(
    ("rate_hz", "vsync", "should_pass"),
    [
        (60, True, True),
        (59.94, True, True),
        (144, True, False),
        (360, True, False),
        (60, False, False),
        (250, False, False),
    ],
)
def test_measure_refresh_distinguishes_vsync_from_constant_delay(rate_hz, vsync, should_pass):
    time_s = [0.0]

    def read_clock():
        time_s[0] += 1e-5
        return time_s[0]

    def flip_buffers():
        time_s[0] = (time_s[0] * rate_hz // 1 + 1) / rate_hz if vsync else time_s[0] + 1 / rate_hz

    refresh = measure_refresh(flip_buffers, read_clock)
    assert (refresh.vsync, check_refresh(refresh, 60).passed) == (vsync, should_pass)
    assert not vsync or 1 / refresh.frame_s == pytest.approx(rate_hz, rel=0.005)


@pytest.mark.parametrize(
    ("gains", "should_pass"),
    [((1.65, 1.33), True), ((1.65, 1.65), True), ((1.33, 1.33), True), ((3.3, 3.3), False), ((1.65, 2.67), False)],
)
def test_tablet_mapping_distinguishes_forced_proportions_from_two_monitors(gains, should_pass):
    assert check_tablet_mapping(gains, (311, 216), (514, 288)).passed == should_pass


def test_directory_check_detects_write_error_and_low_disk_space(tmp_path, write_file, monkeypatch):
    assert not check_study_directory(write_file("regular file") / "study")[0].passed
    monkeypatch.setattr(shutil, "disk_usage", lambda _: types.SimpleNamespace(free=5e6))
    assert [check.passed for check in check_study_directory(tmp_path / "new")] == [True, False]


def test_load_rig_rejects_newer_format_version(write_file):
    text = PAPER_RIG_PATH.read_text(encoding="utf-8").replace("format_version: 1", "format_version: 2")
    with pytest.raises(UserError, match=r"line 3.*update dbayes"):
        load_rig(str(write_file(text)))


@pytest.mark.parametrize("anomaly", ["non-blocking start", "alternating jitter", "dropped frame", "transient slowdown"])
def test_measure_refresh_tolerates_timing_anomalies(anomaly):
    time_s, flip_count = [0.0], [0]

    def read_clock():
        time_s[0] += 1e-5
        return time_s[0]

    def flip_buffers():
        flip_count[0] += 1
        if anomaly == "non-blocking start" and time_s[0] < 0.1:
            time_s[0] += 0.0005
        elif anomaly == "transient slowdown" and 0.3 < time_s[0] < 0.9:
            time_s[0] += 0.021
        else:
            frame_count = 2 if anomaly == "dropped frame" and flip_count[0] % 40 == 0 else 1
            time_s[0] = (time_s[0] * 60 // 1 + frame_count) / 60 + (
                0.0005 * (flip_count[0] % 2) if anomaly == "alternating jitter" else 0
            )

    refresh = measure_refresh(flip_buffers, read_clock)
    assert refresh.vsync and 1 / refresh.frame_s == pytest.approx(60, abs=0.05)


@pytest.mark.parametrize("rate_hz", [120, 143.9])
def test_refresh_mismatch_hint_contains_valid_protocol_line(write_file, rate_hz):
    refresh = RefreshMeasurement(vsync=True, frame_s=1 / rate_hz)
    yaml_line = check_refresh(refresh, 60).hint.partition("protocol: ")[2]
    protocol = load_protocol(write_file(f"extends: paper\n{yaml_line}"))
    assert check_refresh(refresh, None).passed and check_refresh(refresh, protocol.display.refresh_hz).passed


def test_directory_check_detects_windows_path_length_limit(tmp_path, monkeypatch):
    original_touch = Path.touch

    def touch_with_path_limit(path):
        if len(str(path)) > 259:
            raise FileNotFoundError(2, "The system cannot find the path specified")
        original_touch(path)

    monkeypatch.setattr(Path, "touch", touch_with_path_limit)
    for path_length, should_pass in ((165, True), (185, False)):
        study = tmp_path / ("s" * (path_length - len(str(tmp_path)) - 1))
        check, *_ = check_study_directory(study, "P01")
        assert check.passed == should_pass and (should_pass or "shorter path" in check.hint)
    assert list(tmp_path.iterdir()) == []
