"""The estimation task: its settings, its trial schedule and its schedule factory."""

from dataclasses import dataclass
from itertools import permutations
from typing import Annotated, ClassVar, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from dbayes.conditions.arrays import Floats
from dbayes.conditions.stimuli.intervals import (
    INTERVAL_BOUNDS,
    Configuration,
    compute_half_width,
    compute_true_probability,
)
from dbayes.conditions.stimuli.population import STIMULUS_DECIMALS, Population
from dbayes.conditions.stimuli.samples import make_rng, sample_dots, sample_sigma_probabilities
from dbayes.conditions.stimuli.text_templates import TextTemplates
from dbayes.conditions.strict_model import Levels, Seconds, StrictModel
from dbayes.conditions.tasks.base import (
    MAX_POINT_COUNT,
    Count,
    LengthParameter,
    PracticeCount,
    SampleSize,
    TaskName,
    TimeLimit,
    TrialSchedule,
    add_optional_instructions,
    validate_trial_count,
)

# Each task has a separate random stream, so that its settings do not affect the other task's stimuli.
_RNG_STREAM = 0
# Indices of the permutations of 3 configurations. In the authors' study, the 5-dot blocks used the permutation that
# follows that of the 30-dot blocks in this cycle.
_PUBLISHED_PERMUTATION_CYCLE = (0, 2, 1, 4, 3, 5)


class EstimationBlock(NamedTuple):
    n_points: int
    configuration: str


@dataclass(frozen=True)
class EstimationSchedule(TrialSchedule):
    """Estimation trials. `probability` is the true probability of the interval from `lower_mm` to `upper_mm`."""

    configuration: NDArray[np.str_]
    probability: Floats
    lower_mm: Floats
    upper_mm: Floats


class EstimationSettings(StrictModel):
    """The `estimation` section of a protocol."""

    name: ClassVar[TaskName] = "estimation"
    schedule_type: ClassVar[type[TrialSchedule]] = EstimationSchedule

    n_points: Levels[SampleSize]
    configurations: Levels[Configuration]
    probabilities: Levels[Annotated[float, Field(ge=0.001, le=0.999)]]
    repetitions: Count
    blocks_per_condition: Count
    order: Literal["same", "per_sample_size"]
    practice_trials: PracticeCount
    blank_s: Seconds
    preview_s: Seconds
    viewing_s: TimeLimit = None
    deadline_s: TimeLimit = None
    feedback: bool
    feedback_points: int = Field(ge=1, le=MAX_POINT_COUNT)
    feedback_s: Seconds

    @property
    def blocks(self) -> int:
        return len(self.n_points) * len(self.configurations) * self.blocks_per_condition

    @property
    def trial_count(self) -> int:
        return len(self.n_points) * len(self.configurations) * len(self.probabilities) * self.repetitions

    @property
    def length_parameter(self) -> LengthParameter:
        return LengthParameter("repetitions", self.repetitions, step=self.blocks_per_condition)

    @property
    def max_total_score(self) -> float:
        return 0.0

    @property
    def mean_foreperiod_s(self) -> float:
        """The expected time from dot onset to the go signal."""
        return self.preview_s

    def get_instruction_pages(self, text: TextTemplates) -> list[str]:
        feedback_text = text.estimation_feedback_instructions if self.feedback else None
        return add_optional_instructions(
            text.estimation_instructions, text, self.viewing_s, self.deadline_s, feedback_text
        )

    def generate_schedule(
        self, population: Population, seed: int, *, order: int = 1, practice: bool = False
    ) -> EstimationSchedule:
        return _generate_schedule(self, population, seed, order, practice)

    @model_validator(mode="after")
    def _validate_counts(self) -> Self:
        validate_trial_count(self.trial_count, "repetitions")
        if self.repetitions % self.blocks_per_condition:
            raise ValueError(
                f"{self.repetitions} repetitions ÷ {self.blocks_per_condition} blocks_per_condition = "
                f"{self.repetitions / self.blocks_per_condition:.3g}, which is not an integer; "
                "make repetitions a multiple of blocks_per_condition"
            )
        return self


