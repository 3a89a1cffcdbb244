"""The protocol model, which defines all stimuli, tasks and text. `protocols/paper.yaml` documents each key."""

import json
import re
from collections.abc import Iterable
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import AfterValidator, BeforeValidator, Field

from dbayes.conditions.stimuli.custom_trials import CustomTrial
from dbayes.conditions.stimuli.population import Population
from dbayes.conditions.stimuli.text_templates import TextTemplates
from dbayes.conditions.strict_model import Length, Levels, Seconds, StrictModel
from dbayes.conditions.tasks import TaskSettings
from dbayes.conditions.tasks.base import TaskName
from dbayes.conditions.tasks.decision import DecisionSettings
from dbayes.conditions.tasks.estimation import EstimationSettings


def _validate_colour(value: str) -> str:
    if not re.fullmatch(r"#[0-9a-fA-F]{6}", value):
        raise ValueError(f"'{value}' is not a valid colour; write it in quotes as \"#rrggbb\"")
    return value.lower()


Colour = Annotated[str, AfterValidator(_validate_colour)]


class PenSettings(StrictModel):
    gain: Annotated[float, Field(ge=0.1, le=10)] | None
    double_tap_s: Seconds
    marker: Literal["homing", "always", "never"]


class Colours(StrictModel):
    background: Colour
    text: Colour
    hint: Colour
    dots: Colour
    feedback: Colour
    lines: Colour
    ready: Colour
    start: Colour
    bar: Colour
    bar_fill: Colour
    reward: Colour
    marker: Colour
    label: Colour


class Display(StrictModel):
    refresh_hz: float = Field(ge=24, le=500)
    dot_radius_mm: float = Field(ge=0.1, le=20)
    line_width_mm: float = Field(ge=0.1, le=20)
    line_length_mm: Length
    triangle_mm: float = Field(gt=0, le=50)
    marker_mm: float = Field(gt=0, le=50)
    bar_length_mm: Length
    bar_height_mm: float = Field(gt=0, le=50)
    bar_below_centre_mm: Length
    reward_width_mm: Length
    text_mm: float = Field(ge=1, le=40)
    text_width_mm: Length
    font: str | None
    colours: Colours


class Sound(StrictModel):
    frequencies_hz: Levels[Annotated[float, Field(ge=50, le=8000)]]
    duration_s: float = Field(ge=0.02, le=5)
    volume: float = Field(ge=0, le=1)


class Timing(StrictModel):
    read_s: Seconds
    break_min_s: Seconds
    expected_response_s: Seconds
    expected_page_s: Seconds


class Payment(StrictModel):
    currency: str = Field(max_length=12)
    decimals: int = Field(ge=0, le=4)
    hourly_rate: float = Field(ge=0)
    bonus_per_1000_points: float = Field(ge=0)


def _validate_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,23}", name):
        raise ValueError(
            f"'{name}' is not a valid name; use a letter followed by up to 23 letters, digits or underscores"
        )
    return name


Name = Annotated[str, AfterValidator(_validate_name)]
# The settings that a group or session overrides, with the structure of a file that extends the protocol.
Overrides = Annotated[dict[str, Any], BeforeValidator(lambda overrides: overrides or {})]
NamedOverrides = Annotated[dict[Name, Overrides], BeforeValidator(lambda levels: levels or {})]


class DesignCell(NamedTuple):
    """A combination of group and session. A factor that the study does not have is None."""

    group: str | None = None
    session: str | None = None

    def __str__(self) -> str:
        return ", ".join(f"{factor} {name}" for factor, name in self._asdict().items() if name)


