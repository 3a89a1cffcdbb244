"""Row models, which are the only definition of each log's columns, units and descriptions."""

import json
import math
from collections.abc import Iterable
from functools import cache
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

from dbayes.conditions.design.protocol import Protocol
from dbayes.conditions.design.reward import compute_max_reward_slope, compute_score
from dbayes.conditions.stimuli.intervals import (
    INTERVAL_BOUNDS,
    Configuration,
    compute_half_width,
    map_to_symmetric_probabilities,
)
from dbayes.conditions.strict_model import StrictModel
from dbayes.conditions.tasks.base import TaskName

# Absolute tolerance for consistency checks between logged values, which a spreadsheet may have rounded.
ROUNDING_TOLERANCE = 0.011


def declare_column(description: str, unit: str = "", **constraints: Any) -> Any:
    return Field(description=description, json_schema_extra={"unit": unit}, **constraints)


def declare_optional_column(description: str, unit: str = "", **constraints: Any) -> Any:
    """Declare a column that may be empty or absent, as in imported data and in logs that predate it."""
    return declare_column(description, unit, default=None, **constraints)


def declare_standard_column(description: str, unit: str = "", is_response: bool = False, **constraints: Any) -> Any:
    """Declare a column of every log. It is empty only in imported data or, if `is_response`, in a missed trial."""
    extra: dict[str, Any] = {"unit": unit, "is_response": is_response}
    return Field(default=None, description=description, json_schema_extra=extra, **constraints)


SittingNumber = Annotated[int | None, declare_optional_column("Which start or resume of the session, from 1.", ge=1)]
AttemptNumber = Annotated[
    int | None, declare_optional_column("1, or more if an interruption made the trial show again.", ge=1)
]
DroppedFrameCount = Annotated[
    int | None,
    declare_optional_column("Frames missed: in a trial log, from onset to response; else before this frame.", ge=0),
]
PracticeFlag = Annotated[int, declare_column("1 in practice, else 0. It ends every row.", default=0, ge=0, le=1)]
CurrentTask = Annotated[TaskName | None, declare_optional_column("estimation or decision; empty between trials.")]
_TRIAL_DESCRIPTION = "Trial number within the task, from 1."


class Row(StrictModel):
    """One row of a log. Undeclared columns are rejected."""

    @classmethod
    def get_columns(cls) -> list[str]:
        """List the columns in file order. `practice` is last: as a single character, it marks a row as complete."""
        return [name for name in cls.model_fields if name != "practice"] + ["practice"]

    @classmethod
    def get_required_columns(cls) -> set[str]:
        required_fields = {name for name, field in cls.model_fields.items() if field.is_required()}
        return required_fields | set(cls.get_standard_columns())

    @classmethod
    @cache
    def get_standard_columns(cls) -> dict[str, bool]:
        """Map the name of each standard column to whether it is part of the response."""
        extras = {name: field.json_schema_extra for name, field in cls.model_fields.items()}
        return {
            name: bool(extra["is_response"])
            for name, extra in extras.items()
            if isinstance(extra, dict) and "is_response" in extra
        }

    @classmethod
    def get_integer_columns(cls) -> set[str]:
        return _find_columns_of_type(cls, (int, int | None))

    @classmethod
    def get_numeric_columns(cls) -> set[str]:
        return _find_columns_of_type(cls, (int, float, int | None, float | None))

    @classmethod
    def get_list_columns(cls) -> set[str]:
        return _find_columns_of_type(cls, (list[float], list[float] | None))

    @classmethod
    def get_unit(cls, column: str) -> str:
        extra = cls.model_fields[column].json_schema_extra
        assert isinstance(extra, dict)
        return str(extra["unit"])

    def to_record(self) -> dict[str, object]:
        """Convert the row to CSV field values: lists become JSON, and integral floats become integers."""
        record: dict[str, object] = dict(self)
        for name, value in record.items():
            if isinstance(value, list):
                record[name] = json.dumps(value, separators=(",", ":"))
            elif isinstance(value, float) and value.is_integer():
                record[name] = int(value)
        return record


