"""A simulated 60 Hz display with vsync, pen motion and presses, on a virtual clock."""

from collections import deque

import numpy as np

from dbayes.calibration.geometry import ScreenScale
from dbayes.experiment.display.input_events import InputHandler
from dbayes.experiment.display.pacing import FramePacer
from dbayes.experiment.engine.scene import Disc, Scene, make_drawable

FRAME_S = 1 / 60
TRACKING_SCENE = Scene("respond", moving=(make_drawable(Disc(1), "#ffffff", (0, 0)),))


class SimulatedScreen:
    """A fake display and pyglet window. The pen's x coordinate equals the time at which it was sampled.

    A frame must be submitted `lead_time_s` before its refresh. Refresh times have Gaussian jitter with SD `jitter_s`,
    and each sleep overshoots by 0.2 ms on average.
    """

    def __init__(self, seed, jitter_s=0.0005, lead_time_s=0.0, press_times_s=()):
        self.rng, self.jitter_s, self.lead_time_s = np.random.default_rng(seed), jitter_s, lead_time_s
        self.now_s, self.refresh_count, self.dropped_frame_count, self.press_times_s = 0.0, 0, 0, deque(press_times_s)
        self.input_handler = InputHandler(self, ScreenScale(2, 2, 2, 2), None, self.get_time_s)
        self.pacer = FramePacer(
            self.flip_buffers, self.input_handler, self.get_time_s, self.advance_clock, FRAME_S, vsync=True
        )

    def get_time_s(self):
        return self.now_s

    def advance_clock(self, seconds):
        self.now_s += seconds + self.rng.exponential(0.0002)

    def draw_frame(self):
        self.now_s += 0.0002

    def flip_buffers(self):
        while True:
            self.refresh_count += 1
            refresh_s = self.refresh_count * FRAME_S + self.rng.normal(0, self.jitter_s)
            if refresh_s >= self.now_s + self.lead_time_s:
                self.now_s = refresh_s
                return
            self.dropped_frame_count += 1

    def push_handlers(self, handlers):
        self.handlers = handlers

    def set_mouse_visible(self, visible):
        pass

    def dispatch_events(self):
        self.now_s += 0.00003
        while self.press_times_s and self.press_times_s[0] <= self.now_s:
            self.press_times_s.popleft()
            self.handlers.on_mouse_press(self.now_s + 0.5, 0, 1, 0)
        self.handlers.on_mouse_motion(self.now_s + 0.5, 0)


def measure_tracking(frame_count, seed=0, conventional=False, **screen_options):
    """Return the mean age of the pen position at the flip, the mean press timestamp error and the dropped frame count.

    The conventional loop polls once per frame, directly after the flip, and timestamps a press when it polls it.
    """
    rng = np.random.default_rng(seed)
    press_times_s = 20 + np.cumsum(rng.uniform(0.5, 1.5, frame_count // 70))
    press_times_s = press_times_s[
        press_times_s < frame_count * FRAME_S - 1
    ]  # so that the last press is delivered before the end
    screen = SimulatedScreen(seed, press_times_s=press_times_s, **screen_options)
    if not conventional:
        screen.pacer.measure_margin(screen.draw_frame)
    margin_s, screen.dropped_frame_count, sample_time_s, ages_s, timestamps_s = (
        screen.pacer.margin_s,
        0,
        screen.now_s,
        [],
        [],
    )
    for _ in range(frame_count):
        screen.draw_frame()
        if conventional:
            screen.flip_buffers()
            flip_s = screen.now_s
            screen.input_handler.poll_events()
            input_state = screen.input_handler.pop_input_state(flip_s, 0)
        else:
            input_state = screen.pacer.present_frame(TRACKING_SCENE)
        ages_s.append(input_state.flip_s - sample_time_s)
        sample_time_s = input_state.position[0]
        if input_state.press:
            timestamps_s.append(screen.now_s if conventional else input_state.press.time_s)
    errors_s = np.abs(np.subtract(timestamps_s, press_times_s))
    assert len(timestamps_s) == len(press_times_s), "the timestamp count differs from the press count"
    return {
        "age_s": np.mean(ages_s),
        "error_s": errors_s.mean(),
        "dropped": screen.dropped_frame_count,
        "margins_s": (margin_s, screen.pacer.margin_s),
    }