def list_estimation_block_orders(task: EstimationSettings) -> list[list[EstimationBlock]]:
    """List the sequence of blocks for every counterbalanced order."""
    sequences = list(permutations(task.configurations))
    if len(sequences) == len(_PUBLISHED_PERMUTATION_CYCLE):
        sequences = [sequences[index] for index in _PUBLISHED_PERMUTATION_CYCLE]
    block_orders = []
    for order_index in range(len(sequences)):
        blocks = []
        for size_index, n_points in enumerate(task.n_points):
            sequence_index = order_index + size_index if task.order == "per_sample_size" else order_index
            configurations = sequences[sequence_index % len(sequences)] * task.blocks_per_condition
            blocks += [EstimationBlock(n_points, configuration) for configuration in configurations]
        block_orders.append(blocks)
    return block_orders


def get_estimation_blocks(task: EstimationSettings, order: int) -> list[EstimationBlock]:
    """Return the sequence of blocks for `order`, which counts from 1 and wraps around."""
    block_orders = list_estimation_block_orders(task)
    return block_orders[(order - 1) % len(block_orders)]


def _generate_schedule(
    task: EstimationSettings, population: Population, seed: int, order: int, practice: bool
) -> EstimationSchedule:
    """Generate all trials. Practice trials have the first sample size and cycle through the configurations."""
    blocks, level_count = get_estimation_blocks(task, order), len(task.probabilities)
    if population.shared_seed is not None and blocks != get_estimation_blocks(task, 1) and not practice:
        return task.generate_schedule(population, seed).reorder_blocks(get_estimation_blocks(task, 1), blocks)
    rng = make_rng(population, seed, _RNG_STREAM, practice)
    # Per trial, `block_index` indexes `blocks` and `level_index` indexes `task.probabilities`.
    if practice:
        block_index = np.arange(task.practice_trials) % len(task.configurations)
        level_index = np.resize(rng.permutation(level_count), task.practice_trials)
    else:
        block_levels = np.tile(np.arange(level_count), task.repetitions // task.blocks_per_condition)
        block_index = np.repeat(np.arange(len(blocks)), len(block_levels))
        level_index = rng.permuted(np.tile(block_levels, (len(blocks), 1)), axis=1).ravel()

    n_points = np.array([block.n_points for block in blocks])[block_index]
    configurations = [block.configuration for block in blocks]
    configuration_index = np.array([list(INTERVAL_BOUNDS).index(name) for name in configurations])[block_index]
    # `trial_type` omits the sample size: as in the authors' study, a shared list has the same SDs at every size.
    trial_type = configuration_index * level_count + level_index
    sigma_probabilities = sample_sigma_probabilities(population, rng, n_points, trial_type, practice, _RNG_STREAM)
    dots = sample_dots(population, rng, sigma_probabilities, n_points, task.feedback_points)
    half_widths = np.array([compute_half_width(population, probability) for probability in task.probabilities])
    half_width_mm = half_widths[level_index] * dots["sigma_mm"]
    lower_bound, upper_bound = np.array([INTERVAL_BOUNDS[name] for name in configurations])[block_index].T
    probabilities = [
        [compute_true_probability(population, name, probability) for probability in task.probabilities]
        for name in configurations
    ]
    return EstimationSchedule(
        block=np.zeros_like(block_index) if practice else block_index + 1,
        n_points=n_points,
        configuration=np.array(configurations)[block_index],
        probability=np.array(probabilities)[block_index, level_index],
        lower_mm=np.round(lower_bound * half_width_mm, STIMULUS_DECIMALS),
        upper_mm=np.round(upper_bound * half_width_mm, STIMULUS_DECIMALS),
        **dots,
    )