def _find_columns_of_type(row_type: type[Row], types: tuple[object, ...]) -> set[str]:
    return {name for name, field in row_type.model_fields.items() if field.annotation in types}


class TrialRow(Row):
    response_column: ClassVar[str]

    participant: str = declare_column("The participant's ID. It is text: 007 is not 7.")
    group: str | None = declare_optional_column("The group that they were assigned to, if the protocol has groups.")
    session: str | None = declare_optional_column("This session's name, if the protocol has sessions.")
    block: int | None = declare_standard_column("Block number within the task, from 1; 0 in practice.", ge=0)
    trial: int = declare_column(_TRIAL_DESCRIPTION, ge=1)
    n_points: int = declare_column("Number of dots in the sample.", ge=2)
    sigma_mm: float | None = declare_standard_column("Vertical SD of the population.", "mm", gt=0)
    sample_x_mm: list[float] | None = declare_standard_column(
        "The dots' x, from the population mean, as a JSON array.", "mm"
    )
    sample_y_mm: list[float] = declare_column("The dots' y, upwards from the population mean, as a JSON array.", "mm")
    rt_s: float | None = declare_optional_column(
        "From the go signal (the green lines or boundary) to the press.", "s", ge=0
    )
    missed: int | None = declare_optional_column(
        "1 if the deadline passed without an answer; empty without one.", ge=0, le=1
    )
    viewed_s: float | None = declare_optional_column("How long the dots were shown, if that was limited.", "s", ge=0)
    onset_s: float | None = declare_optional_column("When the dots appeared, from the start of the sitting.", "s", ge=0)
    go_s: float | None = declare_optional_column(
        "When the go signal appeared, from the start of the sitting.", "s", ge=0
    )
    timed_error_s: float | None = declare_optional_column(
        "Real minus planned length of the wait before the go signal.", "s"
    )
    movement_s: float | None = declare_optional_column(
        "From the pen's first 2 mm after the go signal to the press.", "s", ge=0
    )
    frames: int | None = declare_optional_column("Frames shown from the dots' onset to the response.", ge=0)
    dropped_frames: DroppedFrameCount
    pen_jumps: int | None = declare_optional_column(
        "Frames after the go signal in which the pen moved over 80 mm.", ge=0
    )
    dots_off_screen: int | None = declare_optional_column("Sample dots that were off the screen at the response.", ge=0)
    sitting: SittingNumber
    attempt: AttemptNumber
    practice: PracticeFlag

    @property
    def points(self) -> float | None:
        """The trial's score, or None if the task is not scored."""
        return None

    def find_protocol_violation(self, protocol: Protocol) -> str | None:
        """Return an error message if this row is inconsistent with `protocol`, otherwise None."""
        population = protocol.population
        min_mm, max_mm = population.sigma_min_mm, population.sigma_max_mm
        if self.sigma_mm and not min_mm - ROUNDING_TOLERANCE <= self.sigma_mm <= max_mm + ROUNDING_TOLERANCE:
            return f"sigma_mm is {self.sigma_mm:g}, outside the protocol's range of {min_mm:g} to {max_mm:g}"
        x_mm = self.sample_y_mm if self.sample_x_mm is None else self.sample_x_mm
        if not len(x_mm) == len(self.sample_y_mm) == self.n_points:
            return f"n_points is {self.n_points}, but the sample has {len(x_mm)} x and {len(self.sample_y_mm)} y values"
        if max(map(abs, self.sample_y_mm)) > population.sample_limit_mm + ROUNDING_TOLERANCE:
            return f"sample_y_mm has a dot more than {population.sample_limit_mm / max_mm:g} SDs from the mean"
        return None

    def find_missing_value_error(self, is_imported: bool) -> str | None:
        """Return an error message if a required value is empty, or if a missed trial has a response."""
        for name, is_response in self.get_standard_columns().items():
            is_empty = getattr(self, name) is None
            if is_response and self.missed:
                if not is_empty:
                    return f"{name} has a value, but missed is 1"
            elif is_empty and (not is_imported or name == self.response_column):
                return f"{name} is empty"
        return None


