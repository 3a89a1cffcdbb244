"""Playback of a replayed trial: in a window, as a PNG strip or as a GIF."""

from bisect import bisect_right
from pathlib import Path

import numpy as np
from PIL import Image

from dbayes.calibration.geometry import ScreenScale
from dbayes.experiment.display.raster import Rasterizer
from dbayes.experiment.display.window import open_window
from dbayes.experiment.engine.frame_loop import FOCUS_LOST
from dbayes.experiment.engine.scene import Drawable, Scene
from dbayes.experiment.replay.trials import Replay

LAST_SCENE_DURATION_S = 2.0
GIF_FRAME_S, GIF_MAX_FRAME_COUNT = 0.04, 500
IMAGE_WIDTH_PX, GAP_PX = 960, 8


class ReplayTimeline:
    """The scenes of a trial, indexed by time from its onset. `annotations` are added from the go signal onwards."""

    def __init__(self, replay: Replay, annotations: tuple[Drawable, ...]) -> None:
        self.rig = replay.task.rig
        self.display = replay.task.display
        self.scenes = []
        for _, scene in replay.scenes:
            fixed = scene.fixed + annotations if scene.phase in ("respond", "feedback") else scene.fixed
            self.scenes.append(Scene(scene.phase, fixed, scene.moving, scene.offset, event=scene.event))
        self._times_s = [timed_scene.time_s - replay.scenes[0].time_s for timed_scene in replay.scenes]
        self.duration_s = self._times_s[-1] + LAST_SCENE_DURATION_S

    def get_scene(self, time_s: float) -> Scene:
        return self.scenes[max(bisect_right(self._times_s, time_s) - 1, 0)]


def play_in_window(timeline: ReplayTimeline) -> None:
    """Play the trial in a loop until a key is pressed or the window is closed."""
    with open_window(timeline.rig, timeline.display, full_screen=False) as window:
        input_state = window.show_scene(timeline.get_scene(0))
        while input_state.key in (None, FOCUS_LOST):
            input_state = window.show_scene(timeline.get_scene(input_state.flip_s % timeline.duration_s))


def save_strip(timeline: ReplayTimeline, path: Path) -> None:
    """Save the last frame of each phase, side by side in one image."""
    last_scenes = {
        (scene.phase, scene.event): scene for scene in timeline.scenes if scene.phase not in ("home", "hold")
    }
    images = _render_scenes(timeline, list(last_scenes.values()))
    stride_px = IMAGE_WIDTH_PX + GAP_PX
    strip = Image.new("RGB", (stride_px * len(images) - GAP_PX, images[0].height), "white")
    for index, image in enumerate(images):
        strip.paste(image, (stride_px * index, 0))
    strip.save(path)


def save_gif(timeline: ReplayTimeline, path: Path) -> None:
    step_s = max(GIF_FRAME_S, timeline.duration_s / GIF_MAX_FRAME_COUNT)
    first_image, *other_images = _render_scenes(
        timeline, [timeline.get_scene(time_s) for time_s in np.arange(0, timeline.duration_s, step_s)]
    )
    first_image.save(path, save_all=True, append_images=other_images, duration=round(1000 * step_s), loop=0)


def _render_scenes(timeline: ReplayTimeline, scenes: list[Scene]) -> list[Image.Image]:
    rasterizer = Rasterizer(ScreenScale.from_rig(timeline.rig, IMAGE_WIDTH_PX), timeline.display.font)
    # Most consecutive scenes are equal, so render each distinct scene once.
    images = {scene: rasterizer.render_scene(scene, timeline.display.colours.background) for scene in set(scenes)}
    return [images[scene] for scene in scenes]
