"""Pen, keyboard and focus events of a pyglet window.

Event handlers receive every press with its position, whereas polling the button state misses presses shorter than a
frame. A handler that returns True stops the event from reaching PsychoPy's unbounded buffers.
"""

import sys
from collections import deque
from collections.abc import Callable
from types import ModuleType
from typing import Any

from dbayes.calibration.geometry import ScreenScale
from dbayes.experiment.engine.frame_loop import FOCUS_LOST
from dbayes.experiment.engine.response_mapping import Point
from dbayes.experiment.engine.scene import InputState, PressEvent

_TIP_BUTTON = 1
_KEY_NAMES = {"return": "enter", "num_enter": "enter"}
_X11_KEYCODE_LETTERS = {33: "p", 29: "y", 57: "n"}
_ARROW_KEYS = ("left", "right", "up", "down")
# pyglet's y coordinate starts at 1 instead of 0: for all events on Windows, and for presses on Linux.
_MOTION_Y_OFFSET_PX = 1 if sys.platform == "win32" else 0
_PRESS_Y_OFFSET_PX = 0 if sys.platform == "darwin" else 1
# The resolution of logged times.
_TIME_RESOLUTION_S = 0.0001


class InputHandler:
    """The window's event handlers and the input that they have buffered.

    `key_module` is `pyglet.window.key`. `pointer_scale` multiplies the pen's x and y distances from the screen centre.
    """

    def __init__(self, handle: Any, scale: ScreenScale, key_module: ModuleType, clock: Callable[[], float]) -> None:
        self.pointer_scale: Point = (1.0, 1.0)
        self._handle = handle
        self._scale = scale
        self._key_symbols = key_module
        self._clock = clock
        self.position: Point | None = None
        self._press: PressEvent | None = None
        self._key_queue: deque[str] = deque()
        self._last_poll_s = clock()
        self._preceding_flip_s: float | None = None
        self._must_hide_cursor = False
        handle.push_handlers(self)
        handle.set_mouse_visible(False)

    def poll_events(self, preceding_flip_s: float | None = None) -> None:
        """Dispatch pending events.

        Directly after a flip, pass its time as `preceding_flip_s`: all pending events occurred before that frame was
        visible.
        """
        self._preceding_flip_s = preceding_flip_s
        self._handle.dispatch_events()
        self._preceding_flip_s, self._last_poll_s = None, self._clock()
        if self._must_hide_cursor:
            # Windows restores the system cursor on focus, which would reveal the population mean. Hiding it
            # inside `on_activate` is too early to take effect.
            self._handle.set_mouse_platform_visible(False)
            self._must_hide_cursor = False

    def pop_input_state(self, flip_s: float, dropped_frame_count: int) -> InputState:
        """Return the current input state, consuming the buffered press and the oldest key."""
        input_state = InputState(
            flip_s,
            self.position,
            self._press,
            dropped_frame_count,
            self._key_queue.popleft() if self._key_queue else None,
        )
        self._press = None
        return input_state

    def discard_press(self) -> None:
        self._press, self._last_poll_s = None, self._clock()

    def push_priority_key(self, key: str) -> bool:
        self._key_queue.appendleft(key)
        return True

    def on_mouse_motion(self, x: float, y: float, *_: object) -> bool:
        self.position = self._convert_to_mm(x, y - _MOTION_Y_OFFSET_PX)
        return True

    on_mouse_drag = on_mouse_motion

    def on_mouse_press(self, x: float, y: float, button: int, _: int) -> bool:
        self.position = self._convert_to_mm(x, y - _PRESS_Y_OFFSET_PX)
        if self._press is None:
            self._press = PressEvent(self._estimate_press_time_s(), *self.position, barrel=button != _TIP_BUTTON)
        return True

    def on_mouse_release(self, *_: object) -> bool:
        return True

    def on_key_press(self, symbol: int, _: int) -> bool:
        if (name := self._get_key_name(symbol)) not in _ARROW_KEYS:
            self._key_queue.append(name)
        return True

    def on_text_motion(self, motion: int) -> bool:
        """Queue arrow keys from this event, which, unlike `on_key_press`, repeats while a key is held."""
        if (name := self._get_key_name(motion)) in _ARROW_KEYS:
            self._key_queue.append(name)
        return True

    def on_activate(self) -> None:
        self._must_hide_cursor = sys.platform == "win32"

    def on_deactivate(self) -> None:
        self.push_priority_key(FOCUS_LOST)

    def on_close(self) -> bool:
        return self.push_priority_key("close button")

    def _estimate_press_time_s(self) -> float:
        """Return the midpoint between the last poll and now, because pyglet events have no timestamp."""
        time_s = round((self._last_poll_s + self._clock()) / 2, 4)
        if self._preceding_flip_s is None:
            return time_s
        return min(time_s, round(self._preceding_flip_s - _TIME_RESOLUTION_S, 4))

    def _convert_to_mm(self, x: float, y: float) -> Point:
        x_mm, y_mm = self._scale.to_mm(x + 0.5, y + 0.5)
        x_scale, y_scale = self.pointer_scale
        return round(x_mm * x_scale, 3), round(y_mm * y_scale, 3)

    def _get_key_name(self, symbol: int) -> str:
        # With a non-Latin layout, pyglet reports the keycode on Linux, and the Latin letter on other systems.
        letter_by_symbol = {
            self._key_symbols.user_key(keycode): letter for keycode, letter in _X11_KEYCODE_LETTERS.items()
        }
        if sys.platform == "linux" and symbol in letter_by_symbol:
            return letter_by_symbol[symbol]
        name: str = self._key_symbols.symbol_string(symbol).lower()
        return _KEY_NAMES.get(name, name)