class EstimationRow(TrialRow):
    response_column = "estimate"

    configuration: Configuration = declare_column("S: symmetric interval. SU: its upper half. SL: its lower half.")
    probability: float = declare_column("True probability of the interval that was shown, 0 to 1.", gt=0, lt=1)
    lower_mm: float = declare_column("Height of the lower line above the population mean.", "mm")
    upper_mm: float = declare_column("Height of the upper line above the population mean.", "mm")
    estimate: float | None = declare_standard_column(
        "The response, 0 to 1: the pen's place on the bar at the press.", is_response=True, ge=0, le=1
    )
    feedback_x_mm: list[float] | None = declare_optional_column(
        "The new dots' x, as a JSON array; empty if unseen.", "mm"
    )
    feedback_y_mm: list[float] | None = declare_optional_column(
        "The new dots' y, as a JSON array; empty if unseen.", "mm"
    )

    def find_protocol_violation(self, protocol: Protocol) -> str | None:
        task = protocol.estimation
        if self.n_points not in task.n_points or self.configuration not in task.configurations:
            return f"the protocol has no {self.configuration} trials with {self.n_points} dots"
        population = protocol.population
        symmetric_probabilities = map_to_symmetric_probabilities(population, self.configuration, task.probabilities)
        if self.probability not in symmetric_probabilities:
            return f"probability {self.probability:g} is not one of the protocol's values for {self.configuration}"
        if message := super().find_protocol_violation(protocol):
            return message
        if self.sigma_mm is None:
            return None
        half_width_mm = compute_half_width(population, symmetric_probabilities[self.probability]) * self.sigma_mm
        expected_bounds_mm = [bound * half_width_mm for bound in INTERVAL_BOUNDS[self.configuration]]
        if math.dist(expected_bounds_mm, (self.lower_mm, self.upper_mm)) >= 5 * ROUNDING_TOLERANCE:
            return (
                f"lower_mm and upper_mm ({self.lower_mm:g}, {self.upper_mm:g}) do not enclose probability "
                f"{self.probability:g}"
            )
        return None


class DecisionRow(TrialRow):
    response_column = "set_point_mm"

    boundary_side: Literal["above", "below"] | None = declare_optional_column(
        "If below, every height in this row, the dots' too, is measured downwards: towards the boundary."
    )
    sample_number: int | None = declare_optional_column("The same in each pass of one sample, and in two twins.", ge=1)
    twin: Literal["high", "low"] | None = declare_optional_column(
        "Of two twins, the one whose highest dot is higher or lower."
    )
    penalty: float = declare_column("Score for landing above the boundary on this trial.", "points")
    set_point_mm: float | None = declare_standard_column(
        "The response: the population mean's height above the start.", "mm", is_response=True
    )
    set_x_mm: float | None = declare_optional_column(
        "The population mean's distance right of the start at the press.", "mm"
    )
    outcome_y_mm: float | None = declare_standard_column(
        "The new dot's height above the start.", "mm", is_response=True
    )
    outcome_x_mm: float | None = declare_optional_column("The new dot's distance right of the start.", "mm")
    score: float | None = declare_standard_column("This trial's score, not rounded to the digits on screen.", "points")
    ready_onset_s: float | None = declare_optional_column(
        "When the white boundary last appeared in the sitting.", "s", ge=0
    )
    ready_s: float | None = declare_optional_column("Planned wait from the white to the green boundary.", "s", ge=0)
    early_starts: int | None = declare_optional_column(
        "Times that the pen left the square under a white boundary.", ge=0
    )
    broken_holds: int | None = declare_optional_column(
        "Times that the pen left the square before the boundary showed.", ge=0
    )
    stray_presses: int | None = declare_optional_column("Presses under the green boundary that were no answer.", ge=0)

    @property
    def points(self) -> float | None:
        return self.score

    def find_protocol_violation(self, protocol: Protocol) -> str | None:
        task = protocol.decision
        if self.n_points not in task.n_points or self.penalty not in task.penalties:
            return f"the protocol has no trials with {self.n_points} dots and penalty {self.penalty:g}"
        if message := super().find_protocol_violation(protocol):
            return message
        if self.outcome_y_mm is None or self.set_point_mm is None or self.score is None:
            return f"score is {self.score:g}, but a missed trial scores 0" if self.missed and self.score else None
        max_distance_mm = protocol.population.max_abs_z * protocol.population.sigma_max_mm
        if abs(self.outcome_y_mm - self.set_point_mm) > max_distance_mm + ROUNDING_TOLERANCE:
            return (
                f"outcome_y_mm {self.outcome_y_mm:g} is more than the maximum of {max_distance_mm:g} mm from "
                f"set_point_mm {self.set_point_mm:g}"
            )
        expected_score = float(compute_score(task, self.outcome_y_mm, self.penalty))
        if abs(self.score - expected_score) > ROUNDING_TOLERANCE * max(1, compute_max_reward_slope(task)):
            return f"score is {self.score:g}, but an outcome of {self.outcome_y_mm:g} mm scores {expected_score:.4f}"
        return None


