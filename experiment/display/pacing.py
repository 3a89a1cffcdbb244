"""Frame pacing, with late sampling of the pen position.

A conventional loop samples the pen just after one flip and shows it at the next, one frame later. Rendering here is
fast enough to keep polling until a margin before the next flip. A dropped frame is worse than latency, so the margin is
measured on each rig, increased after any dropped frame, and disabled if it reaches half a frame.
"""

import statistics
from collections.abc import Callable

from dbayes.experiment.display.input_events import InputHandler
from dbayes.experiment.engine.scene import InputState, Scene

POLL_INTERVAL_S = 0.001
# Margins are probed in increasing order until one drops at most MAX_PROBE_DROP_COUNT of PROBE_FRAME_COUNT frames. That
# threshold is estimated more reliably than the one at which drops reach zero.
MARGIN_STEP_S, PROBE_FRAME_COUNT, MAX_PROBE_DROP_COUNT = 0.0005, 60, 6
# The threshold is increased by this multiple of the flip interval's SD, and by at least MIN_SAFETY_S. The resulting
# margin must drop no frames.
SAFETY_SD_MULTIPLE, MIN_SAFETY_S = 4.4, 0.0015
MARGIN_INCREMENT_S = 0.002


class FramePacer:
    """Scheduler of flips and input polling.

    If `margin_s` is None, the pen is sampled once per frame. Without `vsync`, frames are paced by `clock`.
    """

    def __init__(
        self,
        flip: Callable[[], object],
        input_handler: InputHandler,
        clock: Callable[[], float],
        sleep: Callable[[float], object],
        frame_s: float,
        vsync: bool,
    ) -> None:
        self.vsync = vsync
        self.margin_s: float | None = None
        self._flip = flip
        self._input_handler = input_handler
        self._clock = clock
        self._sleep = sleep
        self._frame_s = frame_s
        self.reset_timing()

    def reset_timing(self) -> None:
        self._last_flip_s = self._deadline_s = self._clock()
        self._has_waited = False

    def present_frame(self, scene: Scene) -> InputState:
        """Flip the buffers, and return the input state when the next frame must be drawn."""
        self._flip()
        flip_s = self._clock()
        self._input_handler.poll_events(preceding_flip_s=flip_s)
        if scene.on_flip:
            scene.on_flip(flip_s)
        dropped_frame_count = max(round((flip_s - self._last_flip_s) / self._frame_s) - 1, 0)
        if dropped_frame_count and self._has_waited:
            self._increase_margin()
        self._last_flip_s, self._has_waited = flip_s, False
        if not self.vsync:
            # Advance an absolute deadline, because sleeping for `frame_s` would drift. Reset it after a stall.
            self._deadline_s = max(self._deadline_s + self._frame_s, self._clock())
            self._poll_until(self._deadline_s)

        input_state = self._input_handler.pop_input_state(flip_s, dropped_frame_count)
        # Slow work can follow a press, a key, a sound or a phase's last frame, so do not wait in those cases. For the
        # same reason, a press during the wait is timestamped immediately but delivered only after the next flip.
        is_last_frame = scene.end_time_s is not None and flip_s >= scene.end_time_s
        needs_full_frame = input_state.press or input_state.key or scene.play_sound or is_last_frame
        if self.margin_s is None or needs_full_frame or not (scene.moving and input_state.position):
            return input_state
        self._poll_until(flip_s + self._frame_s - self.margin_s)
        self._has_waited = True
        return input_state._replace(position=self._input_handler.position)

    def measure_margin(self, draw: Callable[[], object]) -> None:
        """Set `margin_s` to the smallest safe margin, if there is one. `draw` must cost as much as a trial's frame."""
        baseline_intervals_s = (
            self._probe_margin(self._frame_s, draw, MAX_PROBE_DROP_COUNT, 2 * PROBE_FRAME_COUNT) if self.vsync else None
        )
        safety_s = (
            max(SAFETY_SD_MULTIPLE * statistics.stdev(baseline_intervals_s), MIN_SAFETY_S)
            if baseline_intervals_s
            else self._frame_s
        )
        threshold_s = 2 * MARGIN_STEP_S
        while self.margin_s is None and (candidate_s := round(threshold_s + safety_s, 4)) < self._frame_s / 2:
            if self._probe_margin(threshold_s, draw, MAX_PROBE_DROP_COUNT) and self._probe_margin(
                candidate_s, draw, max_drop_count=0
            ):
                self.margin_s = candidate_s
            threshold_s += MARGIN_STEP_S
        self.reset_timing()

    def _probe_margin(
        self, margin_s: float, draw: Callable[[], object], max_drop_count: int, frame_count: int = PROBE_FRAME_COUNT
    ) -> list[float] | None:
        """Run `frame_count` frames with `margin_s`, and return the intervals of the flips that were on time.

        Return None as soon as more than `max_drop_count` flips are late.
        """
        self._flip()
        previous_flip_s, intervals_s = self._clock(), []
        for frame_number in range(1, frame_count + 1):
            self._poll_until(previous_flip_s + self._frame_s - margin_s)
            draw()
            self._flip()
            flip_s = self._clock()
            if flip_s - previous_flip_s < 1.5 * self._frame_s:
                intervals_s.append(flip_s - previous_flip_s)
            if frame_number - len(intervals_s) > max_drop_count:
                return None
            previous_flip_s = flip_s
        return intervals_s

    def _increase_margin(self) -> None:
        increased_s = round((self.margin_s or 0) + MARGIN_INCREMENT_S, 4)
        self.margin_s = increased_s if increased_s < self._frame_s / 2 else None

    def _poll_until(self, time_s: float) -> None:
        while (remaining_s := time_s - self._clock()) > 0:
            self._sleep(min(remaining_s, POLL_INTERVAL_S))
            self._input_handler.poll_events()
