"""Observers that maximize the expected score under a posterior on σ (Eqs 9–11).

One table of scores serves every trial of a condition. Optimizing each trial separately would cost seconds in every
analysis and an hour in `power`; the tests compare the two.
"""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from dbayes.analysis.data.decision_trials import DecisionTrials
from dbayes.analysis.data.samples import Samples
from dbayes.analysis.options import Options
from dbayes.analysis.sigma_posterior import SigmaInference, compute_sigma_posterior
from dbayes.conditions.arrays import Floats
from dbayes.conditions.design.protocol import Protocol
from dbayes.conditions.design.reward import compute_expected_score, get_reward_breakpoints
from dbayes.conditions.stimuli.population import Population, compute_prior_quadrature
from dbayes.conditions.tasks.decision import Condition, DecisionSettings

# The number of candidate set points per smallest σ. Parabolic interpolation refines the best one.
_GRID_STEPS_PER_SD = 40


class Optimum(NamedTuple):
    """The optimal position in mm of the predicted mean, and the expected score there. Both have shape (samples,)."""

    set_point_mm: Floats
    expected_score: Floats


@dataclass(frozen=True)
class IdealObserver:
    """An observer that assumes the population `family`, or the true one if that is None.

    With `mean_unknown`, its predictive distribution is centred on the sample mean, and is wider. `inference` applies
    only to a Gaussian population.
    """

    name: str
    inference: SigmaInference
    mean_unknown: bool = False
    family: str | None = None

    def get_assumed_population(self, protocol: Protocol) -> Population:
        return protocol.population.replace_family(self.family) if self.family else protocol.population

    def compute_deviations_mm(self, samples: Samples) -> Floats:
        """Compute the dots' deviations, shape (trials, dots), from the centre that `inference` uses."""
        return samples.y_mm - samples.mean_mm[:, None] if self.inference.about_sample_mean else samples.y_mm

    def compute_sum_squares_mm2(self, samples: Samples) -> Floats:
        """Compute the sufficient statistic for a Gaussian's σ, shape (trials,)."""
        return np.nansum(self.compute_deviations_mm(samples) ** 2, axis=1)

    def optimize_for_sum_squares(self, protocol: Protocol, condition: Condition, sum_squares_mm2: Floats) -> Optimum:
        """Optimize for each value of `sum_squares_mm2`. The assumed population must be Gaussian."""
        posterior = self.inference.compute_posterior(
            self.get_assumed_population(protocol), sum_squares_mm2, condition.n_points
        )
        return self.optimize_for_posterior(protocol, condition, posterior.weights)

    def optimize_for_posterior(self, protocol: Protocol, condition: Condition, posterior: Floats) -> Optimum:
        sigma_factor = math.sqrt(1 + 1 / condition.n_points) if self.mean_unknown else 1.0
        set_points_mm, scores = _make_score_table(
            self.get_assumed_population(protocol), protocol.decision, condition, sigma_factor
        )
        return _interpolate_maxima(set_points_mm, posterior @ scores)

    def compute_posteriors(self, samples: Samples) -> dict[Condition, Floats]:
        """Compute the posterior weights of σ by condition, each of shape (the condition's trials, σ values)."""

        def compute_weights() -> dict[Condition, Floats]:
            population, sum_squares_mm2 = (
                self.get_assumed_population(samples.protocol),
                self.compute_sum_squares_mm2(samples),
            )
            return {
                condition: self.inference.compute_posterior(
                    population, sum_squares_mm2[mask], condition.n_points
                ).weights
                if population.is_gaussian
                else compute_sigma_posterior(population, samples.y_mm[mask, : condition.n_points]).weights
                for condition, mask in samples.conditions.items()
            }

        return samples.get_or_compute(("posteriors", self), compute_weights)

    def compute_set_points(self, samples: Samples) -> Floats:
        set_points_mm = self._optimize_trials(samples).set_point_mm
        return set_points_mm - samples.mean_mm if self.mean_unknown else set_points_mm.copy()

    def compute_expected_scores(self, trials: DecisionTrials) -> Floats:
        samples, protocol = trials.samples, trials.samples.protocol
        if protocol.decision.samples != "hand_made" or np.isnan(trials.sigma_mm).any():
            return self._optimize_trials(samples).expected_score
        # Custom trials may pair the dots with any σ, so the observer's posterior expectation could be wrong.
        set_points_mm, distribution = self.compute_set_points(samples), protocol.population.distribution
        return compute_expected_score(protocol.decision, set_points_mm, trials.sigma_mm, samples.penalty, distribution)

    def _optimize_trials(self, samples: Samples) -> Optimum:
        def optimize_conditions() -> Optimum:
            set_points_mm, scores = np.empty(len(samples)), np.empty(len(samples))
            for condition, posterior in self.compute_posteriors(samples).items():
                mask = samples.conditions[condition]
                set_points_mm[mask], scores[mask] = self.optimize_for_posterior(samples.protocol, condition, posterior)
            return Optimum(set_points_mm, scores)

        return samples.get_or_compute(self, optimize_conditions)


