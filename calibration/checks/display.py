"""Checks that the screen matches the rig profile and that frames are synchronized to its refresh."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from statistics import mean, median

from dbayes.calibration.checks.result import CheckResult
from dbayes.calibration.geometry import ScreenScale
from dbayes.conditions.storage.rig import Rig

FLIP_COUNT = 30
WARM_UP_S = 0.2
MAX_ATTEMPT_COUNT = 3
REFRESH_RATE_TOLERANCE = 0.02


@dataclass(frozen=True)
class RefreshMeasurement:
    vsync: bool
    frame_s: float


def measure_refresh(flip: Callable[[], object], clock: Callable[[], float] = time.perf_counter) -> RefreshMeasurement:
    """Measure the frame period and detect vsync, which drivers can misreport. `clock` returns seconds.

    With vsync, additional work per frame does not increase the frame period.
    """
    # On macOS, the first flips do not block until the vertical blank.
    warm_up_end_s = clock() + WARM_UP_S
    while clock() < warm_up_end_s:
        flip()
    for _ in range(MAX_ATTEMPT_COUNT):
        idle_period_s = _measure_frame_period_s(flip, clock, work_s=0)
        # 4 ms of work would exceed the frame period of a high-refresh screen.
        max_work_s = 0.004 if idle_period_s > 0.008 else max(idle_period_s / 2, 0.001)
        loaded_periods_s = [_measure_frame_period_s(flip, clock, work_s) for work_s in (max_work_s / 2, max_work_s)]
        max_deviation_s = max(abs(period_s - idle_period_s) for period_s in loaded_periods_s)
        if max_deviation_s < max_work_s / 8:
            return RefreshMeasurement(vsync=True, frame_s=mean([idle_period_s, *loaded_periods_s]))
    return RefreshMeasurement(vsync=False, frame_s=idle_period_s)


def _measure_frame_period_s(flip: Callable[[], object], clock: Callable[[], float], work_s: float) -> float:
    """Measure the mean flip interval, excluding dropped frames, with `work_s` of busy-waiting per frame.

    The mean is used because individual flips can alternate between early and late.
    """
    timestamps_s = []
    for _ in range(FLIP_COUNT + 1):
        work_end_s = clock() + work_s
        while clock() < work_end_s:
            pass
        flip()
        timestamps_s.append(clock())
    intervals_s = [end_s - start_s for start_s, end_s in pairwise(timestamps_s)]
    drop_threshold_s = 1.5 * median(intervals_s)
    return mean(interval_s for interval_s in intervals_s if interval_s <= drop_threshold_s)


def check_screen(screen_index: int, screen_count: int) -> CheckResult:
    return CheckResult(
        "screen",
        screen_index < screen_count,
        f"screen {screen_index} is asked for, and this computer has {screen_count} (numbered from 0).",
        "Switch the participant's monitor on and extend the desktop to it, or run 'dbayes calibrate' again.",
    )


def check_window_screen(screen_index: int, is_on_screen: bool) -> CheckResult:
    return CheckResult(
        "screen",
        is_on_screen,
        f"the window was requested on screen {screen_index}, but the window manager opened it on another.",
        "Make the participant's monitor the primary one in the display settings, and run 'dbayes calibrate' again.",
    )


def check_resolution(rig: Rig, width_px: int, height_px: int) -> CheckResult:
    return CheckResult(
        "resolution",
        (width_px, height_px) == (rig.width_px, rig.height_px),
        f"the screen has {width_px} × {height_px} pixels; rig '{rig.name}' has {rig.width_px} × {rig.height_px}.",
        "Set that resolution and 100 % scaling in the display settings, or run 'dbayes calibrate' again.",
    )


def check_square_pixels(scale: ScreenScale) -> CheckResult:
    x_px_per_mm, y_px_per_mm = scale.px_per_mm
    pixel_aspect_ratio = y_px_per_mm / x_px_per_mm
    return CheckResult(
        "size",
        abs(pixel_aspect_ratio - 1) <= 0.02,
        f"the picture is {scale.width_mm:g} × {scale.height_mm:g} mm, so a pixel is {pixel_aspect_ratio:.3f} "
        "times as wide as it is high.",
        "Measure both bars again. If the measurements are correct, set the monitor to its native resolution.",
    )


def check_refresh(refresh: RefreshMeasurement, expected_hz: float | None) -> CheckResult:
    """Check vsync and the refresh rate. If `expected_hz` is None, any rate passes."""
    if not refresh.vsync:
        return CheckResult(
            "vsync",
            False,
            "frames are not synchronized to the screen's refresh.",
            "Turn vertical sync on in the graphics driver's panel, and avoid remote desktops and mirroring.",
        )
    measured_hz = 1 / refresh.frame_s
    if expected_hz is None:
        return CheckResult("refresh", True, f"{measured_hz:.2f} Hz with vsync.")
    return CheckResult(
        "refresh",
        abs(measured_hz / expected_hz - 1) <= REFRESH_RATE_TOLERANCE,
        f"{measured_hz:.2f} Hz with vsync; the protocol requires {expected_hz:g} Hz.",
        f"Choose {expected_hz:g} Hz in the display settings, or put this line in the protocol: "
        f"display: {{refresh_hz: {measured_hz:.0f}}}",
    )


def check_pen_margin(margin_s: float | None) -> CheckResult:
    """Report the pen's sampling margin. This always passes: without a margin, latency is as in any other program."""
    if margin_s is None:
        return CheckResult("pen lag", True, "the pen is read once a frame, as reading it later could drop frames here.")
    return CheckResult("pen lag", True, f"the pen is read until {1000 * margin_s:.1f} ms before each frame.")