class Protocol(StrictModel):
    """The settings of a session or, if `groups` or `sessions` is set, the design of an entire study."""

    name: str = Field(min_length=1, max_length=100)
    tasks: Levels[TaskName]
    population: Population
    estimation: EstimationSettings
    decision: DecisionSettings
    pen: PenSettings
    display: Display
    sound: Sound
    timing: Timing
    payment: Payment
    text: TextTemplates
    groups: NamedOverrides = Field(default_factory=dict)
    sessions: NamedOverrides = Field(default_factory=dict)
    session_order: Literal["balanced", "fixed"] = "balanced"

    @property
    def design_cells(self) -> list[DesignCell]:
        groups: list[str | None] = [*self.groups] or [None]
        sessions: list[str | None] = [*self.sessions] or [None]
        return [DesignCell(group, session) for group in groups for session in sessions]

    @property
    def is_single_cell(self) -> bool:
        return not (self.groups or self.sessions)

    def resolve_cell(self, cell: DesignCell) -> "Protocol":
        """Return the single-cell protocol that a session in `cell` follows."""
        return self if self.is_single_cell else Protocol.model_validate(self.get_cell_settings(cell))

    def get_cell_settings(self, cell: DesignCell) -> dict[str, Any]:
        """Return the unvalidated settings with the overrides of the group and session of `cell` applied."""
        settings = self.model_dump(exclude={"groups", "sessions", "session_order"})
        for overrides in (self.groups.get(cell.group or ""), self.sessions.get(cell.session or "")):
            settings = deep_merge(settings, overrides or {})
        return derive_custom_trial_conditions(settings)

    def get_task(self, name: TaskName) -> TaskSettings:
        """Return the settings of the task `name`. This is the only registry of task settings."""
        settings: dict[TaskName, TaskSettings] = {"estimation": self.estimation, "decision": self.decision}
        return settings[name]

    @property
    def task_settings(self) -> list[TaskSettings]:
        """The settings of the tasks in `tasks`, in order of presentation."""
        return [self.get_task(name) for name in self.tasks]

    @property
    def trial_count(self) -> int:
        return sum(task.trial_count for task in self.task_settings)

    @property
    def max_total_score(self) -> float:
        """The maximum score of a session, which is 0 if no task is scored."""
        return sum(task.max_total_score for task in self.task_settings)

    @property
    def analysis_settings(self) -> dict[str, Any]:
        """The settings that the analysis depends on. Sessions that differ in any of them cannot be pooled."""
        sections: dict[str, StrictModel] = {"population": self.population, "pen": self.pen}
        sections.update((task.name, task) for task in self.task_settings)
        settings = {f"{name}.{key}": value for name, section in sections.items() for key, value in section}
        settings["display.dot_radius_mm"] = self.display.dot_radius_mm
        return settings

    @property
    def participant_facing_settings(self) -> dict[str, Any]:
        """All settings that affect a participant, including payment, appearance and text."""
        sections = {"display": self.display, "sound": self.sound, "payment": self.payment, "text": self.text}
        settings = {f"{name}.{key}": value for name, section in sections.items() for key, value in section}
        del settings["display.colours"]
        settings |= {f"display.colours.{key}": value for key, value in self.display.colours}
        delays = {"timing.read_s": self.timing.read_s, "timing.break_min_s": self.timing.break_min_s}
        return {"tasks": self.tasks} | self.analysis_settings | settings | delays | self.factor_settings

    @property
    def factor_settings(self) -> dict[str, str]:
        """The group and session definitions, serialized as JSON for comparison."""
        factors = {"groups": self.groups, "sessions": self.sessions, "session_order": self.session_order}
        return {} if self.is_single_cell else {key: json.dumps(value) for key, value in factors.items()}


def deep_merge(base: Any, overrides: Any) -> Any:
    """Merge `overrides` into a copy of `base`. Dicts are merged recursively; lists and scalars are replaced."""
    if isinstance(base, dict) and isinstance(overrides, dict):
        return base | {key: deep_merge(base.get(key), value) for key, value in overrides.items()}
    return overrides


def derive_custom_trial_conditions(settings: dict[str, Any]) -> dict[str, Any]:
    """Derive `n_points`, `trials_per_condition` and, if the custom trials specify them, `penalties` from the trials."""
    task = settings.get("decision")
    if not isinstance(task, dict) or task.get("samples") != "hand_made" or not task.get("hand_made"):
        return settings
    trials = [CustomTrial.model_validate(values) for values in task["hand_made"]]
    sizes = list(dict.fromkeys(len(trial.sample_y_mm) for trial in trials))
    penalties = list(dict.fromkeys(trial.penalty for trial in trials if trial.penalty is not None))
    derived_settings = {
        "n_points": sizes,
        "trials_per_condition": max(len(trials) // len(sizes) // max(len(penalties), 1), 1),
    }
    return deep_merge(settings, {"decision": derived_settings | ({"penalties": penalties} if penalties else {})})


def find_differing_keys(protocols: Iterable[Protocol]) -> list[str]:
    """List the participant-facing keys whose values are not the same in all `protocols`."""
    reference, *comparisons = (protocol.participant_facing_settings for protocol in protocols)
    keys = dict.fromkeys(key for settings in (reference, *comparisons) for key in settings)
    return [key for key in keys if any(settings.get(key) != reference.get(key) for settings in comparisons)]
