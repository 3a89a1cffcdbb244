"""Types and functions that all tasks share."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Annotated, Any, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field

from dbayes.conditions.arrays import Floats, Ints
from dbayes.conditions.stimuli.text_templates import DEADLINE_REPLACEMENTS, TextTemplates, replace_phrases

MAX_POINT_COUNT = 1000
MAX_TRIAL_COUNT = 10_000

TaskName = Literal["estimation", "decision"]
SampleSize = Annotated[int, Field(ge=2, le=MAX_POINT_COUNT)]
Count = Annotated[int, Field(ge=1, le=MAX_TRIAL_COUNT)]
PracticeCount = Annotated[int, Field(ge=0, le=200)]
TimeLimit = Annotated[float, Field(ge=0.05, le=3600)] | None


class LengthParameter(NamedTuple):
    """The protocol key that determines a task's trial count, and its value, which must be a multiple of `step`."""

    key: str
    value: int
    step: int


@dataclass(frozen=True)
class TrialSchedule:
    """The trials of one task, as arrays with one row per trial. Coordinates are in mm from the population mean.

    `x_mm` and `y_mm` have shape (trials, largest sample size) and are padded with NaN beyond `n_points`. The feedback
    arrays have shape (trials, feedback dots), and all others (trials,). The field names, also in subclasses, are the
    keys of stimuli.json: renaming one invalidates the stored checksums.
    """

    block: Ints
    n_points: Ints
    sigma_mm: Floats
    x_mm: Floats
    y_mm: Floats
    feedback_x_mm: Floats
    feedback_y_mm: Floats

    def __len__(self) -> int:
        return len(self.block)

    def get_sample(self, index: int) -> tuple[list[float], list[float]]:
        """Return the x and y coordinates in mm of the trial at `index`, without padding."""
        point_count = self.n_points[index]
        return self.x_mm[index, :point_count].tolist(), self.y_mm[index, :point_count].tolist()

    def reorder_blocks(self, current_order: Sequence[object], requested_order: Sequence[object]) -> Self:
        """Return the same trials with their blocks permuted. Both arguments list the type of each block."""
        remaining_blocks, row_indices = list(enumerate(current_order, 1)), []
        for requested_type in requested_order:
            remaining_types = [block_type for _, block_type in remaining_blocks]
            block_number, _ = remaining_blocks.pop(remaining_types.index(requested_type))
            row_indices += np.flatnonzero(self.block == block_number).tolist()
        arrays: dict[str, Any] = {field.name: getattr(self, field.name)[row_indices] for field in fields(self)}
        arrays["block"] = self.block
        return replace(self, **arrays)


def make_latin_square(count: int) -> list[list[int]]:
    """Build a Williams design: each of `count` items has each position, and follows each other item, equally often."""
    first_row = [(index + 1) // 2 if index % 2 else -index // 2 for index in range(count)]
    rows = [[(item + shift) % count for item in first_row] for shift in range(count)]
    return rows + [row[::-1] for row in rows] if count % 2 and count > 1 else rows


def add_optional_instructions(
    pages: tuple[str, ...],
    text: TextTemplates,
    viewing_s: float | None,
    deadline_s: float | None,
    feedback_text: str | None,
) -> list[str]:
    """Append a paragraph to the last page for each of `viewing_s`, `deadline_s` and `feedback_text` that is set."""
    *leading_pages, last_page = replace_phrases(pages, DEADLINE_REPLACEMENTS) if deadline_s else pages
    for template, limit_s in ((text.viewing_instructions, viewing_s), (text.deadline_instructions, deadline_s)):
        if limit_s:
            last_page += "\n\n" + template.replace("{seconds}", f"{limit_s:g}".replace(".", text.decimal_mark))
    if feedback_text is not None:
        last_page += f"\n\n{feedback_text}"
    return [*leading_pages, last_page]


def validate_trial_count(trial_count: int, key: str) -> None:
    """Raise ValueError if `trial_count` exceeds the limit. The message tells the user to decrease `key`."""
    if trial_count > MAX_TRIAL_COUNT:
        raise ValueError(f"the task has {trial_count} trials, over the limit of {MAX_TRIAL_COUNT}; decrease {key}")
