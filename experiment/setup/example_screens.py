"""One example of every screen in a protocol, for previews and layout validation."""

from collections.abc import Iterable

import numpy as np

from dbayes.conditions.design.protocol import Protocol
from dbayes.conditions.design.schedule import generate_schedule
from dbayes.conditions.storage.records import compute_total_score
from dbayes.conditions.storage.rig import Rig
from dbayes.experiment.engine.frame_loop import FrameLoop
from dbayes.experiment.engine.pages import Pages
from dbayes.experiment.engine.response_mapping import TrialObservation
from dbayes.experiment.engine.scene import InputState, Scene, SceneGenerator
from dbayes.experiment.engine.task import AnyTask
from dbayes.experiment.simulation.front_ends import HeadlessFrontEnd
from dbayes.experiment.simulation.simulated_hand import SimulatedHand
from dbayes.experiment.tasks import get_task_types

# The displayed total score, as a fraction of the maximum.
EXAMPLE_SCORE_FRACTION = 0.7


class _ConstantPolicy:
    def __init__(self, protocol: Protocol) -> None:
        self._boundary_mm = protocol.decision.boundary_mm

    def estimate_probability(self, observation: TrialObservation, lower_mm: float, upper_mm: float) -> float:
        return 0.62

    def choose_set_point_mm(self, observation: TrialObservation, penalty: float) -> float:
        return 0.8 * self._boundary_mm


class _SceneRecorder(HeadlessFrontEnd):
    """A headless front end that records the last scene of each phase."""

    def __init__(self, protocol: Protocol) -> None:
        hand = SimulatedHand(_ConstantPolicy(protocol), np.random.default_rng(0))
        super().__init__(hand, protocol.display.refresh_hz)
        self._frame_loop = FrameLoop(self, double_tap_s=0)
        self._scenes: dict[str, Scene] = {}

    def show_scene(self, scene: Scene) -> InputState:
        self._scenes["-".join(filter(None, (scene.phase, scene.event)))] = scene
        return super().show_scene(scene)

    def capture_page(self, scenes: SceneGenerator[None]) -> Scene:
        self._frame_loop.run_scenes(scenes)
        return self._scenes["page"]

    def capture_trial(self, task: AnyTask, total_score: float) -> dict[str, Scene]:
        self._scenes.clear()
        self._frame_loop.frames.clear()
        index = task.find_largest_trial_index()
        response = self._frame_loop.run_scenes(task.collect_response(index, self._frame_loop.input_state, total_score))
        row = task.make_row(index, response, self._frame_loop.frames, participant="example")
        if outcome := task.show_outcome(row, total_score + compute_total_score([row])):
            self._frame_loop.run_scenes(outcome)
        if task.settings.deadline_s:
            self._frame_loop.run_scenes(task.show_timeout_message())
        # Omit the home phase, which looks the same as the hold phase.
        return {f"{task.name}-{phase}": scene for phase, scene in self._scenes.items() if phase != "home"}


def make_example_screens(protocol: Protocol, rig: Rig) -> dict[str, Scene]:
    recorder, text = _SceneRecorder(protocol), protocol.text
    pages = Pages(protocol, rig, recorder.frame_s)
    total_score = EXAMPLE_SCORE_FRACTION * protocol.max_total_score

    def capture_numbered_pages(name: str, templates: Iterable[str]) -> dict[str, Scene]:
        return {
            f"{name}-{number}": recorder.capture_page(pages.show_page(template))
            for number, template in enumerate(templates, 1)
        }

    screens = capture_numbered_pages("welcome", text.welcome)
    for task_type in get_task_types(protocol):
        settings = protocol.get_task(task_type.name)
        screens |= capture_numbered_pages(f"{task_type.name}-instructions", settings.get_instruction_pages(text))
        screens[f"{task_type.name}-practice"] = recorder.capture_page(pages.show_practice_intro(settings))
        for block in (1, 2):
            screens[f"{task_type.name}-block-{block}"] = recorder.capture_page(pages.show_block_intro(settings, block))
        schedule = generate_schedule(protocol, task_type.name, 1)
        # Extend the deadline, so that the trial is answered and its feedback is captured.
        long_deadline_settings = {
            str(task_type.name): settings.model_copy(update={"deadline_s": settings.deadline_s and 3600})
        }
        screens |= recorder.capture_trial(
            task_type(protocol.model_copy(update=long_deadline_settings), rig, recorder.frame_s, schedule), total_score
        )
    return screens | {
        "paused": pages.make_scene(text.paused, text.focus_lost),
        "confirm-quit": pages.make_scene(text.confirm_quit),
        "cannot-save": pages.make_scene(text.cannot_save, values={"cause": "No space left on device"}),
        "resumed": recorder.capture_page(pages.show_page(text.resumed)),
        "closing": next(pages.show_closing_page(total_score or None, needs_experimenter=True)),
    }
