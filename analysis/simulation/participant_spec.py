"""The distribution of simulated participants that `--observer` and `--param` specify."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from dbayes.analysis.data.decision_trials import DecisionTrials
from dbayes.analysis.data.samples import Samples
from dbayes.analysis.fitting.models import Model, select_models
from dbayes.analysis.simulation import default_parameters as defaults
from dbayes.analysis.simulation.default_parameters import Normal
from dbayes.analysis.tasks.decision.fitting import DecisionModel
from dbayes.analysis.tasks.decision.models import normative
from dbayes.analysis.tasks.estimation.distortion import CURVES, LLO, Curve, compute_llo_intercept
from dbayes.analysis.tasks.estimation.fitting import EstimationModel
from dbayes.conditions.arrays import Floats
from dbayes.conditions.design.protocol import DesignCell, Protocol
from dbayes.conditions.design.schedule import generate_decision_schedule
from dbayes.conditions.errors import UserError, format_suggestion

# Careless responders replace the models of both tasks. They exercise the quality flags.
CARELESS_OBSERVERS = ("random", "constant")
_PARAMETER_BOUNDS = {
    "gamma": (0.3, 5),
    "p0": (0.001, 0.999),
    "b": (-0.5, 0.5),
    "estimate_noise": (0, 0.45),
    "noise_mm": (0, 200),
    "lapse": (0, 1),
    "drift_mm": (0, 200),
    "excess": (-0.5, 0.5),
    "stability": (0, 1),
}
# Samples a standard normal value for the named parameter.
NormalSampler = Callable[[str], float]


class Traits:
    """The latent values that one simulated participant keeps across sessions."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self._latent_values: dict[str, float] = {}

    def sample_normal(self, stability: float, name: str) -> float:
        """Sample a standard normal value. Samples for the same `name` have the correlation `stability`."""
        latent_value = self._latent_values.setdefault(name, self._rng.standard_normal())
        return math.sqrt(stability) * latent_value + math.sqrt(1 - stability) * self._rng.standard_normal()


