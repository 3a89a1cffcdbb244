"""Rank a task's models by their held-out log likelihood."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from dbayes.analysis.fitting.result import FitResult
from dbayes.analysis.stats.effect_estimate import EffectEstimate

# One participant's cross-validated fits, by model name.
Fits = Mapping[str, FitResult]


def find_best_model(fits: Fits, candidates: Collection[str]) -> str | None:
    names = (name for name in fits if name in candidates)
    return max(names, key=lambda name: fits[name].held_out_log_likelihood.sum(), default=None)


def select_comparable_fits(fits_by_participant: Mapping[str, Fits], candidates: Collection[str]) -> dict[str, Fits]:
    """Keep the participants with the largest number of fits, so that every model is scored on the same data."""
    usable = {key: fits for key, fits in fits_by_participant.items() if find_best_model(fits, candidates)}
    max_fit_count = max(map(len, usable.values()), default=0)
    return {key: fits for key, fits in usable.items() if len(fits) == max_fit_count}


@dataclass(frozen=True)
class ModelRanking:
    """Held-out log likelihood per participant, for the models that all participants have.

    `margins` holds the best model's advantage over each other model. Only `candidates` can be the best.
    """

    participant_fits: Sequence[Fits]
    candidates: Collection[str]
    best: str
    log_likelihoods: dict[str, float]
    margins: dict[str, EffectEstimate]

    @classmethod
    def from_fits(cls, participant_fits: Sequence[Fits], candidates: Collection[str]) -> Self:
        """Rank with the participant as the sampling unit or, for a single participant, the trial."""
        first, *others = participant_fits
        names = [name for name in first if all(name in fits for fits in others)]
        if others:
            scores = {
                name: np.array([fits[name].held_out_log_likelihood.sum() for fits in participant_fits])
                for name in names
            }
        else:
            scores = {name: first[name].held_out_log_likelihood * len(first[name].responses) for name in names}
        means = {name: float(values.mean()) for name, values in scores.items()}
        best = max((name for name in names if name in candidates), key=lambda name: means[name])
        margins = {
            name: EffectEstimate.from_participant_estimates((scores[best] - scores[name])[:, None])
            for name in names
            if name != best
        }
        return cls(participant_fits, candidates, best, means, margins)

    @property
    def trial_counts(self) -> list[int]:
        return [len(fits[self.best].responses) for fits in self.participant_fits]
