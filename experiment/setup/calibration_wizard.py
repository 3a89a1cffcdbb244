"""The on-screen steps of `dbayes calibrate`.

The physical screen size is unknown until the ruler step, so all drawing uses a nominal size, and pen positions are
converted to true millimetres afterwards.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from dbayes.calibration.checks import pen as pen_checks
from dbayes.calibration.checks.display import check_square_pixels
from dbayes.calibration.checks.result import CheckResult
from dbayes.calibration.geometry import ScreenScale
from dbayes.conditions.design.protocol import Display
from dbayes.conditions.storage.rig import Rig, Tablet
from dbayes.experiment.display.audio import AudioPlayer
from dbayes.experiment.engine.pages import ENTER_KEY, wait_for_key
from dbayes.experiment.engine.response_mapping import Point
from dbayes.experiment.engine.scene import Box, Disc, InputState, Scene, SceneGenerator, T, make_cross, make_drawable
from dbayes.experiment.setup.wizard_pages import WizardPages


class TabletModel(NamedTuple):
    name: str
    width_mm: float
    height_mm: float


# Active areas of the Wacom Intuos Pro models, keyed by the key that selects the model.
TABLETS = {
    "l": TabletModel("Large", 311, 216),
    "m": TabletModel("Medium", 224, 148),
    "s": TabletModel("Small", 160, 100),
}
HORIZONTAL_BAR_MM, VERTICAL_BAR_MM = 200, 150
TARGET_DIAMETER_MM = 8
_ARROW_STEP_PX = {"left": -1, "right": 1, "down": -10, "up": 10}


class CalibrationWizard:
    """The calibration steps. `checks` holds the latest result of each check, for printing in the terminal."""

    def __init__(self, nominal_rig: Rig, display: Display) -> None:
        self._nominal_rig = nominal_rig
        self._colours = display.colours
        self._pages = WizardPages("Calibration", nominal_rig, display.colours)
        self._x_true_per_nominal = self._y_true_per_nominal = 1.0
        self._cursor = make_cross(8, display.colours.marker)
        self.checks: dict[str, CheckResult] = {}

    def confirm_screen(self, screen_count: int) -> SceneGenerator[bool]:
        question = (
            f"Is this the participant's screen? (screen {self._nominal_rig.screen}; this computer has {screen_count})"
        )
        return (
            yield from wait_for_key(self._make_page("Screen", question, "Y = yes        N = try the next"), "y", "n")
        ) == "y"

    def calibrate_screen_size(self) -> SceneGenerator[Point]:
        return self._repeat_until_passed(self._measure_screen)

    def calibrate_tablet(self, size_mm: Point | None) -> SceneGenerator[Tablet | None]:
        if size_mm is None:
            size_mm = yield from self._choose_tablet()
        if size_mm is None:
            return None
        width_mm, height_mm = size_mm
        gain_x, gain_y = yield from self._repeat_until_passed(partial(self._measure_pen, size_mm))
        has_barrel_button = yield from self._check_barrel_button()
        return Tablet(
            width_mm=width_mm, height_mm=height_mm, gain_x=gain_x, gain_y=gain_y, barrel_button=has_barrel_button
        )

    def check_sound(self, audio_player: AudioPlayer) -> SceneGenerator[None]:
        self.checks["sound"] = yield from self._pages.run_sound_check(audio_player)

    def show_summary(self) -> SceneGenerator[str]:
        lines = "\n".join(
            f"{check.name}: {'ok' if check.passed else 'FAILED. ' + check.hint}" for check in self.checks.values()
        )
        return wait_for_key(self._make_page("Done", lines, "Enter = save the profile"), ENTER_KEY)

    def _repeat_until_passed(
        self, measure: Callable[[], SceneGenerator[tuple[T, list[CheckResult]]]]
    ) -> SceneGenerator[T]:
        while True:
            result, checks = yield from measure()
            self.checks |= {check.name: check for check in checks}
            failed_check = next((check for check in checks if not check.passed), None)
            if failed_check is None:
                return result
            text = f"{failed_check.message[0].upper()}{failed_check.message[1:]}\n\n{failed_check.hint}"
            yield from wait_for_key(
                self._make_page(f"Check failed: {failed_check.name}", text, "R = try again        Escape = stop"), "r"
            )

    def _choose_tablet(self) -> SceneGenerator[Point | None]:
        choices = [
            f"{key.upper()} = Intuos Pro {model.name} ({model.width_mm} × {model.height_mm} mm)"
            for key, model in TABLETS.items()
        ]
        text = "\n".join(["Which tablet is it?", "", *choices, "N = none, only a mouse"])
        page = self._make_page("Tablet", text, "For another tablet, stop and add --tablet-mm 216x135")
        key = yield from wait_for_key(page, *TABLETS, "n")
        return None if key == "n" else (TABLETS[key].width_mm, TABLETS[key].height_mm)

    def _measure_screen(self) -> SceneGenerator[tuple[Point, list[CheckResult]]]:
        rig = self._nominal_rig
        horizontal_px = yield from self._match_bar(
            round(HORIZONTAL_BAR_MM * rig.width_px / rig.width_mm), is_vertical=False
        )
        # Assume square pixels for the initial length, so that only a small adjustment is needed.
        initial_px = min(round(horizontal_px * VERTICAL_BAR_MM / HORIZONTAL_BAR_MM), rig.height_px)
        vertical_px = yield from self._match_bar(initial_px, is_vertical=True)
        width_mm = round(rig.width_px * HORIZONTAL_BAR_MM / horizontal_px, 1)
        height_mm = round(rig.height_px * VERTICAL_BAR_MM / vertical_px, 1)
        self._x_true_per_nominal = width_mm / rig.width_mm
        self._y_true_per_nominal = height_mm / rig.height_mm
        return (width_mm, height_mm), [
            check_square_pixels(ScreenScale(rig.width_px, rig.height_px, width_mm, height_mm))
        ]

    def _match_bar(self, length_px: int, is_vertical: bool) -> SceneGenerator[int]:
        rig, colour = self._nominal_rig, self._colours.lines
        target_mm, max_length_px = (
            (VERTICAL_BAR_MM, rig.height_px) if is_vertical else (HORIZONTAL_BAR_MM, rig.width_px)
        )
        text = f"Hold a ruler against the screen. Make the green bar exactly {target_mm} mm long."
        key_help = "Left and right: small steps        Up and down: large steps        Enter = done"
        page = self._make_page("Ruler", text, key_help, text_at_top=True)
        while True:
            length_mm = length_px * rig.width_mm / rig.width_px
            bar = (
                make_drawable(Box(6, length_mm), colour, (-200, 0))
                if is_vertical
                else make_drawable(Box(length_mm, 6), colour, (0, 0))
            )
            key = yield from wait_for_key(page._replace(fixed=(*page.fixed, bar)), *_ARROW_STEP_PX, ENTER_KEY)
            if key == ENTER_KEY:
                return length_px
            length_px = min(max(length_px + _ARROW_STEP_PX[key], 200), max_length_px)

    def _measure_pen(self, size_mm: Point) -> SceneGenerator[tuple[Point, list[CheckResult]]]:
        stroke_mm, bottom_y_mm = pen_checks.STROKE_LENGTH_MM, 35 - self._nominal_rig.height_mm / 2
        first_tap = yield from self._wait_for_tap(
            "Tap the blue dot with the pen's tip, and keep the pen there.", (-140, 0)
        )
        right_tap = yield from self._wait_for_tap(
            f"Lay the ruler across the tablet, with 0 at the tip. Keep the pen low, move it {stroke_mm} mm right, and "
            "tap."
        )
        repeated_tap = yield from self._wait_for_tap(
            "Lift the pen a hand's height. Bring it straight down on the ruler's 0, and tap."
        )
        if not (mode_check := pen_checks.check_absolute_mode(first_tap, repeated_tap)).passed:
            return (0, 0), [mode_check]
        bottom_tap = yield from self._wait_for_tap("Tap the blue dot, and keep the pen there.", (-190, bottom_y_mm))
        top_tap = yield from self._wait_for_tap(
            f"Point the ruler away from you, with 0 at the tip. Move the pen {stroke_mm} mm along it, and tap."
        )
        gains = pen_checks.compute_gain(first_tap, right_tap), pen_checks.compute_gain(bottom_tap, top_tap)
        mapping_check = pen_checks.check_tablet_mapping(
            gains, size_mm, self._convert_to_true_mm((self._nominal_rig.width_mm, self._nominal_rig.height_mm))
        )
        if not mapping_check.passed:
            return gains, [mode_check, mapping_check]
        return gains, [mode_check, mapping_check, pen_checks.check_pointer_sticking((yield from self._record_stroke()))]

    def _wait_for_tap(self, text: str, *targets: Point) -> SceneGenerator[Point]:
        """Wait for a tip press on `targets[0]`, or anywhere if there is no target. Return its position in true mm."""
        page = self._make_page("Pen", text, "", text_at_top=True, targets=targets)
        input_state = yield page
        while True:
            if input_state.press and not input_state.press.barrel:
                is_on_target = not targets or math.dist(input_state.press.position, targets[0]) < 2 * TARGET_DIAMETER_MM
                if is_on_target:
                    return self._convert_to_true_mm(input_state.press.position)
            input_state = yield self._add_cursor(page, input_state)

    def _record_stroke(self) -> SceneGenerator[list[Point]]:
        text = "Press the tip on the left dot and, without lifting it, draw slowly to the right dot."
        end_x_mm = 40
        start, end = (-end_x_mm, 0), (end_x_mm, 0)
        contact = yield from self._wait_for_tap(text, start, end)
        stroke = [contact]
        page = self._make_page("Pen", text, "", text_at_top=True, targets=(start, end))
        input_state = yield page
        while True:
            x_mm, y_mm = input_state.position or start
            stroke.append(self._convert_to_true_mm((x_mm, y_mm)))
            if x_mm > end_x_mm - TARGET_DIAMETER_MM:
                return stroke
            input_state = yield self._add_cursor(page, input_state)

    def _check_barrel_button(self) -> SceneGenerator[bool]:
        page = self._make_page(
            "Buttons",
            "The tip works. Now press a button on the side of the pen.",
            "N = it has none, or nothing happens",
        )
        input_state = yield page
        while input_state.key != "n" and not (input_state.press and input_state.press.barrel):
            input_state = yield page
        has_barrel_button = input_state.key != "n"
        message = "the tip and a side button work." if has_barrel_button else "the tip works; no side button does."
        self.checks["pen buttons"] = CheckResult("pen buttons", True, message)
        return has_barrel_button

    def _convert_to_true_mm(self, nominal_position: Point) -> Point:
        x_mm, y_mm = nominal_position
        return x_mm * self._x_true_per_nominal, y_mm * self._y_true_per_nominal

    def _add_cursor(self, page: Scene, input_state: InputState) -> Scene:
        return page._replace(moving=self._cursor, offset=input_state.position) if input_state.position else page

    def _make_page(
        self, title: str, text: str, key_help: str, text_at_top: bool = False, targets: tuple[Point, ...] = ()
    ) -> Scene:
        page = self._pages.make_page(title, text, key_help, text_at_top)
        dots = tuple(make_drawable(Disc(TARGET_DIAMETER_MM / 2), self._colours.start, target) for target in targets)
        return page._replace(fixed=dots + page.fixed)
