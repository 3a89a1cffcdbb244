"""CPU time per frame in each task's most expensive phase, compared with two PsychoPy scripts. Requires a display.

Each implementation reads the pen, updates the scene, draws it and logs the frame. The buffer swap is timed separately:
it is the same for all, and under Xvfb it includes the software rendering.
"""

import math
import time

import numpy as np

from dbayes.calibration.profiles import load_rig
from dbayes.conditions.design.protocol_files import load_protocol
from dbayes.conditions.design.schedule import generate_decision_schedule, generate_estimation_schedule
from dbayes.experiment.display.window import open_window
from dbayes.experiment.engine.frame_loop import FrameLoop
from dbayes.experiment.engine.scene import InputState
from dbayes.experiment.tasks.decision import DecisionTask
from dbayes.experiment.tasks.estimation import EstimationTask

FRAME_COUNT = 600
PX_PER_MM = 1920 / 514
PROTOCOL, RIG = load_protocol("paper"), load_rig("paper")


class FlipTimer:
    """A wrapper of the window's flip that times the work between swaps, and moves the pen after each swap."""

    def __init__(self, win):
        self.win, self._flip, self.work_times_s, self.swap_times_s, self._last_flip_s = win, win.flip, [], [], None
        self.fixed_position = None
        win.flip = self.time_flip

    def time_flip(self):
        start_s = time.perf_counter()
        self._flip()
        if self._last_flip_s:
            self.work_times_s.append(start_s - self._last_flip_s)
            self.swap_times_s.append(time.perf_counter() - start_s)
        self._last_flip_s, index, handle = time.perf_counter(), len(self.work_times_s), self.win.winHandle
        handle._mouse_x, handle._mouse_y = self.fixed_position or (
            960 + 350 * math.sin(index / 9),
            700 + 80 * math.cos(index / 7),
        )
        handle.dispatch_event("on_mouse_motion", handle._mouse_x, handle._mouse_y, 1, 1)

    def pop_statistics(self):
        """Return the median work time, its 99th percentile and the median swap time, in ms. Reset the timer."""
        work_ms, swap_ms = (
            np.array(self.work_times_s[-FRAME_COUNT + 20 :]) * 1000,
            np.array(self.swap_times_s[-FRAME_COUNT + 20 :]) * 1000,
        )
        self.work_times_s, self.swap_times_s, self._last_flip_s = [], [], None
        return np.median(work_ms), np.percentile(work_ms, 99), np.median(swap_ms)


def benchmark_dbayes(window, timer, trial_task):
    def limit_response_frames(scenes):
        timer.fixed_position, scene, remaining_count = (960, 224), next(scenes), FRAME_COUNT
        while remaining_count:
            if scene.phase == "respond":
                timer.fixed_position, remaining_count = None, remaining_count - 1
            scene = scenes.send((yield scene))

    window.preload_drawables(trial_task.get_preload_drawables(1234.5))
    index = int(np.argmax(trial_task.schedule.n_points))
    FrameLoop(window, 0.3).run_scenes(limit_response_frames(trial_task.collect_response(index, InputState(0), 1234.5)))
    return timer.pop_statistics()


