"""The interval-estimation trial (Fig 4): a sample, then the interval and the response bar, then feedback dots."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dbayes.conditions.design.protocol import Protocol
from dbayes.conditions.stimuli.intervals import compute_half_width
from dbayes.conditions.storage.records import EstimationRow
from dbayes.conditions.storage.rig import Rig
from dbayes.conditions.tasks.estimation import EstimationSchedule, get_estimation_blocks, list_estimation_block_orders
from dbayes.experiment.engine.response_mapping import Point, ResponsePolicy, TrialObservation
from dbayes.experiment.engine.scene import (
    Box,
    Drawable,
    InputState,
    Polygon,
    Scene,
    SceneGenerator,
    make_drawable,
    show_for_duration,
)
from dbayes.experiment.engine.task import SAMPLE_EXTENT_SD, LayoutError, Record, Task
from dbayes.experiment.engine.time_limits import Deadline
from dbayes.experiment.tasks.response_bar import ResponseBar


@dataclass(frozen=True)
class IntervalMapping:
    observation: TrialObservation
    lower_mm: float
    upper_mm: float
    bar: ResponseBar
    start_position = None

    def compute_press_position(self, policy: ResponsePolicy, pen_position: Point, rng: np.random.Generator) -> Point:
        _, pen_y_mm = pen_position
        return self.bar.compute_x_mm(
            policy.estimate_probability(self.observation, self.lower_mm, self.upper_mm)
        ), pen_y_mm


class EstimationTask(Task[EstimationSchedule, EstimationRow]):
    name = "estimation"
    phases = ("preview", "respond")
    row_type = EstimationRow

    @staticmethod
    def describe_design(protocol: Protocol) -> list[str]:
        settings = protocol.estimation
        probabilities = ", ".join(f"{probability:g}" for probability in settings.probabilities)
        lines = [f"Probabilities {probabilities}, each × {settings.repetitions}."]
        for block_number, block in enumerate(list_estimation_block_orders(settings)[0], 1):
            lines.append(f"block {block_number}: {block.n_points} dots, {block.configuration}")
        lines.append("That is order 1. Participants are balanced over:")
        for order in range(1, len(list_estimation_block_orders(settings)) + 1):
            lines.append(f"  order {order} ({'; '.join(EstimationTask.describe_order(protocol, order))})")
        return lines

    @staticmethod
    def describe_order(protocol: Protocol, order: int) -> list[str]:
        blocks = get_estimation_blocks(protocol.estimation, order)
        return [
            f"{n_points} dots: {' '.join(block.configuration for block in blocks if block.n_points == n_points)}"
            for n_points in protocol.estimation.n_points
        ]

    @staticmethod
    def validate_layout(protocol: Protocol, rig: Rig) -> Iterator[LayoutError]:
        display, sigma_mm = protocol.display, protocol.population.sigma_max_mm
        population = protocol.population
        dots_sd = SAMPLE_EXTENT_SD if population.is_gaussian else round(population.sample_limit_mm / sigma_mm, 2)
        extent_sd = max(dots_sd, compute_half_width(population, max(protocol.estimation.probabilities)))
        available_mm = display.bar_below_centre_mm - display.bar_height_mm - 2 * display.text_mm
        if extent_sd * sigma_mm > available_mm:
            yield LayoutError(
                f"the estimation task needs {extent_sd:g} SDs × {sigma_mm:g} mm = {extent_sd * sigma_mm:g} mm below "
                f"the centre, and the bar's read-out begins at {available_mm:g} mm.",
                "Decrease population.sigma_max_mm, or increase display.bar_below_centre_mm.",
            )

    @staticmethod
    def get_required_pen_range_mm(protocol: Protocol, rig: Rig) -> Point:
        return protocol.display.bar_length_mm / 2, 0.0

    def find_largest_trial_index(self) -> int:
        return int(self.schedule.n_points.argmax())

    def get_preload_drawables(self, total_score: float) -> tuple[Drawable, ...]:
        return (*self._triangles, *self._bar.all_drawables)

    def get_foreperiod_s(self, index: int) -> float:
        return self.protocol.estimation.preview_s

    def get_condition(self, index: int) -> Record:
        return {
            "n_points": int(self.schedule.n_points[index]),
            "configuration": str(self.schedule.configuration[index]),
            "probability": float(self.schedule.probability[index]),
        }

    def run_response_phases(
        self, dots: Drawable, index: int, input_state: InputState, total_score: float
    ) -> SceneGenerator[Record]:
        lower_mm, upper_mm = float(self.schedule.lower_mm[index]), float(self.schedule.upper_mm[index])
        record = self.get_stimulus_columns(index, centre=(0, 0)) | self.get_condition(index)
        record |= {"lower_mm": lower_mm, "upper_mm": upper_mm}
        preview_drawables = (*self.labels, *self._triangles, dots)
        input_state = yield from show_for_duration(
            Scene("preview", preview_drawables), self.get_foreperiod_s(index), self.frame_s
        )

        response_scene = Scene("respond", (self._make_interval_lines(lower_mm, upper_mm), *preview_drawables))
        response_scene = response_scene._replace(
            response_mapping=IntervalMapping(self.get_observation(index), lower_mm, upper_mm, self._bar)
        )
        displayed_position = input_state.position
        input_state = yield self._bar.add_to_scene(response_scene, self._bar.compute_estimate(displayed_position))
        deadline = Deadline(input_state.flip_s, self.settings.deadline_s)
        response_scene = response_scene._replace(end_time_s=deadline.expiry_s)
        # Until the pen position is known, the bar shows 50 %. A press in that state only reveals the position.
        while not (press := deadline.get_valid_press(input_state)) or displayed_position is None:
            if deadline.has_expired(input_state):
                return record | {"missed": 1}
            displayed_position = input_state.position
            input_state = yield self._bar.add_to_scene(response_scene, self._bar.compute_estimate(displayed_position))

        record["estimate"] = self._bar.compute_estimate(press.position)
        if self.settings.feedback:
            record["feedback_x_mm"] = self.schedule.feedback_x_mm[index].tolist()
            record["feedback_y_mm"] = self.schedule.feedback_y_mm[index].tolist()
        return record

    def show_feedback(self, row: EstimationRow, total_score: float) -> SceneGenerator[InputState]:
        sample = self.make_dots(*self.schedule.get_sample(row.trial - 1), self.colours.dots)
        lines = self._make_interval_lines(row.lower_mm, row.upper_mm)
        scene = Scene("feedback", (lines, *self.labels, *self._triangles, sample, self.make_feedback_dots(row)))
        return show_for_duration(
            self._bar.add_to_scene(scene, row.estimate or 0.0), self.settings.feedback_s, self.frame_s
        )

    def _make_interval_lines(self, lower_mm: float, upper_mm: float) -> Drawable:
        line = Box(self.display.line_length_mm, self.display.line_width_mm)
        return make_drawable(line, self.colours.lines, (0, lower_mm), (0, upper_mm))

    @cached_property
    def _bar(self) -> ResponseBar:
        return ResponseBar(self.protocol)

    @cached_property
    def _triangles(self) -> tuple[Drawable, Drawable]:
        """The two triangles that point at the population mean from the left and the right."""
        half_mm = self.display.triangle_mm / 2
        x_mm = self.display.line_length_mm / 2 + self.display.triangle_mm
        pointing_right = Polygon(((half_mm, 0), (-half_mm, half_mm), (-half_mm, -half_mm)))
        pointing_left = Polygon(((-half_mm, 0), (half_mm, half_mm), (half_mm, -half_mm)))
        return make_drawable(pointing_right, self.colours.dots, (-x_mm, 0)), make_drawable(
            pointing_left, self.colours.dots, (x_mm, 0)
        )
