"""Checks of the tablet's configuration, from a few taps and one stroke. Points are screen coordinates in mm."""

import math
from itertools import pairwise
from statistics import median

from dbayes.calibration.checks.result import CheckResult

Point = tuple[float, float]

# The distance that the user moves the pen along a ruler on the tablet.
STROKE_LENGTH_MM = 80
TAP_DISTANCE_TOLERANCE_MM = 15
# If the mapped area exceeds the screen size by more than this factor, the tablet is assumed to span two monitors.
MAX_MAPPING_RATIO = 1.5
DEAD_ZONE_TOLERANCE_MM = 3


def compute_gain(start: Point, end: Point) -> float:
    """Compute the gain, in screen mm per tablet mm, from the end points of a stroke of `STROKE_LENGTH_MM`."""
    return round(math.dist(start, end) / STROKE_LENGTH_MM, 3)


def check_absolute_mode(first_tap: Point, second_tap: Point) -> CheckResult:
    """Detect relative mode from two taps at one tablet position, with the pen lifted out of range between them."""
    return CheckResult(
        "pen mode",
        math.dist(first_tap, second_tap) <= TAP_DISTANCE_TOLERANCE_MM,
        f"two taps at one tablet position were {math.dist(first_tap, second_tap):.0f} mm apart on the screen.",
        "The pen is in relative (mouse) mode. Choose Pen mode in the Wacom settings, under Mapping.",
    )


def check_tablet_mapping(gains: Point, tablet_mm: Point, screen_mm: Point) -> CheckResult:
    width_mm, height_mm = (gain * size for gain, size in zip(gains, tablet_mm))
    screen_width_mm, screen_height_mm = screen_mm
    message = (
        f"the tablet covers {width_mm:.0f} × {height_mm:.0f} mm of a "
        f"{screen_width_mm:.0f} × {screen_height_mm:.0f} mm screen."
    )
    if min(gains) < 0.3:
        return CheckResult("pen mapping", False, message, f"Move the pen the full {STROKE_LENGTH_MM} mm between taps.")
    # "Force proportions" leaves part of one axis unused, which overestimates that axis by a factor of up to 1.3.
    return CheckResult(
        "pen mapping",
        max(width_mm / screen_width_mm, height_mm / screen_height_mm) <= MAX_MAPPING_RATIO,
        message,
        "The tablet is mapped to two monitors. In the Wacom settings, set Screen Area to this monitor only.",
    )


def check_pointer_sticking(stroke: list[Point]) -> CheckResult:
    """Detect a dead zone after contact, where `stroke` starts: the pointer stays there, then jumps to the pen."""
    distances_mm = [math.dist(start, end) for start, end in pairwise(stroke)]
    first_step_mm, *later_steps_mm = [distance for distance in distances_mm if distance > 0.5] or [0.0]
    typical_step_mm = median(later_steps_mm[:5]) if later_steps_mm else 0.0
    return CheckResult(
        "pen contact",
        first_step_mm <= max(DEAD_ZONE_TOLERANCE_MM, 3 * typical_step_mm),
        f"after contact the pointer first moved by {first_step_mm:.1f} mm, then in steps of {typical_step_mm:.1f} mm.",
        "The pointer sticks after contact. In the Wacom settings, turn Windows Ink off and set the "
        "double-click distance to Off.",
    )