def benchmark_psychopy_script(win, timer, task, tuned):
    from psychopy import event, visual

    def make_text(content, x, y):
        return visual.TextStim(win, content, pos=(x * PX_PER_MM, y * PX_PER_MM), height=8 * PX_PER_MM, autoLog=False)

    def make_line(x0, y0, x1, y1, colour="lime"):
        return visual.Line(
            win,
            (x0 * PX_PER_MM, y0 * PX_PER_MM),
            (x1 * PX_PER_MM, y1 * PX_PER_MM),
            lineWidth=PX_PER_MM,
            lineColor=colour,
            autoLog=False,
        )

    def make_box(x, y, width, height, colour):
        return visual.Rect(
            win,
            width * PX_PER_MM,
            height * PX_PER_MM,
            pos=(x * PX_PER_MM, y * PX_PER_MM),
            fillColor=colour,
            autoLog=False,
        )

    xys = np.random.default_rng(0).normal(0, 15 * PX_PER_MM, (30, 2))
    if tuned:
        dots = [
            visual.ElementArrayStim(
                win, nElements=30, xys=xys, sizes=3 * PX_PER_MM, elementTex=None, elementMask="circle", autoLog=False
            )
        ]
    else:
        dots = [visual.Circle(win, radius=1.5 * PX_PER_MM, pos=xy, fillColor="white", autoLog=False) for xy in xys]
    if task == "estimation":
        triangles = [
            visual.Polygon(win, 3, 3 * PX_PER_MM, pos=(side * 106 * PX_PER_MM, 0), fillColor="white")
            for side in (-1, 1)
        ]
        static_stimuli = (
            [make_line(-100, y, 100, y) for y in (-10, 10)] + triangles + [make_box(0, -112, 200, 6, "gray")]
        )
        static_stimuli += [
            make_text("0 %", -115, -112),
            make_text("100 %", 120, -112),
            make_text("Chance that a new dot falls between", 0, -126),
        ]
        thumb, readouts = (
            make_box(0, -112, 2, 11, "white"),
            [make_text(f"{percent} %", 0, -98) for percent in range(101 if tuned else 1)],
        )
    else:
        static_stimuli = [
            make_line(-100, 96, 100, 96),
            make_line(-177, -84, -132, 96, "red"),
            make_line(-192, 96, -192, 120, "red"),
        ]
        static_stimuli += [
            make_box(0, -84, 12, 12, "blue"),
            make_text("Penalty: -500", 150, 96),
            make_text("Total: 1234.5", 150, 48),
        ]
        static_stimuli += [make_text("0", -185, -84), make_text("100", -120, 96), make_text("-500", -205, 108)]
    mouse, log = event.Mouse(win=win), []
    for _ in range(FRAME_COUNT):
        x, y = mouse.getPos()
        dynamic_stimuli = []
        if task == "estimation":
            percent = round(min(max(x / PX_PER_MM / 2 + 50, 0), 100))
            thumb.pos = (x, -112 * PX_PER_MM)
            if not tuned:
                readouts[0].text = f"{percent} %"
            dynamic_stimuli = [thumb, readouts[percent if tuned else 0]]
        elif tuned:
            dots[0].fieldPos = (x, y)
        else:
            for dot, xy in zip(dots, xys):
                dot.pos = (xy[0] + x, xy[1] + y)
        for stimulus in static_stimuli + dots + dynamic_stimuli:
            stimulus.draw()
        win.flip()
        log.append((time.perf_counter(), x, y, mouse.getPressed()[0]))
    return timer.pop_statistics()


def main():
    trial_tasks = {
        "estimation": EstimationTask(PROTOCOL, RIG, 1 / 60, generate_estimation_schedule(PROTOCOL, 0), False),
        "decision": DecisionTask(PROTOCOL, RIG, 1 / 60, generate_decision_schedule(PROTOCOL, 0), False),
    }
    with open_window(RIG, PROTOCOL.display, full_screen=True) as window:
        window.pacer.vsync = True  # disables clock pacing
        timer = FlipTimer(window._window)
        for task, trial_task in trial_tasks.items():
            work_ms, p99_ms, swap_ms = benchmark_dbayes(window, timer, trial_task)
            print(
                f"Frame, {task}: {work_ms:.3f} ms, p99 {p99_ms:.3f} ms (a quarter frame is 4.17), swap {swap_ms:.2f} ms"
            )
            for name, tuned in (("conventional", False), ("tuned", True)):
                script_work_ms, _, script_swap_ms = benchmark_psychopy_script(window._window, timer, task, tuned)
                ratio_with_swap = (script_work_ms + script_swap_ms) / (work_ms + swap_ms)
                print(
                    f"  {name} script: {script_work_ms:.2f} ms, {script_work_ms / work_ms:.1f}× ours "
                    f"({ratio_with_swap:.1f}× with the swap)"
                )


if __name__ == "__main__":
    main()
