"""Annotations that show the models' set points in a replayed decision trial."""

from typing import Literal

from dbayes.analysis.data.decision_trials import DecisionTrials
from dbayes.analysis.tasks.decision.models import max_point, normative
from dbayes.conditions.design.protocol import Display
from dbayes.conditions.storage.records import DecisionRow
from dbayes.conditions.storage.session_reading import Session
from dbayes.experiment.engine.scene import Box, Drawable, Text, make_drawable
from dbayes.experiment.replay.trials import Replay
from dbayes.experiment.tasks.decision import DecisionTask

BLUE, ORANGE = "#56b4e9", "#e69f00"
LINE_WIDTH_MM = 0.6


def make_model_annotations(session: Session, replay: Replay) -> tuple[Drawable, ...]:
    """Return markers for the normative, Max-Point and observed set points; empty if the trial has no set point."""
    task, row = replay.task, replay.logged_row
    if not (isinstance(task, DecisionTask) and isinstance(row, DecisionRow)) or row.missed:
        return ()
    rows = [
        session_row
        for session_row in session.all_rows
        if isinstance(session_row, DecisionRow) and not session_row.missed
    ]
    trials, index = DecisionTrials.from_rows(rows, task.protocol), rows.index(row)
    compute_screen_y_mm = task.layout.compute_screen_y_mm
    drawables = _make_level_line(
        "normative", compute_screen_y_mm(normative(trials.samples)[index]), "left", BLUE, task.display
    )
    if fit := max_point.fit_trials(trials):
        drawables += _make_level_line(
            "Max-Point", compute_screen_y_mm(fit.model_predictions[index]), "right", ORANGE, task.display
        )
    response_marker = make_drawable(
        Box(2 * task.display.marker_mm, LINE_WIDTH_MM), task.colours.label, task.layout.get_set_point_position(row)
    )
    return (*drawables, response_marker)


def _make_level_line(
    name: str, y_mm: float, side: Literal["left", "right"], colour: str, display: Display
) -> tuple[Drawable, ...]:
    """Make a horizontal line from the screen centre to `side`, labelled with `name` below its outer end."""
    length_mm = display.line_length_mm / 2
    end_mm = -length_mm if side == "left" else length_mm
    line = make_drawable(Box(length_mm, LINE_WIDTH_MM), colour, (end_mm / 2, y_mm))
    return line, make_drawable(Text(name, display.text_mm, side), colour, (end_mm, y_mm - display.text_mm))