@dataclass(frozen=True)
class ParticipantSpec:
    """The observers of both tasks, and the distribution of their parameters.

    A value in `overrides` applies to every participant, unless `<name>_sd` is also set. `constant_overrides` sets the
    decider's constant, and has no value, one value, or one per penalty.
    """

    estimator: Curve | EstimationModel
    decider: DecisionModel
    overrides: Mapping[str, float] = field(default_factory=dict)
    constant_overrides: tuple[float, ...] = ()
    careless: str | None = None
    # If true, an override sets only the mean, and the default between-participant SD still applies.
    keeps_between_participant_sd: bool = False

    @property
    def default_parameters(self) -> dict[str, Normal]:
        """The default distribution of every parameter except the constant."""
        parameters = {"estimate_noise": defaults.ESTIMATE_NOISE, "lapse": Normal(0.0)}
        parameters |= defaults.PARAMETERS["max_point"]  # the default noise of a user's model
        parameters |= {name: Normal(initial_value) for name, initial_value in self.decider.initial_values.items()}
        if isinstance(self.estimator, EstimationModel):
            parameters |= {name: Normal(initial_value) for name, initial_value in self.estimator.initial_values.items()}
        parameters |= defaults.PARAMETERS.get(self.estimator.name, {}) | defaults.PARAMETERS.get(self.decider.name, {})
        if "p0" in self.overrides and "shift" in parameters:
            parameters["shift"] = Normal(0.0)
        return parameters | {
            name: default for name, default in self.optional_parameters.items() if name in self.overrides
        }

    @property
    def optional_parameters(self) -> dict[str, Normal]:
        """The parameters that a participant has only if they are in `overrides`."""
        optional = {"drift_mm": Normal(0.0), "excess": Normal(0.0)}
        return {"b": defaults.B, **optional} if isinstance(self.estimator, Curve) else optional

    def get_distribution(self, name: str) -> Normal:
        default = self.default_parameters[name]
        sd = 0.0 if name in self.overrides and not self.keeps_between_participant_sd else default.sd
        return Normal(self.overrides.get(name, default.mean), self.overrides.get(f"{name}_sd", sd))

    def sample_parameters(self, sample_normal: NormalSampler) -> dict[str, float]:
        """Sample one participant's parameters, except the constants."""
        values = {}
        for name in self.default_parameters:
            lower_bound, upper_bound = _PARAMETER_BOUNDS.get(name, (-math.inf, math.inf))
            lower_bound, upper_bound = self.decider.bounds.get(name, (lower_bound, upper_bound))
            mean, sd = self.get_distribution(name)
            values[name] = min(max(mean + sd * sample_normal(name), lower_bound), upper_bound)
        if self.estimator == LLO:
            # Slope and elevation vary between participants. They determine the crossover p0, unless it is overridden.
            gamma = values["gamma"] if "p0" in self.overrides else self.get_distribution("gamma").mean
            values["intercept"] = compute_llo_intercept(gamma, values.pop("p0")) + values.pop("shift")
        return values

    def sample_constants(self, protocol: Protocol, sample_normal: NormalSampler) -> Floats:
        """Sample one participant's constants in mm, shape (penalties,)."""
        name, penalties = self.decider.constant, protocol.decision.penalties
        if name is None:
            return np.zeros(len(penalties))
        sds = (
            0.0
            if self.constant_overrides and not self.keeps_between_participant_sd
            else np.interp(penalties, defaults.PENALTIES, defaults.CONSTANT_SDS_MM)
        )
        # A participant's constants are correlated across penalties.
        common = math.sqrt(defaults.CONSTANT_CORRELATION) * sample_normal(name)
        specific = math.sqrt(1 - defaults.CONSTANT_CORRELATION) * np.array(
            [sample_normal(f"{name} at {penalty}") for penalty in penalties]
        )
        return self._compute_mean_constants(protocol) + (common + specific) * self.overrides.get(f"{name}_sd", sds)

    def _compute_mean_constants(self, protocol: Protocol) -> Floats:
        task, model = protocol.decision, self.decider
        if self.constant_overrides:
            return np.array(self.constant_overrides)
        if model.name in defaults.CONSTANTS_MM:
            constants_mm = np.interp(task.penalties, defaults.PENALTIES, defaults.CONSTANTS_MM[model.name])
            return constants_mm + task.boundary_mm if model.constant == "boundary_mm" else constants_mm
        # For a user's model, match the mean set point to the ideal observer's.
        schedule = generate_decision_schedule(protocol, seed=0)
        ideal_mm = normative(Samples(schedule.y_mm, schedule.penalty, protocol))
        samples = DecisionTrials.from_schedule(schedule, protocol, ideal_mm).samples
        differences_mm = ideal_mm - model(samples, **model.initial_values)
        return np.array([differences_mm[schedule.penalty == penalty].mean() for penalty in task.penalties])


SpecsByCell = dict[DesignCell, ParticipantSpec]


def parse_participant_specs(
    observer_names: Iterable[str], settings: Iterable[str], models: Mapping[str, Model], design: Protocol
) -> SpecsByCell:
    """Parse one spec per design cell. "paid:w=0.4" applies only to paid, where it overrides "w=0.6"."""
    observer_names, settings, known_scopes = list(observer_names), list(settings), [*design.groups, *design.sessions]
    for option, arguments in (("observer", observer_names), ("param", settings)):
        for argument in arguments:
            for scope in set(argument.split(":")[:-1]).difference(known_scopes):
                hint = format_suggestion(scope, known_scopes) if known_scopes else "It has none; remove that prefix."
                raise UserError(f"--{option} {argument}: the protocol has no group or session '{scope}'. {hint}")
    # Setting w without a decision observer implies the model that has w.
    deciders = select_models(models, DecisionModel)
    if "w" in {_parse_setting(item.rpartition(":")[2])[0] for item in settings} and deciders.keys().isdisjoint(
        observer_names
    ):
        observer_names.append("blend")
    specs = {}
    for cell in design.design_cells:
        unscoped_names, scoped_names = _split_by_scope(observer_names, cell)
        # A scoped observer replaces the unscoped observer of the same task.
        unscoped_names = [
            name for name in unscoped_names if (name in deciders) not in {item in deciders for item in scoped_names}
        ]
        unscoped_settings, scoped_settings = _split_by_scope(settings, cell)
        specs[cell] = parse_participant_spec(
            unscoped_names + scoped_names, unscoped_settings + scoped_settings, models, design.resolve_cell(cell)
        )
    return specs


