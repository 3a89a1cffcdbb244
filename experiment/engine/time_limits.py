"""Viewing time limit and response deadline, shared by both tasks."""

import math
from collections.abc import Callable
from typing import Any

from dbayes.experiment.engine.scene import (
    InputState,
    PressEvent,
    Scene,
    SceneGenerator,
    compute_last_flip_s,
    get_press_since,
)

DOTS_OFF = "dots_off"


def limit_viewing_time(
    scenes: SceneGenerator[dict[str, Any]], viewing_s: float | None, frame_s: float, hide_dots: Callable[[Scene], Scene]
) -> SceneGenerator[dict[str, Any]]:
    """Wrap `scenes` so that the dots are hidden after `viewing_s`, and add `viewed_s` to the returned record."""
    if viewing_s is None:
        return (yield from scenes)
    input_state = yield next(scenes)
    onset_s, dots_off_s = input_state.flip_s, None
    end_s = compute_last_flip_s(onset_s, viewing_s, frame_s)
    while True:
        try:
            scene = scenes.send(input_state)
        except StopIteration as stop:
            record: dict[str, Any] = stop.value
            return record | {"viewed_s": round((dots_off_s or input_state.flip_s) - onset_s, 4)}
        if input_state.flip_s < end_s:
            input_state = yield scene._replace(end_time_s=min(scene.end_time_s or math.inf, end_s))
        else:
            # A virtual clock must not skip the first frame without dots.
            input_state = yield hide_dots(scene)._replace(
                event=DOTS_OFF, end_time_s=scene.end_time_s if dots_off_s else input_state.flip_s
            )
            dots_off_s = dots_off_s or input_state.flip_s


class Deadline:
    """The response window, which opens at `go_s`. If `deadline_s` is None, it never expires."""

    def __init__(self, go_s: float, deadline_s: float | None) -> None:
        self._go_s = go_s
        self.expiry_s = None if deadline_s is None else go_s + deadline_s

    def get_valid_press(self, input_state: InputState) -> PressEvent | None:
        press = get_press_since(input_state, self._go_s)
        return press if press and (self.expiry_s is None or press.time_s <= self.expiry_s) else None

    def has_expired(self, input_state: InputState) -> bool:
        return self.expiry_s is not None and input_state.flip_s >= self.expiry_s
