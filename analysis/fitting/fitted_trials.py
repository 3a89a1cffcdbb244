"""One participant's trials together with the fits to them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Generic, Self, TypeVar

from dbayes.analysis.data.trials import Trials
from dbayes.analysis.fitting.models import Model
from dbayes.analysis.fitting.result import FitResult
from dbayes.conditions.arrays import Mask

T = TypeVar("T", bound=Trials)


@dataclass(frozen=True, eq=False)
class FittedTrials(Generic[T]):
    """`fits` holds the pipeline's successful fits, by model name. Any other model is fitted on first use."""

    trials: T
    fits: Mapping[str, FitResult] = field(default_factory=dict)
    _fit_cache: dict[Model, FitResult | None] = field(default_factory=dict, repr=False)
    _subset_cache: dict[bytes, Self] = field(default_factory=dict, repr=False)

    @classmethod
    def from_fits(cls, trials: T, models: Iterable[Model], fits: Mapping[str, FitResult]) -> Self:
        """Record `fits` as the outcome of fitting `models`, so that a failed fit is not attempted again."""
        return cls(trials, fits, {model: fits.get(model.name) for model in models})

    def get_fit(self, model: Model) -> FitResult | None:
        if model not in self._fit_cache:
            self._fit_cache[model] = model.fit_trials(self.trials)
        return self._fit_cache[model]

    def select_trials(self, mask: Mask) -> Self:
        """Return the trials in `mask`, shape (trials,). Subsets are cached, so that measures share their fits."""
        key = mask.tobytes()
        if key not in self._subset_cache:
            self._subset_cache[key] = type(self)(self.trials.select_trials(mask))
        return self._subset_cache[key]