class PenRow(Row):
    sitting: SittingNumber
    task: CurrentTask
    trial: int | None = declare_optional_column(_TRIAL_DESCRIPTION)
    attempt: AttemptNumber
    phase: str = declare_column("What this frame showed; a phase's first frame is its onset.")
    flip_s: float = declare_column("When the frame appeared, from the start of the sitting.", "s")
    pen_x_mm: float | None = declare_optional_column(
        "The pen just after the frame, right of the screen's centre.", "mm"
    )
    pen_y_mm: float | None = declare_optional_column("The pen just after the frame, above the screen's centre.", "mm")
    press_s: float | None = declare_optional_column("When a press was received, from the start of the sitting.", "s")
    press_x_mm: float | None = declare_optional_column("Where that press was, right of the screen's centre.", "mm")
    press_y_mm: float | None = declare_optional_column("Where that press was, above the screen's centre.", "mm")
    dropped_frames: DroppedFrameCount
    practice: PracticeFlag


class EventRow(Row):
    sitting: SittingNumber
    time_s: float = declare_column("When it happened, from the start of the sitting.", "s")
    event: Literal["shown", "paused", "focus_lost", "cannot_save", "sound_failed", "marker_failed"] = declare_column(
        "shown (a trial is about to appear), paused, focus_lost (another window came to the front), cannot_save "
        "(the disk was full or gone), sound_failed (the penalty sound did not play), or marker_failed."
    )
    task: CurrentTask
    trial: int | None = declare_optional_column(_TRIAL_DESCRIPTION)
    practice: PracticeFlag


class MarkerRow(Row):
    sitting: SittingNumber
    time_s: float = declare_column("When it happened, from the start of the sitting.", "s")
    phase: str = declare_column("What this frame showed; a phase's first frame is its onset.")
    code: int = declare_column("The number that was sent for it.")
    task: CurrentTask
    trial: int | None = declare_optional_column(_TRIAL_DESCRIPTION)
    sending_s: float = declare_column("How long the sending took.", "s")
    failure: str | None = declare_optional_column("Why the marker could not be sent, if it could not.")
    practice: PracticeFlag


# The storage layer's only registry of tasks.
TRIAL_ROW_TYPES: dict[TaskName, type[TrialRow]] = {"estimation": EstimationRow, "decision": DecisionRow}


def compute_total_score(rows: Iterable[TrialRow]) -> float:
    return sum(row.points for row in rows if row.points is not None)
