"""Run all of `paper` in a real window on a virtual clock, and print measurements as JSON. Used by test_window.py."""

import gc
import json
import sys
from pathlib import Path

import psutil

from dbayes.conditions.storage.session_writing import open_session
from dbayes.experiment.display.raster import Rasterizer
from dbayes.experiment.display.window import open_window
from dbayes.experiment.engine.scene import Text
from dbayes.experiment.engine.session import Apparatus, SessionRunner
from dbayes.experiment.tasks import get_task_types
from helpers.lab import ScriptedFrontEnd, create_lab_session

TRACKING_PHASES = ("preview", "home", "hold", "ready", "respond")
slow_operations, during_tracking, memory_mb, phases = [], [], [], ["blank"]


class RenderingFrontEnd(ScriptedFrontEnd):
    def preload_drawables(self, marks):
        window.preload_drawables(marks)
        memory_mb.append(psutil.Process().memory_info().rss / 1e6)


def render_scene(scene):
    window.show_scene(scene)
    # `slow_operations` holds the operations since the previous frame.
    if scene.phase in TRACKING_PHASES and phases[-1] in TRACKING_PHASES:
        during_tracking.extend(slow_operations)
    slow_operations.clear()
    phases.append(scene.phase)


def record_file_open(event, _):
    if event == "open":
        slow_operations.append("file")


def record_text_rendering(rasterizer, shape, original=Rasterizer.rasterize_shape):
    if isinstance(shape, Text):
        slow_operations.append("text")
    return original(rasterizer, shape)


Rasterizer.rasterize_shape = record_text_rendering
gc.callbacks.append(lambda *_: slow_operations.append("collection"))
sys.addaudithook(record_file_open)
with open_session(create_lab_session(Path(sys.argv[1]))) as writer:
    rig, protocol = writer.manifest.rig, writer.manifest.protocol
    with open_window(rig, protocol.display, full_screen=True) as window:
        window.pacer.vsync = True  # disables clock pacing, so that frames run at full speed
        SessionRunner(writer, Apparatus(RenderingFrontEnd(render_scene), rig)).run_sitting(get_task_types(protocol))
print(json.dumps({"during_tracking": during_tracking, "memory_mb": memory_mb, "frames": len(phases)}))
