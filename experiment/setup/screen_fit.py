"""Validation that a protocol fits a rig. Each failure message includes the calculation."""

from collections.abc import Iterator

from dbayes.calibration.checks.result import CheckResult
from dbayes.calibration.geometry import ScreenScale, compute_pointer_scale
from dbayes.conditions.design.protocol import Protocol
from dbayes.conditions.storage.rig import Rig
from dbayes.experiment.display.raster import Rasterizer, get_anchor_sign
from dbayes.experiment.engine.scene import Disc, Drawable, Text
from dbayes.experiment.engine.task import SAMPLE_EXTENT_SD, LayoutError
from dbayes.experiment.setup.example_screens import make_example_screens
from dbayes.experiment.tasks import get_task_types


def check_fit(protocol: Protocol, rig: Rig) -> list[CheckResult]:
    errors = [*_validate_dot_extent(protocol, rig), *_validate_pen_range(protocol, rig)]
    if not errors:
        errors = list(_validate_drawables(protocol, rig))
    if errors:
        return [CheckResult("fit", False, error.message, error.hint) for error in errors]
    return [CheckResult("fit", True, f"the task fits rig '{rig.name}' ({rig.width_mm:g} × {rig.height_mm:g} mm).")]


def _validate_dot_extent(protocol: Protocol, rig: Rig) -> Iterator[LayoutError]:
    sigma_mm, ratio = protocol.population.sigma_max_mm, protocol.population.horizontal_ratio
    width_mm = 2 * SAMPLE_EXTENT_SD * sigma_mm * ratio
    if width_mm > rig.width_mm:
        yield LayoutError(
            f"dots need 2 × {SAMPLE_EXTENT_SD} SDs × {sigma_mm:g} mm × {ratio:g} = {width_mm:g} mm across, and the "
            f"screen is {rig.width_mm:g} mm wide.",
            "Decrease population.horizontal_ratio.",
        )
    for task_type in get_task_types(protocol):
        yield from task_type.validate_layout(protocol, rig)


def _validate_pen_range(protocol: Protocol, rig: Rig) -> Iterator[LayoutError]:
    gain = protocol.pen.gain
    if gain is None:
        return
    if rig.tablet is None:
        yield LayoutError(
            f"pen.gain is {gain:g}, but rig '{rig.name}' has no measured tablet.", "Run 'dbayes calibrate'."
        )
        return
    horizontal_mm, vertical_mm = zip(
        *(task_type.get_required_pen_range_mm(protocol, rig) for task_type in get_task_types(protocol))
    )
    x_scale, y_scale = compute_pointer_scale(rig, gain)
    for direction, required_mm, half_screen_mm, pointer_scale in (
        ("horizontally", max(horizontal_mm), rig.width_mm / 2, x_scale),
        ("vertically", max(vertical_mm), rig.height_mm / 2, y_scale),
    ):
        range_mm = half_screen_mm * pointer_scale
        if range_mm < required_mm:
            yield LayoutError(
                f"at pen.gain {gain:g} the pen range is {half_screen_mm:g} × {pointer_scale:.2f} = {range_mm:.0f} mm "
                f"{direction} from the centre, and the task needs {required_mm:g} mm.",
                "Increase pen.gain.",
            )


def _validate_drawables(protocol: Protocol, rig: Rig) -> Iterator[LayoutError]:
    """Yield an error for the first drawable that does not fit or, if all fit, for missing glyphs."""
    rasterizer = Rasterizer(ScreenScale.from_rig(rig, rig.width_px), protocol.display.font)
    all_text = ""
    for name, scene in make_example_screens(protocol, rig).items():
        for drawable in scene.fixed:
            if isinstance(drawable.shape, Disc):
                continue
            description = "a line or bar"
            if isinstance(drawable.shape, Text):
                description = repr(drawable.shape.text[:30])
                all_text += drawable.shape.text
            width_mm, height_mm = _compute_required_screen_mm(drawable, rasterizer, protocol.display.text_mm)
            if width_mm > rig.width_mm or height_mm > rig.height_mm:
                yield LayoutError(
                    f"on the screen '{name}', {description} needs {width_mm:.0f} × {height_mm:.0f} mm of "
                    f"{rig.width_mm:g} × {rig.height_mm:g} mm.",
                    "Shorten the text, split it into pages, or decrease the sizes under 'display'.",
                )
                return
    if missing_characters := rasterizer.find_missing_characters(all_text):
        yield LayoutError(
            f"the font has no glyphs for '{missing_characters[:20]}'.",
            "Set display.font to a .ttf or .otf file that has them.",
        )


def _compute_required_screen_mm(drawable: Drawable, rasterizer: Rasterizer, text_mm: float) -> tuple[float, float]:
    """Return the width and height of the smallest screen that contains `drawable`."""
    width_mm, height_mm = rasterizer.measure_size_mm(drawable.shape)
    x_offset_mm = get_anchor_sign(drawable.shape) * width_mm / 2
    half_extent_x_mm = max(abs(x + x_offset_mm) for x, _ in drawable.positions) + width_mm / 2
    half_extent_y_mm = max(abs(y) for _, y in drawable.positions) + height_mm / 2
    is_page = isinstance(drawable.shape, Text) and height_mm > 3 * text_mm
    if is_page:  # page text must not overlap the prompt below it
        half_extent_y_mm += 6 * text_mm
    return 2 * half_extent_x_mm, 2 * half_extent_y_mm
