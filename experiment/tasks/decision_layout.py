"""Screen layout of the decision task: the start square, the boundary, the reward function and the scores."""

import math
from itertools import pairwise
from typing import Literal

from dbayes.conditions.design.protocol import Protocol
from dbayes.conditions.design.reward import get_reward_breakpoints
from dbayes.conditions.design.text_formatter import TextFormatter
from dbayes.conditions.storage.records import DecisionRow
from dbayes.conditions.storage.rig import Rig
from dbayes.experiment.engine.response_mapping import Point
from dbayes.experiment.engine.scene import Box, Drawable, Polygon, Text, make_cross, make_drawable


class DecisionLayout:
    """All drawables except the dots.

    `y_direction` is 1 if the boundary is above the start square, and -1 if the layout is flipped vertically.
    """

    def __init__(self, protocol: Protocol, rig: Rig) -> None:
        self._settings = protocol.decision
        self._text = protocol.text
        self._display = protocol.display
        self._colours = protocol.display.colours
        self._formatter = TextFormatter(protocol)
        self.y_direction = 1 if self._settings.boundary_side == "above" else -1
        self._edge_mm = -self.y_direction * rig.height_mm / 2
        self._start_mm = self._edge_mm + self.y_direction * self._settings.start_height_mm
        self._boundary_mm = self.compute_screen_y_mm(self._settings.boundary_mm)

        line = Box(self._display.line_length_mm, self._display.line_width_mm)
        self.start_position: Point = (0.0, self._start_mm)
        self.ready_boundary = make_drawable(line, self._colours.ready, (0, self._boundary_mm))
        self.go_boundary = make_drawable(line, self._colours.lines, (0, self._boundary_mm))
        self.hold_prompt = self._make_prompt(self._text.hold_prompt, self._colours.hint)
        self.too_early_prompt = self._make_prompt(self._text.too_early, self._colours.marker)
        self.cursor = make_cross(self._display.marker_mm, self._colours.marker)
        square = make_drawable(
            Box(self._settings.start_size_mm, self._settings.start_size_mm), self._colours.start, self.start_position
        )
        # The drawables that are visible throughout a trial, keyed by penalty.
        self.static_drawables = {
            penalty: (square, *self._make_reward_plot(penalty), self._make_penalty_label(penalty))
            for penalty in self._settings.penalties
        }

    @property
    def all_drawables(self) -> tuple[Drawable, ...]:
        static_drawables = (drawable for drawables in self.static_drawables.values() for drawable in drawables)
        prompts = (self.hold_prompt, self.too_early_prompt)
        return (*static_drawables, *prompts, self.ready_boundary, self.go_boundary, *self.cursor)

    def is_on_start_square(self, pen_position: Point | None) -> bool:
        if pen_position is None:
            return False
        x_mm, y_mm = pen_position
        return max(abs(x_mm), abs(y_mm - self._start_mm)) <= self._settings.start_size_mm / 2

    def get_set_point_position(self, row: DecisionRow) -> Point:
        """Return the screen position, in mm, at which the population mean was placed."""
        return row.set_x_mm or 0.0, self.compute_screen_y_mm(row.set_point_mm or 0.0)

    def compute_screen_y_mm(self, from_start_mm: float) -> float:
        return self._start_mm + self.y_direction * from_start_mm

    def make_score_label(self, score: float, is_penalised: bool) -> Drawable:
        colour = self._colours.reward if is_penalised else self._colours.feedback
        return self._make_side_label(
            self._text.trial_score, self._formatter.format_number(score, 1), colour, line_offset=4
        )

    def make_total_label(self, total_score: float) -> tuple[Drawable, ...]:
        """Return the total score label, or nothing if feedback is off: the total would reveal the outcomes."""
        if not self._settings.feedback:
            return ()
        formatted_total = self._formatter.format_number(total_score, 1)
        return (self._make_side_label(self._text.total_score, formatted_total, self._colours.text, line_offset=6),)

    def _make_penalty_label(self, penalty: float) -> Drawable:
        value = self._formatter.format_number(penalty, decimals=0 if penalty.is_integer() else 1)
        colour = self._colours.text if penalty == 0 else self._colours.reward
        return self._make_side_label(self._text.penalty, value, colour, line_offset=0)

    def _make_side_label(self, template: str, value: str, colour: str, line_offset: int) -> Drawable:
        """Make a label to the right of the boundary, shifted `line_offset` text heights towards the start square."""
        text_mm = self._display.text_mm
        position = (
            self._display.line_length_mm / 2 + 2 * text_mm,
            self._boundary_mm - self.y_direction * line_offset * text_mm,
        )
        return make_drawable(
            Text(self._formatter.format_text(template, value=value), 1.2 * text_mm, "left"), colour, position
        )

    def _make_prompt(self, template: str, colour: str) -> Drawable:
        text_mm = self._display.text_mm
        return make_drawable(
            Text(self._formatter.format_text(template), 0.8 * text_mm),
            colour,
            (0, self._edge_mm + self.y_direction * text_mm),
        )

    def _make_reward_plot(self, penalty: float) -> tuple[Drawable, ...]:
        """Plot score against height: gains to the right of a vertical axis, and losses to the left, not to scale."""
        display, curve_colour, axis_colour = self._display, self._colours.reward, self._colours.bar
        width_mm, line_mm, size_mm = display.reward_width_mm, display.line_width_mm, 0.8 * display.text_mm
        axis_x_mm, overhang_mm = -(display.line_length_mm / 2 + 4 * display.text_mm + width_mm), 3 * display.text_mm
        curve = get_reward_breakpoints(self._settings)
        (_, first_points), min_points = curve[0], min(*self._settings.penalties, *(points for _, points in curve))
        curve = list(dict.fromkeys([(0.0, first_points), *curve]))

        def compute_position(height_mm: float, points: float) -> Point:
            x_fraction = points / self._settings.max_score if points >= 0 else -points / min_points / 3
            return axis_x_mm + x_fraction * width_mm, self.compute_screen_y_mm(height_mm)

        def make_label(height_mm: float, points: float) -> Drawable:
            x_mm, y_mm = compute_position(height_mm, points)
            anchor: Literal["left", "right"] = "left" if points > 0 else "right"
            label_offset_mm = size_mm / 2 if points > 0 else -size_mm / 2
            return make_drawable(
                Text(self._formatter.format_number(points), size_mm, anchor),
                curve_colour,
                (x_mm + label_offset_mm, y_mm),
            )

        boundary_mm, axis_end_mm = self._settings.boundary_mm, self._settings.boundary_mm + overhang_mm
        labelled_vertices = [
            curve[0],
            max(curve, key=lambda vertex: vertex[1]),
            min(curve, key=lambda vertex: vertex[1]),
        ]
        axes = [
            (compute_position(0, 0), compute_position(axis_end_mm, 0)),
            (compute_position(boundary_mm, penalty), compute_position(*curve[-1])),
        ]
        return (
            *(_make_line(start, end, line_mm / 3, axis_colour) for start, end in axes),
            *(
                _make_line(compute_position(*start), compute_position(*end), line_mm, curve_colour)
                for start, end in pairwise(curve)
            ),
            _make_line(
                compute_position(boundary_mm, penalty), compute_position(axis_end_mm, penalty), line_mm, curve_colour
            ),
            *(make_label(*vertex) for vertex in dict.fromkeys(labelled_vertices)),
            make_label(boundary_mm + overhang_mm / 2, penalty),
        )


def _make_line(start: Point, end: Point, thickness_mm: float, colour: str) -> Drawable:
    (x0, y0), (x1, y1) = start, end
    x, y, centre = (x1 - x0) / 2, (y1 - y0) / 2, ((x0 + x1) / 2, (y0 + y1) / 2)
    if x == 0 or y == 0:
        return make_drawable(Box(2 * abs(x) or thickness_mm, 2 * abs(y) or thickness_mm), colour, centre)
    # Normal vector of the line, with a length of half the thickness.
    dx, dy = (component * thickness_mm / 2 / math.hypot(x, y) for component in (y, -x))
    return make_drawable(
        Polygon(((-x - dx, -y - dy), (-x + dx, -y + dy), (x + dx, y + dy), (x - dx, y - dy))), colour, centre
    )
