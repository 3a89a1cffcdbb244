"""The decision task: its settings, its trial schedule and its schedule factory."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Annotated, ClassVar, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from dbayes.conditions.arrays import Floats, Ints
from dbayes.conditions.formatting import format_number
from dbayes.conditions.stimuli.custom_trials import CustomTrial
from dbayes.conditions.stimuli.population import (
    STIMULUS_DECIMALS,
    Population,
    sample_posterior_sigma,
)
from dbayes.conditions.stimuli.samples import (
    Sample,
    make_rng,
    make_twin_samples,
    sample_dots,
    sample_sigma_probabilities,
)
from dbayes.conditions.stimuli.text_templates import (
    BOUNDARY_BELOW_REPLACEMENTS,
    CUSTOM_REWARD_REPLACEMENTS,
    TextTemplates,
    replace_phrases,
)
from dbayes.conditions.strict_model import Length, Levels, Seconds, StrictModel
from dbayes.conditions.tasks.base import (
    Count,
    LengthParameter,
    PracticeCount,
    SampleSize,
    TaskName,
    TimeLimit,
    TrialSchedule,
    add_optional_instructions,
    make_latin_square,
    validate_trial_count,
)

# Each task has a separate random stream, so that its settings do not affect the other task's stimuli.
_RNG_STREAM = 1
# Expected time to return the pen to the start square.
EXPECTED_HOMING_S = 0.8

# A breakpoint of the piecewise linear reward function: (height in mm, score).
RewardBreakpoint = tuple[Annotated[float, Field(ge=0, le=2000)], Annotated[float, Field(ge=-1e6, le=1e6)]]


class Condition(NamedTuple):
    """A combination of sample size and penalty."""

    n_points: int
    penalty: float

    def __str__(self) -> str:
        return f"{self.n_points} dots at penalty {format_number(self.penalty)}"


@dataclass(frozen=True)
class DecisionSchedule(TrialSchedule):
    """Decision trials. All passes and both twins of a sample share a `sample_number`. `twin` is "high", "low" or ""."""

    penalty: Floats
    ready_s: Floats
    sample_number: Ints
    twin: NDArray[np.str_]


class DecisionSettings(StrictModel):
    """The `decision` section of a protocol. Heights are measured from the start square towards the boundary."""

    name: ClassVar[TaskName] = "decision"
    schedule_type: ClassVar[type[TrialSchedule]] = DecisionSchedule

    n_points: Levels[SampleSize]
    penalties: Levels[Annotated[float, Field(le=0, ge=-1e6)]]
    trials_per_condition: Count
    samples: Literal["random", "twins", "hand_made"] = "random"
    hand_made: tuple[CustomTrial, ...] = ()
    twin_candidates: int = Field(default=200, ge=2, le=2000)
    passes: int = Field(default=1, ge=1, le=20)
    blocks: Count
    shuffle_within: Literal["session", "block", "none"]
    blocked_by: Literal["n_points", "penalty", "condition"] | None = None
    boundary_mm: Length
    boundary_side: Literal["above", "below"] = "above"
    max_score: float = Field(gt=0, le=1e6)
    reward: Annotated[tuple[RewardBreakpoint, ...], Field(min_length=2, max_length=12)] | None = None
    start_height_mm: Length
    start_size_mm: Length
    practice_trials: PracticeCount
    blank_s: Seconds
    hold_s: Seconds
    ready_min_s: Seconds
    ready_max_s: Seconds
    viewing_s: TimeLimit = None
    deadline_s: TimeLimit = None
    feedback: bool
    feedback_s: Seconds

    @property
    def conditions(self) -> list[Condition]:
        return [Condition(n, penalty) for n in self.n_points for penalty in self.penalties]

    @property
    def block_types(self) -> list[tuple[Condition, ...]]:
        """The conditions of each type of block. Without `blocked_by`, one type contains all conditions."""
        conditions_by_level: dict[object, list[Condition]] = {}
        for condition in self.conditions:
            levels = {None: None, "n_points": condition.n_points, "penalty": condition.penalty, "condition": condition}
            conditions_by_level.setdefault(levels[self.blocked_by], []).append(condition)
        return [tuple(conditions) for conditions in conditions_by_level.values()]

    @property
    def custom_trials(self) -> list[tuple[CustomTrial, Condition]]:
        """The user-specified trials with their conditions, in file order."""
        return [
            (trial, Condition(len(trial.sample_y_mm), penalty))
            for trial in self.hand_made
            for penalty in (self.penalties if trial.penalty is None else [trial.penalty])
        ]

    @property
    def presentations_per_condition(self) -> int:
        return self.trials_per_condition * self.passes

    @property
    def trial_count(self) -> int:
        return len(self.conditions) * self.presentations_per_condition

    @property
    def length_parameter(self) -> LengthParameter:
        key, value = "trials_per_condition", self.trials_per_condition
        if self.samples == "hand_made":
            key, value = "passes", self.passes
        step = next(
            candidate
            for candidate in range(1, 2 * self.blocks + 1)
            if not self.model_copy(update={key: candidate})._find_divisibility_error()
        )
        return LengthParameter(key, value, step)

    @property
    def max_total_score(self) -> float:
        return self.trial_count * self.max_score

    @property
    def mean_foreperiod_s(self) -> float:
        """The expected time from dot onset to the go signal."""
        return EXPECTED_HOMING_S + self.hold_s + (self.ready_min_s + self.ready_max_s) / 2

    def get_instruction_pages(self, text: TextTemplates) -> list[str]:
        pages = text.decision_instructions
        if self.reward:
            pages = replace_phrases(pages, CUSTOM_REWARD_REPLACEMENTS)
        if self.boundary_side == "below":
            pages = replace_phrases(pages, BOUNDARY_BELOW_REPLACEMENTS)
        feedback_text = text.decision_feedback_instructions if self.feedback else None
        return add_optional_instructions(pages, text, self.viewing_s, self.deadline_s, feedback_text)

    def generate_schedule(
        self, population: Population, seed: int, *, order: int = 1, practice: bool = False
    ) -> DecisionSchedule:
        return _generate_schedule(self, population, seed, order, practice)

    @model_validator(mode="after")
    def _validate_settings(self) -> Self:
        validate_trial_count(self.trial_count, "trials_per_condition")
        if message := self._find_custom_trial_error() or self._find_divisibility_error() or self._find_reward_error():
            raise ValueError(message)
        if self.samples == "twins" and min(self.n_points) < 3:
            raise ValueError(
                f"n_points includes {min(self.n_points)}, but 2-dot samples with equal mean and SD are identical; "
                "'samples: twins' requires 3 dots or more"
            )
        if self.ready_min_s > self.ready_max_s:
            raise ValueError(
                f"ready_min_s ({self.ready_min_s:g}) exceeds ready_max_s ({self.ready_max_s:g}); decrease ready_min_s "
                "or increase ready_max_s"
            )
        return self

    def _find_divisibility_error(self) -> str | None:
        """Return an error message if the trials cannot be divided evenly into twin pairs and blocks."""
        type_count = len(self.block_types)
        count_expression = f"{self.trials_per_condition} trials_per_condition"
        if self.passes > 1:
            count_expression += f" × {self.passes} passes"
        if self.samples == "twins" and self.trials_per_condition % 2:
            return f"trials_per_condition is {self.trials_per_condition}, but twins are pairs; make it even"
        if self.blocks % type_count:
            return (
                f"blocks is {self.blocks}, but 'blocked_by: {self.blocked_by}' defines {type_count} block types; set "
                f"blocks to a multiple of {type_count}"
            )
        if self.trial_count % self.blocks:
            return (
                f"{len(self.n_points)} sample sizes × {len(self.penalties)} penalties × {count_expression} = "
                f"{self.trial_count} trials, and {self.trial_count} ÷ {self.blocks} blocks = "
                f"{self.trial_count / self.blocks:.4g}, which is not an integer; change blocks or trials_per_condition"
            )
        blocks_per_type = self.blocks // type_count
        if self.shuffle_within == "block" and self.presentations_per_condition % blocks_per_type:
            return (
                f"{count_expression} ÷ {blocks_per_type} blocks = "
                f"{self.presentations_per_condition / blocks_per_type:.4g}, which is not an integer; change blocks or "
                "trials_per_condition, or set 'shuffle_within: session'"
            )
        return None

    def _find_custom_trial_error(self) -> str | None:
        if self.shuffle_within == "none" and (self.samples != "hand_made" or self.blocked_by):
            return (
                "'shuffle_within: none' preserves the row order of a trial file; set samples to a CSV file, and remove "
                "blocked_by"
            )
        if self.samples != "hand_made":
            return None
        counts = Counter(condition for _, condition in self.custom_trials)
        if not counts:
            return "samples is 'hand_made', but no trials are specified; set samples to a CSV file, such as trials.csv"
        if counts != dict.fromkeys(self.conditions, self.trials_per_condition):
            summary = "; ".join(f"{counts[condition]} of {condition}" for condition in self.conditions)
            return f"the trial file has {summary}. Specify the same number of trials for every sample size and penalty"
        return None

    def _find_reward_error(self) -> str | None:
        if self.reward is None:
            return None
        heights_mm, scores = zip(*self.reward)
        if list(heights_mm) != sorted(heights_mm) or heights_mm[-1] > self.boundary_mm:
            return (
                f"reward lists [height, points] with heights {list(heights_mm)}; the heights must be in ascending "
                f"order and at most boundary_mm ({self.boundary_mm:g})"
            )
        if max(scores) <= scores[0]:
            return (
                f"reward has its maximum ({scores[0]:g}) at its first height, so there is no incentive to move; "
                "increase a later value"
            )
        if max(scores) != self.max_score:
            return f"the maximum of reward is {max(scores):g}, but max_score is {self.max_score:g}; make them equal"
        return None


def get_decision_blocks(task: DecisionSettings, order: int) -> list[tuple[Condition, ...]]:
    """Return the conditions of each block for `order`, which counts from 1 and wraps around."""
    block_types = task.block_types
    sequences = make_latin_square(len(block_types))
    return [block_types[index] for index in sequences[(order - 1) % len(sequences)]] * (task.blocks // len(block_types))


def _generate_schedule(
    task: DecisionSettings, population: Population, seed: int, order: int, practice: bool
) -> DecisionSchedule:
    """Generate all trials. Practice trials cycle through the conditions, and always have random samples."""
    rng = make_rng(population, seed, _RNG_STREAM, practice)
    # Per trial, `condition_index` indexes `task.conditions`.
    condition_index: Ints
    if practice:
        condition_index = np.resize(rng.permutation(len(task.conditions)), task.practice_trials)
        block = np.zeros_like(condition_index)
    else:
        condition_index = _generate_condition_sequence(task, rng)
        block = np.arange(task.trial_count) // (task.trial_count // task.blocks) + 1

    n_points = np.array([condition.n_points for condition in task.conditions])[condition_index]
    sigma_probabilities = sample_sigma_probabilities(population, rng, n_points, condition_index, practice, _RNG_STREAM)
    schedule = DecisionSchedule(
        block=block,
        n_points=n_points,
        penalty=np.array([condition.penalty for condition in task.conditions])[condition_index],
        **sample_dots(population, rng, sigma_probabilities, n_points, feedback_points=1),
        ready_s=np.round(rng.uniform(task.ready_min_s, task.ready_max_s, len(block)), STIMULUS_DECIMALS),
        sample_number=np.arange(len(block)) + 1,
        twin=np.full(len(block), "", dtype="U4"),
    )
    if not practice and (task.samples != "random" or task.passes > 1):
        schedule = _replace_samples(schedule, task, population, condition_index, rng)
    if not practice and task.blocked_by:
        schedule = schedule.reorder_blocks(get_decision_blocks(task, 1), get_decision_blocks(task, order))
    return schedule


def _generate_condition_sequence(task: DecisionSettings, rng: np.random.Generator) -> Ints:
    """Generate each trial's index into `task.conditions`, of shape (trials,), for block order 1."""
    if task.shuffle_within == "none":
        return np.array([task.conditions.index(condition) for _, condition in task.custom_trials] * task.passes)
    blocks = get_decision_blocks(task, 1)
    condition_index = np.empty((task.blocks, task.trial_count // task.blocks), dtype=int)
    for block_type in task.block_types:
        block_indices = [index for index, conditions in enumerate(blocks) if conditions == block_type]
        balanced_indices = np.tile(
            [task.conditions.index(condition) for condition in block_type], task.presentations_per_condition
        )
        segment_count = len(block_indices) if task.shuffle_within == "block" else 1
        shuffled_indices = rng.permuted(balanced_indices.reshape(segment_count, -1), axis=1)
        condition_index[block_indices] = shuffled_indices.reshape(len(block_indices), -1)
    return condition_index.ravel()


def _replace_samples(
    schedule: DecisionSchedule,
    task: DecisionSettings,
    population: Population,
    condition_index: Ints,
    rng: np.random.Generator,
) -> DecisionSchedule:
    """Replace the random samples of `schedule` with twins, custom samples or repeated passes.

    Every trial keeps its independent feedback dot, rescaled to the SD of its new sample.
    """
    x_mm, y_mm, sigma_mm = schedule.x_mm.copy(), schedule.y_mm.copy(), schedule.sigma_mm.copy()
    sample_number, twin, last_sample_number = schedule.sample_number.copy(), schedule.twin.copy(), 0
    for index, condition in enumerate(task.conditions):
        trial_indices, n_points = np.flatnonzero(condition_index == index), condition.n_points
        random_samples = [
            Sample(schedule.x_mm[trial, :n_points], schedule.y_mm[trial, :n_points], schedule.sigma_mm[trial])
            for trial in trial_indices
        ]
        sequence = _generate_sample_sequence(task, population, condition, random_samples, rng)
        for trial, (sample_index, sample) in zip(trial_indices, sequence):
            x_mm[trial, :n_points], y_mm[trial, :n_points], sigma_mm[trial], twin[trial] = sample
            sample_number[trial] = last_sample_number + sample_index + 1
        last_sample_number = sample_number[trial_indices].max()
    scale = (sigma_mm / schedule.sigma_mm)[:, None]
    return replace(
        schedule,
        x_mm=np.round(x_mm, STIMULUS_DECIMALS),
        y_mm=np.round(y_mm, STIMULUS_DECIMALS),
        sigma_mm=sigma_mm,
        feedback_x_mm=np.round(schedule.feedback_x_mm * scale, STIMULUS_DECIMALS),
        feedback_y_mm=np.round(schedule.feedback_y_mm * scale, STIMULUS_DECIMALS),
        sample_number=sample_number,
        twin=twin,
    )


def _generate_sample_sequence(
    task: DecisionSettings,
    population: Population,
    condition: Condition,
    random_samples: list[Sample],
    rng: np.random.Generator,
) -> list[tuple[int, Sample]]:
    """Generate the (sample index, sample) of each trial of `condition`, in order of presentation.

    `random_samples` contains one independent sample per trial.
    """
    if task.samples == "twins":
        pairs = [
            make_twin_samples(population, sample, task.twin_candidates, rng)
            for sample in random_samples[: task.trials_per_condition // 2]
        ]
        # The twin order is balanced over pairs, so that drift is not confounded with the difference between twins.
        second_twin_indices = rng.permutation(len(pairs)) % 2
        rounds = [
            [pair[1 - index] for pair, index in zip(pairs, second_twin_indices)],
            [pair[index] for pair, index in zip(pairs, second_twin_indices)],
        ]
    elif task.samples == "hand_made":
        rounds = [_make_custom_samples(task, population, condition, random_samples, rng)]
    else:
        rounds = [random_samples[: task.trials_per_condition]]

    if task.shuffle_within == "none":
        return list(enumerate(rounds[0])) * task.passes
    sample_indices = rng.permutation(len(rounds[0]))
    return [
        (index, samples[index]) for samples in rounds * task.passes for index in _shuffle_halves(sample_indices, rng)
    ]


def _shuffle_halves(indices: Ints, rng: np.random.Generator) -> list[int]:
    """Shuffle each half of `indices` separately, so that repeats of a sample are at least half a round apart."""
    return [index for half in np.array_split(indices, 2) for index in rng.permutation(half).tolist()]


def _make_custom_samples(
    task: DecisionSettings,
    population: Population,
    condition: Condition,
    random_samples: list[Sample],
    rng: np.random.Generator,
) -> list[Sample]:
    """Build the user-specified samples of `condition`. Unspecified x coordinates and SDs are drawn at random."""
    trials = [trial for trial, trial_condition in task.custom_trials if trial_condition == condition]
    samples = []
    for trial, random_sample in zip(trials, random_samples):
        y_mm = np.array(trial.sample_y_mm)
        sigma_mm = trial.sigma_mm or sample_posterior_sigma(population, y_mm, rng)
        x_mm = (
            np.array(trial.sample_x_mm) if trial.sample_x_mm else random_sample.x_mm * sigma_mm / random_sample.sigma_mm
        )
        samples.append(Sample(x_mm, y_mm, sigma_mm))
    return samples
