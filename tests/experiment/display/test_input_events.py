"""Press timestamps, with a fake pyglet window and simulated vsync."""

import numpy as np
import pytest

from dbayes.calibration.geometry import ScreenScale
from dbayes.experiment.display.input_events import InputHandler
from dbayes.experiment.engine.scene import get_press_since

FRAME_S = 1 / 60


class FakeWindow:
    """A pyglet window with one press. A flip blocks, so the press is dispatched only after the flip."""

    def __init__(self, press_s):
        self.now_s, self.press_s = 0.0, press_s

    def push_handlers(self, handlers):
        self.handlers = handlers

    def set_mouse_visible(self, visible):
        pass

    def dispatch_events(self):
        self.now_s += 0.0002
        if self.press_s <= self.now_s:
            self.press_s = np.inf
            self.handlers.on_mouse_press(10, 10, 1, 0)


def simulate_press(press_s, go_frame=3):
    handle = FakeWindow(press_s)
    input_handler = InputHandler(handle, ScreenScale(100, 100, 100, 100), None, lambda: handle.now_s)
    for frame in range(1, 20):
        handle.now_s = flip_s = round(frame * FRAME_S, 4)
        input_handler.poll_events(preceding_flip_s=flip_s)
        input_state = input_handler.pop_input_state(flip_s, dropped_frame_count=0)
        if frame >= go_frame and (press := get_press_since(input_state, round(go_frame * FRAME_S, 4))):
            return press
    return None


@pytest.mark.parametrize("press_time_frames", [2.05, 2.5, 2.99])
def test_press_during_go_flip_is_ignored(press_time_frames):
    assert simulate_press(press_time_frames * FRAME_S) is None


def test_press_timestamps_after_go_are_unbiased():
    times_s = np.random.default_rng(0).uniform(3.05, 15, 300) * FRAME_S
    errors_s = np.array([simulate_press(time_s).time_s - time_s for time_s in times_s])
    assert abs(errors_s.mean()) < 0.001 and np.abs(errors_s).max() < 0.52 * FRAME_S
