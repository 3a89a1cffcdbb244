"""The loop that shows a trial's scenes on a front end and records the input state of every frame."""

from collections.abc import Callable, Iterable
from typing import Protocol

from dbayes.conditions.storage.manifest import EndReason
from dbayes.experiment.engine.scene import Drawable, Frame, InputState, Scene, SceneGenerator, T

PAUSE_KEY, QUIT_KEY = "p", "escape"
# Front ends report focus loss, the close button and termination signals as pseudo-keys.
FOCUS_LOST = "focus lost"
STOP_KEYS: dict[str | None, EndReason] = {"close button": "closed", "signal": "signal"}


# Called with the name of a phase or event and its onset time in seconds.
OnsetCallback = Callable[[str, float], None]


class FrontEnd(Protocol):
    """A display and an input device, real or simulated."""

    frame_s: float

    def preload_drawables(self, drawables: Iterable[Drawable]) -> None:
        """Build the resources for `drawables` in advance. Called while the screen is blank."""

    def show_scene(self, scene: Scene) -> InputState:
        """Show `scene` for one frame, and return the input state."""


class SessionStopped(Exception):
    """Raised to end the sitting before its last trial."""

    def __init__(self, end_reason: EndReason) -> None:
        self.end_reason = end_reason


class TrialInterrupted(Exception):
    """Raised when the experimenter presses the pause or quit key, or the window loses focus."""

    def __init__(self, key: str) -> None:
        self.key = key


class FrameLoop:
    def __init__(self, front_end: FrontEnd, double_tap_s: float, on_onset: OnsetCallback | None = None) -> None:
        self.front_end = front_end
        self.input_state = InputState(0.0)
        self.frames: list[Frame] = []
        self._double_tap_s = double_tap_s
        self._last_press_s = float("-inf")
        self.on_onset = on_onset
        self._phase = self._event = ""

    def run_scenes(
        self, scenes: SceneGenerator[T], interrupt_keys: tuple[str, ...] = (PAUSE_KEY, QUIT_KEY, FOCUS_LOST)
    ) -> T:
        """Show each scene and send back the input state, and return the generator's return value.

        Raises `TrialInterrupted` on one of `interrupt_keys`, and `SessionStopped` on one of `STOP_KEYS`.
        """
        scene = next(scenes)
        while True:
            input_state = self._debounce_press(self.front_end.show_scene(self._attach_onset_callback(scene)))
            self.input_state = input_state
            self.frames.append(Frame(scene.phase, input_state))
            if input_state.key in STOP_KEYS:
                raise SessionStopped(STOP_KEYS[input_state.key])
            if input_state.key is not None and input_state.key in interrupt_keys:
                raise TrialInterrupted(input_state.key)
            try:
                scene = scenes.send(input_state)
            except StopIteration as stop:
                result: T = stop.value
                return result

    def _attach_onset_callback(self, scene: Scene) -> Scene:
        """Return `scene` with an `on_flip` that calls `on_onset`, if the scene starts a new phase or event."""
        on_onset = self.on_onset
        if on_onset is None or (scene.phase, scene.event) == (self._phase, self._event):
            return scene
        onset_names = [
            new for new, old in ((scene.phase, self._phase), (scene.event, self._event)) if new and new != old
        ]
        self._phase, self._event = scene.phase, scene.event

        def notify_onsets(flip_s: float) -> None:
            for name in onset_names:
                on_onset(name, flip_s)

        return scene._replace(on_flip=notify_onsets)

    def _debounce_press(self, input_state: InputState) -> InputState:
        if input_state.press is None:
            return input_state
        if input_state.press.time_s - self._last_press_s < self._double_tap_s:
            return input_state._replace(press=None)
        self._last_press_s = input_state.press.time_s
        return input_state
