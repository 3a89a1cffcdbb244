"""The interface between a trial and a simulated participant. It exposes only what is visible on screen."""

from typing import Any, NamedTuple, Protocol

import numpy as np

Point = tuple[float, float]


class TrialObservation(NamedTuple):
    """A trial's dot coordinates, in mm from the population mean, and the log row of the previous trial."""

    x_mm: list[float]
    y_mm: list[float]
    previous: Any


class ResponsePolicy(Protocol):
    """A source of responses. Heights are in mm above the population mean."""

    def estimate_probability(self, observation: TrialObservation, lower_mm: float, upper_mm: float) -> float:
        """Return the probability, from 0 to 1, that a new dot falls between `lower_mm` and `upper_mm`."""

    def choose_set_point_mm(self, observation: TrialObservation, penalty: float) -> float:
        """Return the height above the start position at which to place the population mean."""


class ResponseMapping(Protocol):
    """A task's mapping from a policy's response to a screen position, using only visible information."""

    @property
    def start_position(self) -> Point | None:
        """The position at which the pen must stay before the go signal, or None if the task has none."""

    def compute_press_position(self, policy: ResponsePolicy, pen_position: Point, rng: np.random.Generator) -> Point:
        """Query `policy` and return the press position, in mm, that produces its response."""