def _split_by_scope(arguments: list[str], cell: DesignCell) -> tuple[list[str], list[str]]:
    """Return the arguments without a scope, and those whose scopes match `cell`, with the scopes removed."""
    tokens = [argument.split(":") for argument in arguments]
    unscoped = [value for *scopes, value in tokens if not scopes]
    return unscoped, [value for *scopes, value in tokens if scopes and set(scopes) <= set(cell)]


def keep_default_sds(specs: SpecsByCell) -> SpecsByCell:
    return {cell: replace(spec, keeps_between_participant_sd=True) for cell, spec in specs.items()}


def parse_participant_spec(
    observer_names: Iterable[str], settings: Iterable[str], models: Mapping[str, Model], protocol: Protocol
) -> ParticipantSpec:
    """Parse the values of --observer and --param. The default observers are `llo` and `max_point`."""
    estimators: dict[str, Curve | EstimationModel] = {**CURVES, **select_models(models, EstimationModel)}
    deciders = select_models(models, DecisionModel)
    observer_names, known_names = list(observer_names), (*estimators, *deciders, *CARELESS_OBSERVERS)
    for name in observer_names:
        if name not in known_names:
            raise UserError(f"--observer {name}: no such observer. {format_suggestion(name, known_names)}")
    estimator = estimators[_select_observer(observer_names, estimators) or "llo"]
    decider = deciders[_select_observer(observer_names, deciders) or "max_point"]

    overrides: dict[str, float] = {}
    constants: tuple[float, ...] = ()
    for setting in settings:
        name, values = _parse_setting(setting)
        if name == decider.constant and len(values) in (1, len(protocol.decision.penalties)):
            constants = values
        elif len(values) == 1:
            (overrides[name],) = values
        else:
            raise UserError(
                f"--param {setting}: got {len(values)} numbers. Give one number with a decimal point, or for a "
                "constant one per penalty."
            )
    spec = ParticipantSpec(
        estimator, decider, overrides, constants, _select_observer(observer_names, CARELESS_OBSERVERS)
    )

    parameter_names = [*spec.default_parameters, *spec.optional_parameters, "stability"]
    if decider.constant:
        parameter_names.append(decider.constant)
    for name in overrides:
        if name.removesuffix("_sd") not in parameter_names:
            raise UserError(
                f"--param {name}: not a parameter of {estimator.name} or {decider.name}. "
                f"{format_suggestion(name, parameter_names)}"
            )
    return spec


def _select_observer(names: list[str], candidates: Iterable[str]) -> str | None:
    matches = [name for name in candidates if name in names]
    if len(matches) > 1:
        raise UserError(f"--observer: '{matches[0]}' and '{matches[1]}' are for the same task. Give one per task.")
    return matches[0] if matches else None


def _parse_setting(setting: str) -> tuple[str, tuple[float, ...]]:
    name, _, numbers = (text.strip() for text in setting.partition("="))
    try:
        values = tuple(float(number) for number in numbers.split(","))
    except ValueError:
        raise UserError(f"--param {setting}: expected NAME=NUMBER. Write it as gamma=0.8.") from None
    lower_bound, upper_bound = (0, 1000) if name.endswith("_sd") else _PARAMETER_BOUNDS.get(name, (-2000, 2000))
    if not all(lower_bound <= value <= upper_bound for value in values):
        raise UserError(
            f"--param {setting}: out of range. Give a value from {lower_bound} to {upper_bound}, with a decimal point."
        )
    return name, values
