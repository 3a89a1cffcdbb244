"""Opening of the full-screen window and its pre-flight checks, shared by `run`, `check` and `test-rig`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from dbayes.calibration.checks.display import check_pen_margin, check_refresh, check_resolution
from dbayes.calibration.checks.result import CheckResult
from dbayes.calibration.geometry import compute_pointer_scale
from dbayes.conditions.design.protocol import Protocol
from dbayes.conditions.storage.rig import Rig
from dbayes.experiment.display.audio import AudioPlayer
from dbayes.experiment.display.window import Window, open_window
from dbayes.experiment.engine.scene import Scene
from dbayes.experiment.engine.task import AnyTask
from dbayes.experiment.setup.example_screens import make_example_screens


def make_audio_player(protocol: Protocol, task_types: list[type[AnyTask]]) -> AudioPlayer | None:
    return AudioPlayer(protocol.sound) if any(task_type.needs_sound(protocol) for task_type in task_types) else None


def _make_benchmark_scene(protocol: Protocol, rig: Rig) -> Scene:
    """Return the trial scene with the most drawables, recoloured to the background so that it is invisible."""
    scenes = [scene for scene in make_example_screens(protocol, rig).values() if scene.moving]
    scene = max(scenes, key=lambda candidate: len(candidate.fixed))
    fixed, moving = (
        tuple(replace(drawable, colour=protocol.display.colours.background) for drawable in drawables)
        for drawables in (scene.fixed, scene.moving)
    )
    return Scene("blank", fixed, moving, scene.offset)


@contextmanager
def open_lab_window(
    protocol: Protocol, rig: Rig, audio_player: AudioPlayer | None
) -> Iterator[tuple[Window, list[CheckResult]]]:
    with open_window(rig, protocol.display, full_screen=True) as window:
        window.input_handler.pointer_scale = compute_pointer_scale(rig, protocol.pen.gain)
        window.audio_player = audio_player
        checks = [check_resolution(rig, *window.size_px), check_refresh(window.refresh, protocol.display.refresh_hz)]
        if window.refresh.vsync:
            window.measure_margin(_make_benchmark_scene(protocol, rig))
            checks.append(check_pen_margin(window.get_pen_margin_s()))
        if audio_player:
            checks.append(audio_player.device_check)
        yield window, checks
