"""The PsychoPy front end: a window, its input events and its clock. No other module imports PsychoPy."""

import gc
import platform
import re
import signal
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple

from dbayes.calibration.checks.display import RefreshMeasurement, check_screen, check_window_screen, measure_refresh
from dbayes.calibration.checks.result import CheckResult, enforce_checks
from dbayes.calibration.geometry import ScreenScale
from dbayes.conditions.design.protocol import Display
from dbayes.conditions.errors import UserError
from dbayes.conditions.storage.rig import Rig
from dbayes.experiment.display.audio import AudioPlayer
from dbayes.experiment.display.input_events import InputHandler
from dbayes.experiment.display.pacing import FramePacer
from dbayes.experiment.display.raster import Rasterizer
from dbayes.experiment.engine.scene import Drawable, InputState, Scene

WINDOWED_SCREEN_FRACTION = 0.8


class NoDisplayError(UserError):
    # pilot.sh falls back to the demo on this exit code.
    exit_code = 3


class _Libraries(NamedTuple):
    visual: Any
    pyglet: Any


@cache
def _import_libraries() -> _Libraries:
    """Import PsychoPy and pyglet on first use, because importing them takes seconds and opens the display."""
    try:
        from psychopy import logging, prefs

        # Without DPI awareness, Windows resamples a scaled (e.g. 125 %) screen. 2 is per monitor; 1 is primary only.
        prefs.hardware["highDPI"] = 2
        logging.console.setLevel(logging.ERROR)
        import pyglet
        from psychopy import visual
    except Exception as error:
        if type(error).__name__ == "NoSuchDisplayException":
            raise NoDisplayError(
                "Cannot open a window: no display is available. Run this command on a desktop."
            ) from None
        raise make_startup_error("PsychoPy could not be loaded", error) from error
    if sys.platform == "darwin" and int(platform.mac_ver()[0].partition(".")[0]) < 14:
        # Every flip would wait for a display link, which macOS before 14 lacks. Unsetting this class disables the wait.
        from psychopy.visual.backends import pygletbackend

        pygletbackend.RefreshEventHandlerMacOS = None
    return _Libraries(visual, pyglet)


def make_startup_error(summary: str, error: Exception) -> UserError:
    if not re.search(r"GL|fontconfig|[Cc]ontext|Config", repr(error)):
        hint = "Reinstall dbayes, and check that a virus scanner or a lab policy does not block its files."
    elif sys.platform == "linux":
        hint = "Update the graphics driver or, on Debian, run 'sudo apt install libgl1 libglu1-mesa libfontconfig1'."
    else:
        hint = "Update the graphics driver, and do not use a remote desktop."
    return UserError(f"{summary} ({type(error).__name__}: {error}). {hint}")


def _get_screens() -> list[Any]:
    return _import_libraries().pyglet.canvas.get_display().get_screens()


def get_screen_sizes() -> list[tuple[int, int]]:
    return [(screen.width, screen.height) for screen in _get_screens()]


