"""`dbayes calibrate`: measure a rig and save its profile."""

import re
from datetime import date
from itertools import count

from dbayes.calibration.checks.display import check_refresh
from dbayes.calibration.profiles import load_rig, save_rig
from dbayes.conditions.design.protocol_files import load_protocol
from dbayes.conditions.errors import UserError
from dbayes.conditions.storage.rig import Rig
from dbayes.experiment.display.audio import AudioPlayer
from dbayes.experiment.display.window import get_screen_sizes, open_window
from dbayes.experiment.engine.frame_loop import QUIT_KEY, FrameLoop, SessionStopped, TrialInterrupted
from dbayes.experiment.engine.response_mapping import Point
from dbayes.experiment.setup.calibration_wizard import CalibrationWizard


def calibrate_rig(name: str, tablet_option: str | None, viewing_distance_mm: float) -> None:
    if name == "paper" or not re.fullmatch(r"[A-Za-z0-9-]{1,40}", name):
        raise UserError(f"--name {name}: use 1 to 40 letters, digits and hyphens; 'paper' is reserved.")
    tablet_mm, screen_sizes_px = _parse_tablet_size(tablet_option), get_screen_sizes()
    for attempt in count():
        screen_index = attempt % len(screen_sizes_px)
        if rig := _calibrate_screen(screen_index, screen_sizes_px, tablet_mm):
            path = save_rig(rig.model_copy(update={"name": name, "viewing_distance_mm": viewing_distance_mm}))
            print(f"Saved {path}. 'dbayes run' now uses it.")
            return


def _calibrate_screen(screen_index: int, screen_sizes_px: list[tuple[int, int]], tablet_mm: Point | None) -> Rig | None:
    """Run the wizard on one screen. Return None if the experimenter rejects that screen."""
    protocol, paper_rig = load_protocol("paper"), load_rig("paper")
    width, height = screen_sizes_px[screen_index]
    nominal_width_mm = max(paper_rig.width_mm, paper_rig.height_mm * width / height)
    nominal_rig = paper_rig.model_copy(
        update={"screen": screen_index, "width_mm": nominal_width_mm, "height_mm": nominal_width_mm * height / width}
    )
    with open_window(nominal_rig, protocol.display, full_screen=True) as window:
        width_px, height_px = window.size_px
        nominal_rig = nominal_rig.model_copy(update={"width_px": width_px, "height_px": height_px})
        wizard = CalibrationWizard(nominal_rig, protocol.display)
        frame_loop, interrupt_keys = FrameLoop(window, protocol.pen.double_tap_s), (QUIT_KEY,)
        try:
            if not frame_loop.run_scenes(wizard.confirm_screen(len(screen_sizes_px)), interrupt_keys):
                return None
            wizard.checks["timing"] = check_refresh(window.refresh, expected_hz=None)
            width_mm, height_mm = frame_loop.run_scenes(wizard.calibrate_screen_size(), interrupt_keys)
            tablet = frame_loop.run_scenes(wizard.calibrate_tablet(tablet_mm), interrupt_keys)
            window.audio_player = AudioPlayer(protocol.sound)
            frame_loop.run_scenes(wizard.check_sound(window.audio_player), interrupt_keys)
            frame_loop.run_scenes(wizard.show_summary(), interrupt_keys)
        except (TrialInterrupted, SessionStopped):
            raise UserError("Calibration was stopped, and no profile was saved.") from None
        finally:
            print(*wizard.checks.values(), sep="\n")
    refresh_hz = round(1 / window.refresh.frame_s, 2) if window.refresh.vsync else None
    measurements = {"width_mm": width_mm, "height_mm": height_mm, "tablet": tablet, "refresh_hz": refresh_hz}
    return nominal_rig.model_copy(update=measurements | {"calibrated": date.today()})


def _parse_tablet_size(text: str | None) -> Point | None:
    if text is None:
        return None
    if not (match := re.fullmatch(r"([1-9]\d\d(?:\.\d+)?)\s*[x×]\s*([1-9]\d\d?(?:\.\d+)?)", text.strip())):
        raise UserError(f"--tablet-mm {text}: expected the active area as WIDTHxHEIGHT in mm, for example 216x135.")
    return float(match[1]), float(match[2])
