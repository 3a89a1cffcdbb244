"""The interface that a task provides to the session runner, the pre-flight checks and replay."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import partial
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

from dbayes.conditions.design.protocol import Protocol
from dbayes.conditions.design.text_formatter import TextFormatter
from dbayes.conditions.storage.records import TrialRow
from dbayes.conditions.storage.rig import Rig
from dbayes.conditions.tasks.base import TaskName, TrialSchedule
from dbayes.experiment.engine.response_mapping import Point, TrialObservation
from dbayes.experiment.engine.scene import (
    Disc,
    Drawable,
    Frame,
    InputState,
    Scene,
    SceneGenerator,
    Text,
    make_drawable,
    show_for_duration,
)
from dbayes.experiment.engine.time_limits import limit_viewing_time
from dbayes.experiment.engine.trial_timing import compute_timing_columns

ScheduleType = TypeVar("ScheduleType", bound=TrialSchedule)
RowType = TypeVar("RowType", bound=TrialRow)
# Values of a log row, keyed by column name. It may be partial.
Record = dict[str, Any]
# Space to reserve on each side of the population mean, in multiples of the largest SD.
SAMPLE_EXTENT_SD = 4
MIN_TIMEOUT_MESSAGE_S = 1.0


class LayoutError(NamedTuple):
    message: str
    hint: str


class Task(ABC, Generic[ScheduleType, RowType]):
    """The trials of one schedule on one rig.

    A trial is `show_blank`, then `collect_response`, then, once its row is saved, `show_outcome`. `index` is a trial's
    zero-based index in the schedule. `total_score` is the sum of the scores so far.
    """

    name: ClassVar[TaskName]
    # The phases of `collect_response`, from stimulus onset to the press.
    phases: ClassVar[tuple[str, ...]]
    row_type: type[RowType]

    def __init__(
        self, protocol: Protocol, rig: Rig, frame_s: float, schedule: ScheduleType, practice: bool = False
    ) -> None:
        self.protocol = protocol
        self.rig = rig
        self.frame_s = frame_s
        self.schedule = schedule
        self.practice = practice
        self.settings = protocol.get_task(self.name)
        self.display = protocol.display
        self.colours = protocol.display.colours
        self.formatter = TextFormatter(protocol)
        self.labels = (self._make_practice_label(),) if practice else ()
        self._last_row: RowType | None = None

    # Design description and validation

    @staticmethod
    @abstractmethod
    def describe_design(protocol: Protocol) -> list[str]:
        """Return the lines that describe the design in the output of `dbayes check`."""

    @staticmethod
    def describe_order(protocol: Protocol, order: int) -> list[str]:
        """Return the descriptions of block order number `order`; empty if the task does not depend on it."""
        return []

    @staticmethod
    @abstractmethod
    def validate_layout(protocol: Protocol, rig: Rig) -> Iterator[LayoutError]:
        """Yield an error for each way in which the stimuli do not fit on the screen."""

    @staticmethod
    @abstractmethod
    def get_required_pen_range_mm(protocol: Protocol, rig: Rig) -> Point:
        """Return the horizontal and vertical distances from the screen centre that the pen must cover."""

    @staticmethod
    def needs_sound(protocol: Protocol) -> bool:
        return False

    @abstractmethod
    def find_largest_trial_index(self) -> int:
        """Return the index of the trial that occupies the largest screen area."""

    # Trial execution

    @abstractmethod
    def get_preload_drawables(self, total_score: float) -> tuple[Drawable, ...]:
        """Return the drawables to preload, which include all text that the next response phases can show."""

    def show_blank(self, end_time_s: float) -> SceneGenerator[None]:
        """Show an empty screen until `end_time_s`, and for at least one frame."""
        scene = Scene("blank", self.labels, end_time_s=end_time_s)
        input_state = yield scene
        while input_state.flip_s < end_time_s:
            input_state = yield scene

    def collect_response(self, index: int, input_state: InputState, total_score: float) -> SceneGenerator[Record]:
        """Run a trial from stimulus onset to the press, and return its stimulus and response columns."""
        dots = self.make_dots(*self.schedule.get_sample(index), self.colours.dots)
        scenes = self.run_response_phases(dots, index, input_state, total_score)
        return limit_viewing_time(scenes, self.settings.viewing_s, self.frame_s, partial(self.hide_dots, dots))

    @abstractmethod
    def run_response_phases(
        self, dots: Drawable, index: int, input_state: InputState, total_score: float
    ) -> SceneGenerator[Record]:
        """Run the phases of `collect_response`, without the viewing time limit."""

    def hide_dots(self, dots: Drawable, scene: Scene) -> Scene:
        """Return a scene of `run_response_phases` as it appears after the viewing time has expired."""
        return scene._replace(fixed=tuple(drawable for drawable in scene.fixed if drawable is not dots))

    def show_outcome(self, row: RowType, total_score: float) -> SceneGenerator[InputState] | None:
        """Return the feedback or timeout scenes that follow a saved trial, or None if there are none."""
        if row.missed:
            return self.show_timeout_message()
        return self.show_feedback(row, total_score) if self.settings.feedback else None

    def show_timeout_message(self) -> SceneGenerator[InputState]:
        """Show the missed-deadline message for at least the feedback duration, so that a miss saves no time."""
        message = Text(self.formatter.format_text(self.protocol.text.too_slow), 1.5 * self.display.text_mm)
        scene = Scene("too_slow", (*self.labels, make_drawable(message, self.colours.marker, (0, 0))))
        return show_for_duration(
            scene, max(MIN_TIMEOUT_MESSAGE_S, self.settings.feedback_s if self.settings.feedback else 0), self.frame_s
        )

    @abstractmethod
    def get_condition(self, index: int) -> Record:
        """Return the columns that identify the trial's experimental condition."""

    @abstractmethod
    def show_feedback(self, row: RowType, total_score: float) -> SceneGenerator[InputState]:
        """Show the feedback for `row`. `total_score` includes this trial's score."""

    @abstractmethod
    def get_foreperiod_s(self, index: int) -> float:
        """Return the scheduled duration of the phase before the go signal."""

    def compute_frame_columns(self, index: int, frames: list[Frame]) -> Record:
        """Compute the columns derived from the frames between stimulus onset and the press."""
        return compute_timing_columns(frames, self.get_foreperiod_s(index))

    def make_row(self, index: int, response: Record, frames: list[Frame], **identity: object) -> RowType:
        """Build and validate the log row. `identity` holds participant, group, session, sitting and attempt."""
        record = response | self.compute_frame_columns(index, frames) | identity
        if self.settings.deadline_s:
            record |= {"rt_s": None, "movement_s": None} if response.get("missed") else {"missed": 0}
        self._last_row = self.row_type.model_validate(record)
        return self._last_row

    # Helpers for subclasses

    def get_observation(self, index: int) -> TrialObservation:
        return TrialObservation(*self.schedule.get_sample(index), previous=self._last_row)

    def make_dots(self, x_mm: list[float], y_mm: list[float], colour: str) -> Drawable:
        return make_drawable(Disc(self.display.dot_radius_mm), colour, *zip(x_mm, y_mm))

    def make_feedback_dots(self, row: RowType) -> Drawable:
        index = row.trial - 1
        x_mm, y_mm = self.schedule.feedback_x_mm[index], self.schedule.feedback_y_mm[index]
        return self.make_dots(x_mm.tolist(), y_mm.tolist(), self.colours.feedback)

    def get_stimulus_columns(self, index: int, centre: Point) -> Record:
        """Return the columns that describe the sample. `centre` is its last position on screen, in mm."""
        x_mm, y_mm = self.schedule.get_sample(index)
        centre_x_mm, centre_y_mm = centre
        off_screen = [
            abs(centre_x_mm + x) > self.rig.width_mm / 2 or abs(centre_y_mm + y) > self.rig.height_mm / 2
            for x, y in zip(x_mm, y_mm)
        ]
        return {
            "block": int(self.schedule.block[index]),
            "trial": index + 1,
            "n_points": len(x_mm),
            "sigma_mm": float(self.schedule.sigma_mm[index]),
            "sample_x_mm": x_mm,
            "sample_y_mm": y_mm,
            "dots_off_screen": off_screen.count(True),
            "practice": int(self.practice),
        }

    def _make_practice_label(self) -> Drawable:
        margin_mm = 1.5 * self.display.text_mm
        position = (self.rig.width_mm / 2 - margin_mm, self.rig.height_mm / 2 - margin_mm)
        label = Text(self.formatter.format_text(self.protocol.text.practice_label), self.display.text_mm, "right")
        return make_drawable(label, self.colours.label, position)


AnyTask = Task[Any, Any]
