"""Simulated pen input, based only on what is visible on screen."""

import math
from typing import NamedTuple

import numpy as np

from dbayes.experiment.engine.response_mapping import Point, ResponsePolicy
from dbayes.experiment.engine.scene import InputState, PressEvent, Scene

MOVEMENT_DURATION_S = 0.35
READING_DURATION_S = 2.0
MEDIAN_RT_S = 2.5


class _Reach(NamedTuple):
    """A reaching movement that starts at `start_s`, followed by a press at `press_s` unless that is None."""

    origin: Point
    target: Point
    start_s: float
    press_s: float | None

    def get_position(self, time_s: float) -> Point:
        t = min(max((time_s - self.start_s) / MOVEMENT_DURATION_S, 0.0), 1.0)
        progress = t**3 * (10 - 15 * t + 6 * t * t)  # minimum-jerk trajectory
        (x0, y0), (x1, y1) = self.origin, self.target
        return round(x0 + (x1 - x0) * progress, 3), round(y0 + (y1 - y0) * progress, 3)


class SimulatedHand:
    def __init__(self, policy: ResponsePolicy, rng: np.random.Generator) -> None:
        self._policy = policy
        self._rng = rng
        self._position: Point = (0.0, 0.0)
        self._phase = ""
        self._reach: _Reach | None = None

    def get_input_state(self, scene: Scene, time_s: float) -> InputState:
        if scene.phase != self._phase:
            self._phase = scene.phase
            self._reach = self._plan_reach(scene, time_s)
        if self._reach is None:
            return InputState(time_s, self._position)
        self._position = self._reach.get_position(time_s)
        if self._reach.press_s is None or time_s < self._reach.press_s:
            return InputState(time_s, self._position)
        self._reach = None
        return InputState(time_s, self._position, PressEvent(time_s, *self._position))

    def get_next_action_time_s(self, scene: Scene, time_s: float) -> float:
        """Return the earliest time at which the hand can move or press; infinity if no action is planned."""
        reach = self._reach
        if scene.phase != self._phase:
            return time_s
        if reach is None:
            return math.inf
        has_arrived = time_s >= reach.start_s + MOVEMENT_DURATION_S
        return reach.press_s if has_arrived and reach.press_s is not None else reach.start_s

    def _plan_reach(self, scene: Scene, time_s: float) -> _Reach | None:
        if scene.phase == "page":
            return _Reach(
                self._position, self._position, start_s=time_s + READING_DURATION_S, press_s=time_s + READING_DURATION_S
            )
        if scene.phase == "home" and scene.response_mapping and scene.response_mapping.start_position:
            return _Reach(self._position, scene.response_mapping.start_position, start_s=time_s, press_s=None)
        if scene.phase == "respond" and scene.response_mapping:
            target = scene.response_mapping.compute_press_position(self._policy, self._position, self._rng)
            rt_s = max(MEDIAN_RT_S * self._rng.lognormal(0, 0.3), 3 * MOVEMENT_DURATION_S)
            return _Reach(self._position, target, start_s=time_s + rt_s / 2, press_s=time_s + rt_s)
        return None
