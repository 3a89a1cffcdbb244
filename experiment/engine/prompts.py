"""Prompts that wait for the experimenter: pause, quit confirmation and write errors."""

from dbayes.conditions.stimuli.text_templates import TextTemplates
from dbayes.experiment.engine.frame_loop import FOCUS_LOST, PAUSE_KEY, QUIT_KEY, FrameLoop, SessionStopped
from dbayes.experiment.engine.pages import ENTER_KEY, Pages, wait_for_key


class Prompts:
    """Blocking prompts. Each method returns if the session continues, and raises `SessionStopped` otherwise."""

    def __init__(self, frame_loop: FrameLoop, pages: Pages, text: TextTemplates) -> None:
        self._frame_loop = frame_loop
        self._pages = pages
        self._text = text

    def handle_interruption(self, key: str) -> None:
        if key in (PAUSE_KEY, FOCUS_LOST):
            scene = self._pages.make_scene(
                self._text.paused, self._text.focus_lost if key == FOCUS_LOST else "", "paused"
            )
            key = self._frame_loop.run_scenes(wait_for_key(scene, PAUSE_KEY, QUIT_KEY), interrupt_keys=())
        if key == QUIT_KEY:
            self._confirm_quit()

    def handle_write_error(self, error: OSError) -> None:
        if (
            self._prompt_for_key(self._text.cannot_save, "cannot_save", ENTER_KEY, QUIT_KEY, cause=error.strerror)
            == QUIT_KEY
        ):
            self._confirm_quit()

    def _confirm_quit(self) -> None:
        if self._prompt_for_key(self._text.confirm_quit, "confirm_quit", "y", "n", QUIT_KEY) == "y":
            raise SessionStopped("quit")

    def _prompt_for_key(self, template: str, phase: str, *keys: str, **values: object) -> str:
        scene = self._pages.make_scene(template, phase=phase, values=values)
        return self._frame_loop.run_scenes(wait_for_key(scene, *keys), interrupt_keys=())
