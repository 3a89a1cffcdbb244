"""The decision trial (Fig 7): hold the sample on the start square, place it, and observe one new dot."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from dbayes.conditions.design.protocol import Protocol
from dbayes.conditions.design.reward import compute_score, is_above_boundary
from dbayes.conditions.formatting import format_list
from dbayes.conditions.stimuli.population import STIMULUS_DECIMALS
from dbayes.conditions.storage.records import DecisionRow
from dbayes.conditions.storage.rig import Rig
from dbayes.conditions.tasks.decision import DecisionSchedule, get_decision_blocks
from dbayes.experiment.engine.response_mapping import Point, ResponsePolicy, TrialObservation
from dbayes.experiment.engine.scene import (
    Drawable,
    Frame,
    InputState,
    PressEvent,
    Scene,
    SceneGenerator,
    compute_last_flip_s,
    show_for_duration,
)
from dbayes.experiment.engine.task import LayoutError, Record, Task
from dbayes.experiment.engine.time_limits import Deadline
from dbayes.experiment.engine.trial_timing import find_phase_onsets
from dbayes.experiment.tasks.decision_layout import DecisionLayout

# Space required beyond the start square and the boundary, in multiples of the largest SD. Typical set points lie well
# inside both.
MARGIN_SD = 2
# Horizontal noise of a simulated press. It does not affect the score.
HORIZONTAL_NOISE_SD_MM = 6


@dataclass(frozen=True)
class SetPointMapping:
    observation: TrialObservation
    penalty: float
    layout: DecisionLayout

    @property
    def start_position(self) -> Point:
        return self.layout.start_position

    def compute_press_position(self, policy: ResponsePolicy, pen_position: Point, rng: np.random.Generator) -> Point:
        x_mm, y_mm = self.start_position
        x_mm, y_mm = (
            x_mm + rng.normal(0, HORIZONTAL_NOISE_SD_MM),
            y_mm + self.layout.y_direction * policy.choose_set_point_mm(self.observation, self.penalty),
        )
        # A press on the start square is ignored, so shift such a set point horizontally.
        while self.layout.is_on_start_square((round(x_mm, 3), round(y_mm, 3))):
            x_mm += 1
        return x_mm, y_mm


class DecisionTask(Task[DecisionSchedule, DecisionRow]):
    name = "decision"
    phases = ("home", "hold", "ready", "respond")
    row_type = DecisionRow

    @staticmethod
    def describe_design(protocol: Protocol) -> list[str]:
        settings = protocol.decision
        sample_sizes = ", ".join(str(n_points) for n_points in settings.n_points)
        penalties = ", ".join(f"{penalty:g}" for penalty in settings.penalties)
        order = (
            "in the file's order"
            if settings.shuffle_within == "none"
            else f"shuffled within the {settings.shuffle_within}"
        )
        lines = [
            f"Points {sample_sizes} × penalties {penalties}, each × {settings.trials_per_condition}, {order}; boundary "
            f"at {settings.boundary_mm:g} mm {settings.boundary_side} the start."
        ]
        if settings.samples != "random" or settings.passes > 1:
            lines.append(f"Samples: {settings.samples.replace('_', '-')}; passes: {settings.passes}.")
        if settings.blocked_by:
            lines.append(f"In order 1, {DecisionTask.describe_order(protocol, 1)[0]}. That order is balanced.")
        return lines

    @staticmethod
    def describe_order(protocol: Protocol, order: int) -> list[str]:
        settings = protocol.decision
        if not settings.blocked_by:
            return []
        block_types = get_decision_blocks(settings, order)[: len(settings.block_types)]
        return [
            "decision blocks: " + ", then ".join(format_list(map(str, block_type), "and") for block_type in block_types)
        ]

    @staticmethod
    def validate_layout(protocol: Protocol, rig: Rig) -> Iterator[LayoutError]:
        settings, sigma_mm = protocol.decision, protocol.population.sigma_max_mm
        margin_mm = MARGIN_SD * sigma_mm
        height_mm = settings.start_height_mm + settings.boundary_mm + margin_mm
        if height_mm > rig.height_mm:
            yield LayoutError(
                f"the decision task needs {settings.start_height_mm:g} mm below the start + {settings.boundary_mm:g} "
                f"mm to the boundary + {MARGIN_SD} SDs × {sigma_mm:g} mm above it = {height_mm:g} mm, and the screen "
                f"is {rig.height_mm:g} mm high.",
                _suggest_shorter_layout(protocol, rig),
            )
        if settings.start_height_mm < margin_mm:
            yield LayoutError(
                f"dots need {MARGIN_SD} SDs × {sigma_mm:g} mm = {margin_mm:g} mm below the start square, but "
                f"decision.start_height_mm is {settings.start_height_mm:g}.",
                "Increase decision.start_height_mm, or decrease population.sigma_max_mm.",
            )

    @staticmethod
    def get_required_pen_range_mm(protocol: Protocol, rig: Rig) -> Point:
        start_mm = protocol.decision.start_height_mm - rig.height_mm / 2
        return 0.0, max(-start_mm, start_mm + protocol.decision.boundary_mm)

    @staticmethod
    def needs_sound(protocol: Protocol) -> bool:
        return protocol.decision.feedback and protocol.sound.volume > 0

    def find_largest_trial_index(self) -> int:
        """Return the index of the largest sample, with ties broken by the most negative penalty."""
        return max(
            range(len(self.schedule)), key=lambda index: (self.schedule.n_points[index], -self.schedule.penalty[index])
        )

    @cached_property
    def layout(self) -> DecisionLayout:
        return DecisionLayout(self.protocol, self.rig)

    def get_preload_drawables(self, total_score: float) -> tuple[Drawable, ...]:
        return (*self.labels, *self.layout.all_drawables, *self.layout.make_total_label(total_score))

    def get_foreperiod_s(self, index: int) -> float:
        return float(self.schedule.ready_s[index])

    def get_condition(self, index: int) -> Record:
        return {"n_points": int(self.schedule.n_points[index]), "penalty": float(self.schedule.penalty[index])}

    def make_dots(self, x_mm: list[float], y_mm: list[float], colour: str) -> Drawable:
        return super().make_dots(x_mm, [self.layout.y_direction * y for y in y_mm], colour)

    def hide_dots(self, dots: Drawable, scene: Scene) -> Scene:
        """Replace the dots with the cursor, so that the pen position stays visible."""
        return scene._replace(moving=self.layout.cursor)

    def run_response_phases(
        self, dots: Drawable, index: int, input_state: InputState, total_score: float
    ) -> SceneGenerator[Record]:
        layout, penalty = self.layout, float(self.schedule.penalty[index])
        response_mapping = SetPointMapping(self.get_observation(index), penalty, layout)
        fixed = (*self.labels, *layout.static_drawables[penalty], *layout.make_total_label(total_score))
        before_go_drawables = (dots,) if self.protocol.pen.marker == "never" else (dots, *layout.cursor)
        after_go_drawables = (dots, *layout.cursor) if self.protocol.pen.marker == "always" else (dots,)

        prompt = layout.hold_prompt
        while True:
            input_state = yield from self._wait_for_start_square(
                Scene("home", (*fixed, prompt), before_go_drawables, response_mapping=response_mapping), input_state
            )
            hold_scene = Scene("hold", (*fixed, prompt), before_go_drawables, response_mapping=response_mapping)
            input_state = yield from self._hold_on_start_square(hold_scene, input_state, self.protocol.decision.hold_s)
            if not layout.is_on_start_square(input_state.position):
                continue
            ready_scene = Scene(
                "ready", (*fixed, layout.ready_boundary), before_go_drawables, response_mapping=response_mapping
            )
            input_state = yield from self._hold_on_start_square(ready_scene, input_state, self.get_foreperiod_s(index))
            if layout.is_on_start_square(input_state.position):
                break
            prompt = layout.too_early_prompt

        response_scene = Scene(
            "respond", (*fixed, layout.go_boundary), after_go_drawables, response_mapping=response_mapping
        )
        input_state = yield response_scene._replace(offset=input_state.position or layout.start_position)
        deadline = Deadline(input_state.flip_s, self.settings.deadline_s)
        # Ignore presses on the start square, which a pen resting there produces by accident.
        while not (press := deadline.get_valid_press(input_state)) or layout.is_on_start_square(press.position):
            if deadline.has_expired(input_state):
                return self._get_stimulus_record(index, input_state.position or layout.start_position) | {
                    "missed": 1,
                    "score": 0,
                }
            input_state = yield response_scene._replace(
                offset=input_state.position or layout.start_position, end_time_s=deadline.expiry_s
            )
        return self._get_stimulus_record(index, press.position) | self._compute_response_record(index, press)

    def compute_frame_columns(self, index: int, frames: list[Frame]) -> Record:
        onsets = find_phase_onsets(frames)
        transitions = list(pairwise(onset.phase for onset in onsets))
        last_ready_onset = [onset for onset in onsets if onset.phase == "ready"][-1]
        return super().compute_frame_columns(index, frames) | {
            "ready_onset_s": last_ready_onset.input_state.flip_s,
            "early_starts": transitions.count(("ready", "home")),
            "broken_holds": transitions.count(("hold", "home")),
            "stray_presses": len(
                [frame for frame in frames[:-1] if frame.phase == "respond" and frame.input_state.press]
            ),
        }

    def show_feedback(self, row: DecisionRow, total_score: float) -> SceneGenerator[InputState]:
        layout, is_penalised = self.layout, bool(is_above_boundary(self.protocol.decision, row.outcome_y_mm or 0.0))
        feedback_drawables = (
            *layout.make_total_label(total_score),
            layout.go_boundary,
            layout.make_score_label(row.score or 0.0, is_penalised),
        )
        scene = Scene(
            "feedback",
            fixed=(*self.labels, *layout.static_drawables[row.penalty], *feedback_drawables),
            moving=(
                self.make_dots(*self.schedule.get_sample(row.trial - 1), self.colours.dots),
                self.make_feedback_dots(row),
            ),
            offset=layout.get_set_point_position(row),
            play_sound=is_penalised,
        )
        return show_for_duration(scene, self.settings.feedback_s, self.frame_s)

    def _get_stimulus_record(self, index: int, last_position: Point) -> Record:
        settings, (x_mm, y_mm) = self.protocol.decision, last_position
        record = self.get_stimulus_columns(index, centre=(x_mm, self.layout.y_direction * y_mm)) | self.get_condition(
            index
        )
        if settings.samples != "random" or settings.passes > 1:
            record["sample_number"] = int(self.schedule.sample_number[index])
            record["twin"] = str(self.schedule.twin[index]) or None
        return record | {"boundary_side": settings.boundary_side, "ready_s": self.get_foreperiod_s(index)}

    def _compute_response_record(self, index: int, press: PressEvent) -> Record:
        start_x_mm, start_y_mm = self.layout.start_position
        set_x_mm = round(press.x_mm - start_x_mm, STIMULUS_DECIMALS)
        set_point_mm = round(self.layout.y_direction * (press.y_mm - start_y_mm), STIMULUS_DECIMALS)
        outcome_y_mm = round(set_point_mm + self.schedule.feedback_y_mm[index].item(), STIMULUS_DECIMALS)
        penalty = float(self.schedule.penalty[index])
        return {
            "set_point_mm": set_point_mm,
            "set_x_mm": set_x_mm,
            "outcome_y_mm": outcome_y_mm,
            "outcome_x_mm": round(set_x_mm + self.schedule.feedback_x_mm[index].item(), STIMULUS_DECIMALS),
            "score": round(float(compute_score(self.protocol.decision, outcome_y_mm, penalty)), STIMULUS_DECIMALS),
        }

    def _wait_for_start_square(self, scene: Scene, input_state: InputState) -> SceneGenerator[InputState]:
        while True:
            input_state = yield scene._replace(offset=input_state.position or (0.0, 0.0))
            if self.layout.is_on_start_square(input_state.position):
                return input_state

    def _hold_on_start_square(
        self, scene: Scene, input_state: InputState, duration_s: float
    ) -> SceneGenerator[InputState]:
        """Show `scene` until `duration_s` has elapsed or the pen leaves the start square."""
        input_state = yield scene._replace(offset=input_state.position or self.layout.start_position)
        end_s = compute_last_flip_s(input_state.flip_s, duration_s, self.frame_s)
        while self.layout.is_on_start_square(input_state.position) and input_state.flip_s < end_s:
            input_state = yield scene._replace(
                offset=input_state.position or self.layout.start_position, end_time_s=end_s
            )
        return input_state


def _suggest_shorter_layout(protocol: Protocol, rig: Rig) -> str:
    """Return a hint for fitting the screen height.

    Lowering `start_height_mm` is preferred to lowering `boundary_mm`, because it does not change the decision problem.
    """
    settings, margin_mm = protocol.decision, MARGIN_SD * protocol.population.sigma_max_mm
    start_mm = math.floor(rig.height_mm - settings.boundary_mm - margin_mm)
    boundary_mm = math.floor(rig.height_mm - math.ceil(margin_mm) - margin_mm)
    if start_mm >= margin_mm:
        yaml_line = f"decision: {{start_height_mm: {start_mm}}}"
    elif boundary_mm > margin_mm:
        yaml_line = f"decision: {{start_height_mm: {math.ceil(margin_mm)}, boundary_mm: {boundary_mm}}}"
    else:
        return "Decrease population.sigma_max_mm, or use a taller screen."
    return f"Use a taller screen, or add this line to the protocol: {yaml_line}"
