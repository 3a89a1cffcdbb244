"""The output and input types of a trial. Coordinates are in mm from the screen centre, with y up.

A trial is a generator: it yields a `Scene` and is sent the `InputState` sampled once that scene is on screen. It does
not depend on PsychoPy, files or the wall clock.
"""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeVar

from dbayes.experiment.engine.response_mapping import Point, ResponseMapping

T = TypeVar("T")


@dataclass(frozen=True)
class Disc:
    radius_mm: float


@dataclass(frozen=True)
class Box:
    width_mm: float
    height_mm: float


@dataclass(frozen=True)
class Polygon:
    vertices: tuple[Point, ...]


@dataclass(frozen=True)
class Text:
    text: str
    size_mm: float
    anchor: Literal["left", "centre", "right"] = "centre"
    wrap_mm: float = float("inf")


Shape = Disc | Box | Polygon | Text


@dataclass(frozen=True, eq=False)
class Drawable:
    """One shape in one colour, at any number of positions. Front ends cache drawables by identity."""

    shape: Shape
    colour: str
    positions: tuple[Point, ...]


def make_drawable(shape: Shape, colour: str, *positions: Point) -> Drawable:
    return Drawable(shape, colour, positions)


def make_cross(size_mm: float, colour: str) -> tuple[Drawable, Drawable]:
    """Return the two bars of a cross centred on (0, 0), to be translated by a scene's `offset`."""
    thickness_mm = size_mm / 8
    return make_drawable(Box(size_mm, thickness_mm), colour, (0, 0)), make_drawable(
        Box(thickness_mm, size_mm), colour, (0, 0)
    )


class Scene(NamedTuple):
    """The content of one frame. `moving` drawables are drawn over `fixed` ones, translated by `offset`.

    `end_time_s` is the time at which the scene ends without input; a virtual clock uses it to skip frames. `event`
    names an event within the phase. A front end calls `on_flip` immediately after the flip that shows the scene.
    """

    phase: str
    fixed: tuple[Drawable, ...] = ()
    moving: tuple[Drawable, ...] = ()
    offset: Point = (0.0, 0.0)
    response_mapping: ResponseMapping | None = None
    end_time_s: float | None = None
    play_sound: bool = False
    event: str = ""
    on_flip: Callable[[float], None] | None = None


class PressEvent(NamedTuple):
    time_s: float
    x_mm: float
    y_mm: float
    barrel: bool = False

    @property
    def position(self) -> Point:
        return self.x_mm, self.y_mm


class InputState(NamedTuple):
    """The input at one flip.

    `position` is None until the pen first moves. `dropped_frame_count` is the number of frames dropped just before this
    one.
    """

    flip_s: float
    position: Point | None = None
    press: PressEvent | None = None
    dropped_frame_count: int = 0
    key: str | None = None


class Frame(NamedTuple):
    """The phase and the input state of one frame."""

    phase: str
    input_state: InputState


# A generator that yields scenes, is sent the input state after each, and returns a T.
SceneGenerator = Generator[Scene, InputState, T]


def compute_last_flip_s(onset_s: float, duration_s: float, frame_s: float) -> float:
    """Return the flip time from which a frame is the last of its phase.

    The phase then lasts `duration_s`, rounded to a whole number of frames.
    """
    return onset_s + duration_s - 1.5 * frame_s


def show_for_duration(scene: Scene, duration_s: float, frame_s: float) -> SceneGenerator[InputState]:
    """Show `scene` for `duration_s`, and for at least one frame. Return the last input state."""
    input_state = yield scene
    end_s = compute_last_flip_s(input_state.flip_s, duration_s, frame_s)
    scene = scene._replace(end_time_s=end_s, play_sound=False)
    while input_state.flip_s < end_s:
        input_state = yield scene
    return input_state


def get_press_since(input_state: InputState, since_s: float) -> PressEvent | None:
    """Return the press if it occurred at or after `since_s`, else None.

    A press made before a scene's onset can be delivered just after it, and must not count as a response to it.
    """
    return input_state.press if input_state.press and input_state.press.time_s >= since_s else None
