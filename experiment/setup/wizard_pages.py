"""Page layout and steps shared by calibration and the rig test. Only the experimenter sees these pages."""

from dbayes.calibration.checks.result import CheckResult
from dbayes.conditions.design.protocol import Colours
from dbayes.conditions.storage.rig import Rig
from dbayes.experiment.display.audio import AudioPlayer
from dbayes.experiment.engine.pages import wait_for_key
from dbayes.experiment.engine.scene import Scene, SceneGenerator, Text, make_drawable


class WizardPages:
    def __init__(self, wizard_name: str, rig: Rig, colours: Colours) -> None:
        self._wizard_name = wizard_name
        self._top_mm = rig.height_mm / 2
        self._colours = colours

    def make_page(self, title: str, text: str, key_help: str, text_at_top: bool = False) -> Scene:
        """Make a page with a title, a body and a key legend. `text_at_top` leaves the screen centre empty."""
        drawables = (
            make_drawable(Text(f"{self._wizard_name}: {title}", 9), self._colours.hint, (0, self._top_mm - 20)),
            make_drawable(Text(text, 7, wrap_mm=330), self._colours.text, (0, self._top_mm - 50 if text_at_top else 0)),
            make_drawable(Text(key_help, 6), self._colours.hint, (0, 18 - self._top_mm)),
        )
        return Scene("guide", drawables)

    def run_sound_check(self, audio_player: AudioPlayer) -> SceneGenerator[CheckResult]:
        page = self.make_page(
            "Sound",
            "Did you hear the penalty sound? Set a volume that is unpleasant but safe.",
            "Y = yes        N = no        R = play it again",
        )
        key = "r"
        while audio_player.device_check.passed and key == "r":
            yield page._replace(play_sound=True)
            key = yield from wait_for_key(page, "y", "n", "r")
        if key == "n":
            hint = "Increase the volume, and set the participant's speakers as the default output device."
            return CheckResult("sound", False, "the sound was played but not heard.", hint)
        return audio_player.device_check
