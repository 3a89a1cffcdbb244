"""Front ends whose pen input comes from a `SimulatedHand`."""

import math
from collections.abc import Iterable

from dbayes.experiment.engine.frame_loop import FrontEnd
from dbayes.experiment.engine.scene import Drawable, InputState, Scene
from dbayes.experiment.simulation.simulated_hand import SimulatedHand


class HeadlessFrontEnd:
    """A front end without a window. Its virtual clock skips the frames in which nothing can change."""

    def __init__(self, hand: SimulatedHand, refresh_hz: float) -> None:
        self.frame_s = 1 / refresh_hz
        self._hand = hand
        self._frame_index = 0

    def preload_drawables(self, drawables: Iterable[Drawable]) -> None:
        """Do nothing: no resources are needed without a window."""

    def show_scene(self, scene: Scene) -> InputState:
        next_change_s = self._hand.get_next_action_time_s(scene, self._frame_index * self.frame_s)
        if scene.end_time_s is not None:
            next_change_s = min(next_change_s, scene.end_time_s)
        self._frame_index += 1
        if next_change_s < math.inf:
            self._frame_index = max(self._frame_index, math.ceil(next_change_s / self.frame_s))
        flip_s = round(self._frame_index * self.frame_s, 4)
        if scene.on_flip:
            scene.on_flip(flip_s)
        return self._hand.get_input_state(scene, flip_s)


class SimulatedInputWindow:
    """A real window with simulated pen input. Keyboard input still comes from the window."""

    def __init__(self, window: FrontEnd, hand: SimulatedHand) -> None:
        self.frame_s = window.frame_s
        self._window = window
        self._hand = hand

    def preload_drawables(self, drawables: Iterable[Drawable]) -> None:
        self._window.preload_drawables(drawables)

    def show_scene(self, scene: Scene) -> InputState:
        window_state = self._window.show_scene(scene)
        return self._hand.get_input_state(scene, window_state.flip_s)._replace(
            dropped_frame_count=window_state.dropped_frame_count, key=window_state.key
        )
