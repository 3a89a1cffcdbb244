"""The screens of `dbayes test-rig`. The tester counts the taps, because software cannot detect a lost one."""

import numpy as np
import psutil

from dbayes.calibration.checks.rig_test import TAPS_PER_ROUND, RigTestRound
from dbayes.conditions.design.protocol import Protocol
from dbayes.conditions.storage.rig import Rig
from dbayes.experiment.engine.pages import wait_for_key
from dbayes.experiment.engine.scene import Box, Disc, Scene, SceneGenerator, make_drawable
from dbayes.experiment.setup.wizard_pages import WizardPages

PATCH_SIZE_MM = 30
PATCH_FRAME_COUNT = 6


class RigTestWizard:
    def __init__(self, protocol: Protocol, rig: Rig, round_count: int, photodiode: bool) -> None:
        display = protocol.display
        self.pages = WizardPages("Rig test", rig, display.colours)
        self._round_count = round_count
        # 30 dots give the same rendering load as a trial.
        positions_mm = np.random.default_rng(0).normal(0, 12, (30, 2)).tolist()
        self._dots = (make_drawable(Disc(display.dot_radius_mm), display.colours.dots, *map(tuple, positions_mm)),)
        patch_position = ((PATCH_SIZE_MM - rig.width_mm) / 2, (rig.height_mm - PATCH_SIZE_MM) / 2)
        self._patch = (
            (make_drawable(Box(PATCH_SIZE_MM, PATCH_SIZE_MM), "#ffffff", patch_position),) if photodiode else ()
        )

    def make_round_page(self, round_number: int) -> Scene:
        text = f"Move the pen about, and tap exactly {TAPS_PER_ROUND} times, counting aloud. Then press the space bar."
        return self.pages.make_page(
            f"round {round_number} of {self._round_count}", text, "Escape = stop", text_at_top=True
        )

    def run_round(self, page: Scene) -> SceneGenerator[RigTestRound]:
        """Record taps until the space bar is pressed.

        The sound plays once per round, because starting it is the most likely cause of a dropped frame.
        """
        patch_off_scene = page._replace(moving=self._dots)
        patch_on_scene = patch_off_scene._replace(fixed=(*page.fixed, *self._patch))
        result, remaining_patch_frames = RigTestRound(), 0
        input_state = yield page
        while input_state.key != "space":
            is_tap = input_state.press is not None
            if input_state.press:
                result.tap_times_s.append(input_state.press.time_s)
                remaining_patch_frames = PATCH_FRAME_COUNT
            scene = patch_on_scene if remaining_patch_frames > 0 else patch_off_scene
            input_state = yield scene._replace(
                offset=input_state.position or (0.0, 0.0), play_sound=is_tap and len(result.tap_times_s) == 1
            )
            if is_tap and self._patch:
                result.patch_times_s.append(input_state.flip_s)
            remaining_patch_frames -= 1
            result.frame_count += 1
            result.dropped_frame_count += input_state.dropped_frame_count
        if input_state.press:
            result.tap_times_s.append(input_state.press.time_s)
        result.memory_mb = psutil.Process().memory_info().rss / 1e6
        return result

    def confirm_tap_count(self, tap_count: int) -> SceneGenerator[bool]:
        text = f"dbayes counted {tap_count}. Are you sure that you made {TAPS_PER_ROUND} taps?"
        page = self.pages.make_page("a different count", text, "Y = yes, sure        R = not sure; repeat the round")
        return (yield from wait_for_key(page, "y", "r")) == "y"