class Window:
    def __init__(self, psychopy_window: Any, rig: Rig, display: Display) -> None:
        from dbayes.experiment.display.renderer import Renderer  # importing OpenGL requires a display

        self._window = psychopy_window
        self._handle = psychopy_window.winHandle
        width_px, height_px = psychopy_window.frameBufferSize
        self.size_px = (int(width_px), int(height_px))
        self.overlay: tuple[Drawable, ...] = ()
        self.audio_player: AudioPlayer | None = None
        self._clock_origin_s = time.perf_counter()
        # Derive the scale from the actual framebuffer size, which can differ from the rig profile's.
        self._renderer = Renderer(Rasterizer(ScreenScale(*self.size_px, rig.width_mm, rig.height_mm), display.font))
        # A Retina screen reports the pointer in points, not pixels.
        pointer_screen_scale = ScreenScale(self._handle.width, self._handle.height, rig.width_mm, rig.height_mm)
        self.input_handler = InputHandler(
            self._handle, pointer_screen_scale, _import_libraries().pyglet.window.key, self._get_time_s
        )
        self.refresh: RefreshMeasurement = measure_refresh(self._window.flip)
        self.frame_s = self.refresh.frame_s if self.refresh.vsync else 1 / display.refresh_hz
        self.pacer = FramePacer(
            self._flip_buffers, self.input_handler, self._get_time_s, time.sleep, self.frame_s, self.refresh.vsync
        )
        self.restart_clock()

    @property
    def graphics_description(self) -> str:
        """The graphics card and OpenGL version, for bug reports."""
        info = _import_libraries().pyglet.gl.gl_info
        return f"{info.get_renderer()}, OpenGL {info.get_version()}"

    def restart_clock(self) -> None:
        self._clock_origin_s = time.perf_counter()
        self.pacer.reset_timing()
        self.input_handler.discard_press()

    def measure_margin(self, scene: Scene) -> None:
        """Measure how late in a frame the pen can be sampled. `scene` must cost as much to draw as a trial's."""
        self._renderer.preload_drawables((*scene.fixed, *scene.moving))
        self.pacer.measure_margin(lambda: self._renderer.draw_scene(scene))

    def get_pen_margin_s(self) -> float | None:
        return self.pacer.margin_s

    def preload_drawables(self, drawables: Iterable[Drawable]) -> None:
        self._renderer.preload_drawables(drawables)
        gc.collect()

    def show_scene(self, scene: Scene) -> InputState:
        self._renderer.draw_scene(scene, self.overlay)
        input_state = self.pacer.present_frame(scene)
        if scene.play_sound and self.audio_player:
            self.audio_player.play_sound()
        return input_state

    def pop_sound_failure_count(self) -> int:
        return self.audio_player.pop_failure_count() if self.audio_player else 0

    def _flip_buffers(self) -> None:
        self._window.flip()

    def _get_time_s(self) -> float:
        return round(time.perf_counter() - self._clock_origin_s, 4)


def _move_to_screen(psychopy_window: Any, screen_index: int) -> CheckResult:
    """Move the window to screen `screen_index`, and check the result.

    Some window managers ignore the screen requested for a full-screen window, but accept a later move request.
    """
    handle, target_screen = psychopy_window.winHandle, _get_screens()[screen_index]

    def is_on_target_screen() -> bool:
        x_px, y_px = handle.get_location()
        centre_x_px, centre_y_px = x_px + handle.width / 2, y_px + handle.height / 2
        return (
            0 < centre_x_px - target_screen.x < target_screen.width
            and 0 < centre_y_px - target_screen.y < target_screen.height
        )

    deadline_s = time.perf_counter() + 1
    while not is_on_target_screen() and time.perf_counter() < deadline_s:
        handle.set_location(target_screen.x, target_screen.y)
        psychopy_window.flip()
    return check_window_screen(screen_index, is_on_target_screen())


@contextmanager
def open_window(rig: Rig, display: Display, full_screen: bool) -> Iterator[Window]:
    """Open a full-screen window on the rig's screen, or a scaled-down window on screen 0."""
    sizes = get_screen_sizes()
    screen_index = rig.screen if full_screen else 0
    enforce_checks([check_screen(screen_index, len(sizes))])
    size = sizes[screen_index]
    if not full_screen:
        width_px, height_px = size
        scale_factor = WINDOWED_SCREEN_FRACTION * min(width_px / rig.width_px, height_px / rig.height_px)
        size = (round(rig.width_px * scale_factor), round(rig.height_px * scale_factor))
    try:
        psychopy_window = _import_libraries().visual.Window(
            size, fullscr=full_screen, screen=screen_index, allowGUI=not full_screen, winType="pyglet", units="pix",
            color=display.colours.background, colorSpace="hex", title="dbayes", checkTiming=False,
            autoLog=False, gammaErrorPolicy="ignore",
        )  # fmt: skip
    except Exception as error:
        raise make_startup_error("The window could not be opened", error) from error
    previous_handlers = {
        signal_number: signal.getsignal(signal_number) for signal_number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        psychopy_window.flip()
        # A full collection takes ten frames. Freezing existing objects leaves few for `preload_drawables` to scan.
        gc.collect()
        gc.freeze()
        gc.disable()
        if full_screen and len(sizes) > 1:
            enforce_checks([_move_to_screen(psychopy_window, screen_index)])
        window = Window(psychopy_window, rig, display)
        for signal_number in previous_handlers:
            signal.signal(signal_number, lambda *_: window.input_handler.push_priority_key("signal"))
        yield window
    finally:
        for signal_number, handler in previous_handlers.items():
            signal.signal(signal_number, handler)
        gc.enable()
        psychopy_window.close()
