"""The base class of both tasks' models, built in or user-defined."""

import runpy
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar

import numpy as np

from dbayes.analysis.data.samples import Dots
from dbayes.analysis.fitting.result import FitResult, Parameter
from dbayes.analysis.stats.robust import Bounds
from dbayes.conditions.arrays import Floats
from dbayes.conditions.design.protocol import Protocol
from dbayes.conditions.errors import UserError
from dbayes.conditions.tasks.base import TaskName

# A model's predictions are stored in the column `<name>_mm`, which for these names holds measured values.
RESERVED_NAMES = ("set_point", "highest_point")


@dataclass(frozen=True, eq=False)
class Model(ABC):
    """A function `predict(samples, **parameters)` that returns one response per trial, shape (trials,)."""

    task: ClassVar[TaskName]
    name: str
    predict: Callable[..., Floats]
    initial_values: Mapping[str, float]
    bounds: Mapping[str, tuple[float, float]] = field(default_factory=dict, kw_only=True)
    # Whether the report shows the model even if it is not among the two best.
    always_report: bool = field(default=True, kw_only=True)
    # Whether a user's model of the same name replaces this one, rather than being refused.
    is_replaceable: bool = field(default=True, kw_only=True)
    # Whether the model is fitted under a protocol. None means always.
    is_applicable: Callable[[Protocol], bool] | None = field(default=None, kw_only=True)

    @abstractmethod
    def fit_trials(self, trials: Any, cross_validate: bool = False) -> FitResult | None:
        """Fit one participant's trials by robust maximum likelihood. Return None if the fit is impossible."""

    def list_parameters(self, protocol: Protocol) -> list[Parameter]:
        """List the free parameters under `protocol`, without distinguishing sample sizes."""
        return [Parameter(name) for name in self.initial_values]

    @property
    def description(self) -> str:
        """The first line of the docstring of `predict`."""
        return (self.predict.__doc__ or "").strip().partition("\n")[0]

    @property
    def bounds_array(self) -> Bounds:
        """The bounds in the order of `initial_values`."""
        pairs = [self.bounds.get(name, (-np.inf, np.inf)) for name in self.initial_values]
        return Bounds(*np.reshape(pairs, (-1, 2)).T)

    def __call__(self, samples: Dots, **parameters: float) -> Floats:
        try:
            responses = np.asarray(self.predict(samples, **parameters), dtype=float)
        except Exception as error:
            file_name = self.predict.__code__.co_filename
            raise _wrap_user_exception(f"the model '{self.name}' failed", error, file_name) from error
        if responses.shape != (len(samples),):
            raise UserError(
                f"The model '{self.name}' returned shape {responses.shape} for {len(samples)} trials; expected "
                f"({len(samples)},). Return one set point per trial, or one estimate for an estimation model."
            )
        return responses

    def predict_at(self, samples: Dots, values: Floats) -> Floats:
        """Predict with the parameter `values` in the order of `initial_values`."""
        return self(samples, **dict(zip(self.initial_values, values.tolist())))

    def set_bounds(self, **bounds: tuple[float, float]) -> Self:
        """Return a copy with a (lower, upper) bound for the named parameters."""
        return replace(self, bounds=bounds)

    def hide_unless_best(self) -> Self:
        """Return a copy that the report omits unless it is among the two best."""
        return replace(self, always_report=False)

    def restrict_to(self, is_applicable: Callable[[Protocol], bool]) -> Self:
        """Return a copy that is fitted only under protocols for which `is_applicable` is true."""
        return replace(self, is_applicable=is_applicable)


M = TypeVar("M", bound=Model)


def index_models(models: Iterable[Model]) -> dict[str, Model]:
    """Map names to models. Raise UserError for a non-model, a reserved name or a duplicate name."""
    models_by_name: dict[str, Model] = {}
    for model in models:
        if not isinstance(model, Model):
            raise UserError(f"{model!r} is not a model. Put @decision_model() or @estimation_model() above it.")
        if model.name in RESERVED_NAMES:
            raise UserError(f"A model cannot be called '{model.name}', as {model.name}_mm is measured. Rename yours.")
        if models_by_name.setdefault(model.name, model) is not model:
            raise UserError(f"There are two models called '{model.name}'. Rename yours.")
    return models_by_name


def select_models(models: Mapping[str, Model], model_type: type[M]) -> dict[str, M]:
    return {name: model for name, model in models.items() if isinstance(model, model_type)}


def select_applicable_models(protocol: Protocol, models: Mapping[str, M]) -> dict[str, M]:
    return {name: model for name, model in models.items() if not model.is_applicable or model.is_applicable(protocol)}


def load_models(path: Path | None) -> list[Model]:
    """Run the user's Python file at `path`, and return the models that it defines."""
    if path is None:
        return []
    try:
        namespace = runpy.run_path(str(path))
    except Exception as error:
        raise _wrap_user_exception("it could not be run", error, str(path)) from error
    models = [value for value in namespace.values() if isinstance(value, Model)]
    if not models:
        raise UserError(f"{path} defines no model. Put @decision_model() or @estimation_model() above each function.")
    return models


def _wrap_user_exception(summary: str, error: Exception, file_name: str) -> UserError:
    line_numbers = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file_name]
    location = f"{file_name}, line {line_numbers[-1]}" if line_numbers else file_name
    return UserError(f"{location}: {summary} ({type(error).__name__}: {error}). Correct the file and try again.")