NORMATIVE = IdealObserver("normative", SigmaInference())
NORMATIVE_PUBLISHED = IdealObserver(
    "normative_published", SigmaInference(about_sample_mean=True, equation_7=True), family="gaussian"
)
UNKNOWN_MEAN = IdealObserver(
    "unknown_mean", SigmaInference(about_sample_mean=True), mean_unknown=True, family="gaussian"
)
ASSUMES_GAUSSIAN = IdealObserver("assumes_gaussian", SigmaInference(), family="gaussian")
HEAVY_TAILED = IdealObserver("heavy_tailed", SigmaInference(), family="student_t")


def get_ideal_observer(options: Options) -> IdealObserver:
    """The one that participants are measured against."""
    return NORMATIVE_PUBLISHED if options.equation_7 else NORMATIVE


@lru_cache(maxsize=256)
def _make_score_table(
    population: Population, task: DecisionSettings, condition: Condition, sigma_factor: float
) -> tuple[Floats, Floats]:
    """Return the set points in mm that span every σ's optimum, and the expected scores, shape (σ, set points)."""
    sigma_mm = compute_prior_quadrature(population, condition.n_points)[0][:, None] * sigma_factor

    def compute_scores(set_points_mm: Floats) -> Floats:
        return compute_expected_score(task, set_points_mm, sigma_mm, condition.penalty, population.distribution)

    if task.reward is None:
        coarse_mm = task.boundary_mm + sigma_mm * np.linspace(-8, 1, 91)
        optima_mm = np.take_along_axis(coarse_mm, compute_scores(coarse_mm).argmax(axis=1, keepdims=True), axis=1)
        low, high = (optima_mm - 0.2 * sigma_mm).min(), (optima_mm + 0.2 * sigma_mm).max()
    else:  # a custom reward may have its optimum anywhere
        low, high = get_reward_breakpoints(task)[0][0] - sigma_mm.max(), task.boundary_mm + sigma_mm.max()
    set_points_mm = np.linspace(low, high, min(math.ceil((high - low) / sigma_mm.min() * _GRID_STEPS_PER_SD), 4000))
    return set_points_mm, compute_scores(set_points_mm)


def _interpolate_maxima(set_points_mm: Floats, scores: Floats) -> Optimum:
    """Find the vertex of the parabola through each row's maximum score and its two neighbours."""
    rows, peak_index = np.arange(len(scores)), scores.argmax(axis=1).clip(1, len(set_points_mm) - 2)
    left_score, peak_score, right_score = (
        scores[rows, peak_index - 1],
        scores[rows, peak_index],
        scores[rows, peak_index + 1],
    )
    curvature = np.minimum(
        left_score - 2 * peak_score + right_score, -1e-300
    )  # nonzero even if the scores are constant
    vertex_offset = (left_score - right_score) / (2 * curvature)
    step_mm = set_points_mm[1] - set_points_mm[0]
    vertex_offset = vertex_offset.clip(-1, 1)  # matters only at the ends of the grid
    return Optimum(
        set_points_mm[peak_index] + vertex_offset * step_mm, peak_score - (left_score - right_score) * vertex_offset / 4
    )
