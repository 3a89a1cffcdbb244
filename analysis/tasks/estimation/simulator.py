"""A simulated participant's estimates."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dbayes.analysis.data.estimation_trials import EstimationTrials
from dbayes.analysis.data.requirements import MIN_LEVEL_COUNT
from dbayes.analysis.data.samples import IntervalSamples, PreviousEstimate
from dbayes.analysis.sigma_posterior import compute_interval_probability, compute_sigma_posterior
from dbayes.analysis.tasks.estimation.distortion import Curve
from dbayes.analysis.tasks.estimation.fitting import EstimationModel
from dbayes.analysis.tasks.simulator import RecoveredParameter, TaskSimulator
from dbayes.conditions.arrays import Floats, Mask
from dbayes.conditions.tasks.estimation import EstimationSchedule

# Probabilities are clipped this far from 0 and 1, where log odds and Beta noise are undefined.
_PROBABILITY_MARGIN = 1e-4


class SigmaEstimates(NamedTuple):
    """For each sample, σ at the posterior mean of log σ, and at one posterior SD below and above it."""

    central_mm: Floats
    lower_mm: Floats
    upper_mm: Floats


def estimate_sigmas(samples: IntervalSamples) -> SigmaEstimates:
    log_mean, log_variance = np.empty(len(samples)), np.empty(len(samples))
    for n_points in set(samples.n_points.tolist()):
        mask = samples.n_points == n_points
        sigma_mm, weights = compute_sigma_posterior(samples.protocol.population, samples.y_mm[mask, :n_points])
        log_mean[mask] = weights @ np.log(sigma_mm)
        log_variance[mask] = weights @ np.log(sigma_mm) ** 2 - log_mean[mask] ** 2
    log_sd = np.sqrt(log_variance.clip(min=0))
    return SigmaEstimates(np.exp(log_mean), np.exp(log_mean - log_sd), np.exp(log_mean + log_sd))


@dataclass
class EstimationSimulator(TaskSimulator):
    rule: Curve | EstimationModel

    def simulate_responses(self, samples: IntervalSamples) -> Floats:
        if self.is_constant:
            return np.full(len(samples), 0.5)
        rule = self.rule
        means = self._follow_curve(rule, samples) if isinstance(rule, Curve) else self._predict_responses(rule, samples)
        if "excess" in self.values:
            means = means + np.where(samples.is_half, self.values["excess"] / 2, 0)
        estimates = means.clip(_PROBABILITY_MARGIN, 1 - _PROBABILITY_MARGIN)
        if noise_sd := self.values["estimate_noise"]:  # Beta noise preserves the mean and the range 0 to 1
            concentration = 0.25 / noise_sd**2 - 1
            estimates = self.rng.beta(estimates * concentration, (1 - estimates) * concentration)
        return self._add_lapses(estimates, upper_bound=1.0)

    def simulate_trials(self, schedule: EstimationSchedule) -> EstimationTrials:
        def make_samples(rows: slice, previous: PreviousEstimate | None) -> IntervalSamples:
            bounds_mm = schedule.lower_mm[rows], schedule.upper_mm[rows]
            return IntervalSamples(
                schedule.y_mm[rows], *bounds_mm, self.protocol, x_mm=schedule.x_mm[rows], previous=previous
            )

        samples = make_samples(slice(None), None)
        if not self._needs_previous_trial(samples):
            return EstimationTrials.from_schedule(schedule, self.protocol, self.simulate_responses(samples))
        estimates, previous = np.empty(len(schedule)), PreviousEstimate.from_rows([None])
        for index in range(len(schedule)):
            rows = slice(index, index + 1)
            estimates[rows] = self.simulate_responses(make_samples(rows, previous))
            previous = PreviousEstimate(estimates[rows])
        return EstimationTrials.from_schedule(schedule, self.protocol, estimates)

    def recover_parameters(self, trials: EstimationTrials) -> Iterator[RecoveredParameter]:
        for n_points, subset in trials.by_sample_size.items():
            for name, value in self._fit_rule(subset).items():
                yield RecoveredParameter(f"{self.rule.name} {name}, {n_points} points", self.values[name], value)

    def _fit_rule(self, trials: EstimationTrials) -> dict[str, float]:
        if not isinstance(self.rule, Curve):
            fit = self.rule.fit_trials(trials)
            return dict(zip(self.rule.initial_values, fit.estimates)) if fit else {}
        mask = trials.configuration == min(trials.configuration)  # S, if the design has it
        probabilities = np.unique(trials.probability[mask])
        means = np.array([trials.estimate[mask & (trials.probability == p)].mean() for p in probabilities])
        curve_fit = self.rule.fit(probabilities, means) if len(probabilities) >= MIN_LEVEL_COUNT else None
        return dict(zip(self.rule.parameters, curve_fit.parameters)) if curve_fit else {}

    def _follow_curve(self, curve: Curve, samples: IntervalSamples) -> Floats:
        """Return responses whose mean at each true probability lies on `curve`.

        Uncertainty about σ would shrink that mean towards the centre, so that even `identity` would look distorted.
        The responses at a smaller and a larger σ estimate this bias, which is subtracted.
        """
        distribution = samples.protocol.population.distribution
        probabilities = (
            compute_interval_probability(distribution, sigma_mm, samples.lower_mm, samples.upper_mm)
            for sigma_mm in estimate_sigmas(samples)
        )
        central, lower, upper = (self._distort_probabilities(curve, p, samples.is_half) for p in probabilities)
        return 2 * central - (lower + upper) / 2

    def _distort_probabilities(self, curve: Curve, probabilities: Floats, is_half: Mask) -> Floats:
        def apply_curve(p: Floats) -> Floats:
            clipped = p.clip(_PROBABILITY_MARGIN, 1 - _PROBABILITY_MARGIN)
            return curve.function(clipped, *(self.values[name] for name in curve.parameters))

        if "b" not in self.values:
            return apply_curve(probabilities)
        # The two halves sum to the estimate of the whole plus b.
        return np.where(is_half, (apply_curve(2 * probabilities) + self.values["b"]) / 2, apply_curve(probabilities))
