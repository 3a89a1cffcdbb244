"""The measured and normative influence of each dot on the set point (Eqs 3 and 13, Fig 8)."""

import math
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from dbayes.analysis.data.decision_trials import DecisionTrials
from dbayes.analysis.data.requirements import MIN_INFLUENCE_TRIAL_COUNT
from dbayes.analysis.data.samples import Samples
from dbayes.analysis.data.study import Note
from dbayes.analysis.options import Options
from dbayes.analysis.stats import MIN_RESIDUAL_DF
from dbayes.analysis.stats.inference import Interval, compute_mean_interval, compute_t_interval
from dbayes.analysis.stats.ridge import fit_cross_validated_ridge
from dbayes.analysis.tables.results import Results
from dbayes.analysis.tables.rows import Output, Record, Rows, make_level_columns
from dbayes.analysis.tasks.base import CellAnalysis
from dbayes.analysis.tasks.decision.ideal_observer import get_ideal_observer
from dbayes.conditions.arrays import Floats
from dbayes.conditions.design.protocol import Protocol
from dbayes.conditions.stimuli.population import (
    compute_dot_log_likelihood,
    compute_heights_mm,
    compute_posterior_weights,
    compute_prior_quadrature,
    compute_prior_quantile,
)
from dbayes.conditions.tasks.decision import Condition

# A ratio is omitted where the normative influence is below this proportion of its maximum.
MIN_RELATIVE_INFLUENCE = 0.15
# For a non-Gaussian population, the total number of simulated dots per condition.
_MAX_SIMULATED_DOT_COUNT = 30_000
# A resample takes about 0.3 ms.
_MIN_RESAMPLES_PER_WORKER = 4000


@dataclass(frozen=True)
class Influence:
    """One participant's or the group's (None) influence in one condition.

    `columns` holds the value columns of influence.csv: a scalar, or shape (n_points,) from the lowest dot up.
    """

    participant_id: str | None
    condition: Condition
    columns: Record

    def make_rows(self) -> Iterator[Rows]:
        key = make_level_columns(self.participant_id) | _make_rank_columns(self.condition)
        yield Results.influence.make_rows(pd.DataFrame(key | self.columns))


def describe_influence_of_models(analysis: CellAnalysis) -> Iterator[Output]:
    """Describe the measured influence, and pass each fitted model's predictions through the same regression."""
    return describe_influence(analysis, includes_models=True)


def describe_influence(analysis: CellAnalysis, includes_models: bool = False) -> Iterator[Output]:
    options, jobs = analysis.options, {}
    for participant_id, participant in analysis.participants["decision"].items():
        trials = participant.trials
        predictions_mm = {name: fit.model_predictions for name, fit in participant.fits.items() if includes_models}
        yield from (Note(participant_id, "influence", note) for note in _explain_omissions(trials))
        for condition in _list_usable_conditions(trials):
            job = partial(measure_influence, participant_id, trials, condition, options, predictions_mm)
            jobs[participant_id, condition] = job
    min_jobs_per_worker = math.ceil(_MIN_RESAMPLES_PER_WORKER / options.ridge.resamples)
    results = analysis.runner.run_jobs(jobs.values(), "Influence", len(jobs), min_jobs_per_worker)
    measured: defaultdict[Condition, dict[str, Record]] = defaultdict(dict)
    predicted: defaultdict[tuple[str, Condition], list[Floats]] = defaultdict(list)
    for (participant_id, condition), (columns, model_weights) in zip(jobs, results):
        measured[condition][participant_id] = columns
        for model, weights in model_weights.items():
            predicted[model, condition].append(weights)
    for (model, condition), all_weights in predicted.items():
        means = {"model": model, "predicted": np.mean(all_weights, axis=0), "n": len(all_weights)}
        yield Results.model_influence.make_rows(pd.DataFrame(_make_rank_columns(condition) | means))

    for condition, participants in measured.items():
        normative = compute_normative_influence(analysis.data.protocol, condition, options)
        has_ratio = np.abs(normative) >= max(MIN_RELATIVE_INFLUENCE * np.abs(normative).max(), 1e-6)
        for participant_id, columns in participants.items():
            columns["ratio"] = columns["measured"] / np.where(has_ratio, normative, np.nan)
            yield Influence(participant_id, condition, columns | {"normative": normative})
        if len(participants) > 1:
            yield Influence(
                None, condition, _average_participants(list(participants.values())) | {"normative": normative}
            )


def _make_rank_columns(condition: Condition) -> Record:
    return condition._asdict() | {"rank": np.arange(1, condition.n_points + 1)}


def select_highest_rank(table: pd.DataFrame) -> pd.DataFrame:
    return table[table["rank"] == table.n_points]


def compute_normative_influence(protocol: Protocol, condition: Condition, options: Options) -> Floats:
    """Compute the mean derivative of the ideal set point by each dot, shape (n_points,), from the lowest dot up."""
    observer, n = get_ideal_observer(options), condition.n_points
    if not observer.get_assumed_population(protocol).is_gaussian:
        return _compute_non_gaussian_influence(protocol, condition, options)
    rng, pair_count = np.random.default_rng([options.seed, n]), options.influence_sample_count // 2
    sigma_mm = compute_prior_quantile(protocol.population, (np.arange(pair_count) + 0.5) / pair_count)
    y_mm = rng.standard_normal((pair_count, n)) * sigma_mm[:, None]
    # Antithetic sampling: each sample is paired with its equally likely mirror image.
    samples = Samples(
        np.sort(np.concatenate([y_mm, -y_mm]), axis=1), np.full(2 * pair_count, condition.penalty), protocol
    )

    def compute_perturbed_squares(step_mm: float) -> Floats:
        """Compute the sum of squares after each dot in turn moves by `step_mm`, shape (samples, n_points)."""
        increments = (
            2 * step_mm * observer.compute_deviations_mm(samples)
            + step_mm**2 * observer.inference.get_degrees_of_freedom(n) / n
        )
        return observer.compute_sum_squares_mm2(samples)[:, None] + increments

    squares_down, squares_up = (
        compute_perturbed_squares(-options.step_down_mm),
        compute_perturbed_squares(options.step_up_mm),
    )
    # The set point depends on the sum of squares alone, so one curve serves every step of every sample.
    squares_grid = (
        np.linspace(np.sqrt(np.min([squares_down, squares_up])), np.sqrt(np.max([squares_down, squares_up])), 1000) ** 2
    )
    set_points_mm = observer.optimize_for_sum_squares(protocol, condition, squares_grid).set_point_mm
    change_mm = np.interp(squares_up, squares_grid, set_points_mm) - np.interp(
        squares_down, squares_grid, set_points_mm
    )
    return change_mm.mean(axis=0) / (options.step_down_mm + options.step_up_mm)


def _compute_non_gaussian_influence(protocol: Protocol, condition: Condition, options: Options) -> Floats:
    """Compute the influence without a sufficient statistic, by replacing each dot's term in the log likelihood."""
    population, n = protocol.population, condition.n_points
    sample_count = min(options.influence_sample_count, _MAX_SIMULATED_DOT_COUNT // n)
    normal = np.random.default_rng([options.seed, n]).standard_normal((sample_count, n))
    true_sigma_mm = compute_prior_quantile(population, (np.arange(sample_count) + 0.5) / sample_count)
    y_mm = np.sort(compute_heights_mm(population, true_sigma_mm, normal, True), axis=1)
    sigma_mm, prior = compute_prior_quadrature(population, n)
    terms = compute_dot_log_likelihood(population, y_mm, sigma_mm)
    other_terms = terms.sum(axis=1, keepdims=True) - terms

    def compute_mean_set_point_mm(rank: int, step_mm: float) -> float:
        log_likelihood = other_terms[:, rank] + compute_dot_log_likelihood(
            population, y_mm[:, rank] + step_mm, sigma_mm
        )
        posterior = compute_posterior_weights(log_likelihood, prior)
        return get_ideal_observer(options).optimize_for_posterior(protocol, condition, posterior).set_point_mm.mean()

    up_mm, down_mm = options.step_up_mm, options.step_down_mm
    changes_mm = [
        compute_mean_set_point_mm(rank, up_mm) - compute_mean_set_point_mm(rank, -down_mm) for rank in range(n)
    ]
    return np.array(changes_mm) / (up_mm + down_mm)


def measure_influence(
    participant_id: str,
    trials: DecisionTrials,
    condition: Condition,
    options: Options,
    predictions_mm: Mapping[str, Floats],
) -> tuple[Record, dict[str, Floats]]:
    """Estimate one participant's influence in `condition`, and that of each model in `predictions_mm`.

    Return the columns of influence.csv, and the weights by model name. Arrays have shape (n_points,), from the lowest
    dot up.
    """
    mask = trials.samples.conditions[condition]
    points_mm = np.sort(trials.samples.y_mm[mask, : condition.n_points], axis=1)
    measured_mm = trials.set_point_mm[mask]
    ideal_mm = get_ideal_observer(options).compute_set_points(trials.samples)[mask]
    # Seed with the participant ID, so that a result does not depend on the other participants.
    rng = np.random.default_rng([options.seed, zlib.crc32(f"{participant_id} {tuple(condition)}".encode())])
    responses_mm = np.column_stack([measured_mm, ideal_mm, *(values[mask] for values in predictions_mm.values())])
    weights, strength = fit_cross_validated_ridge(points_mm, responses_mm, options.ridge, rng)
    measured_weights, ideal_weights, *predicted_weights = weights.T
    columns = {
        "measured": measured_weights,
        "normative_regressed": ideal_weights,
        "ridge_lambda": strength,
        "n": len(points_mm),
        **_fit_unshrunk_weights(points_mm, measured_mm).to_columns("unshrunk"),
    }
    return columns, dict(zip(predictions_mm, predicted_weights))


def _list_usable_conditions(trials: DecisionTrials) -> list[Condition]:
    conditions = {} if trials.is_constant else trials.samples.conditions
    return [condition for condition, mask in conditions.items() if mask.sum() >= MIN_INFLUENCE_TRIAL_COUNT]


def _explain_omissions(trials: DecisionTrials) -> Iterator[str]:
    if trials.is_constant:
        yield "Skipped: the set points do not vary."
        return
    usable, masks = _list_usable_conditions(trials), trials.samples.conditions
    if skipped := [str(item) for item in trials.samples.protocol.decision.conditions if item not in usable]:
        yield f"Skipped, as each needs {MIN_INFLUENCE_TRIAL_COUNT} trials: {'; '.join(skipped)}."
    if underdetermined := [str(item) for item in usable if masks[item].sum() < item.n_points + MIN_RESIDUAL_DF]:
        reason = f"they need {MIN_RESIDUAL_DF} more trials than dots"
        yield f"No unshrunk weights, as {reason}: {'; '.join(underdetermined)}."


def _fit_unshrunk_weights(points_mm: Floats, set_points_mm: Floats) -> Interval:
    """Estimate unshrunk weights. They are noisy, but unlike ridge weights their intervals have nominal coverage."""
    trial_count, point_count = points_mm.shape
    df = trial_count - point_count - 1
    if trial_count < point_count + MIN_RESIDUAL_DF:
        return Interval(*np.full((3, point_count), np.nan))
    centred_mm = points_mm - points_mm.mean(axis=0)
    solver = np.linalg.pinv(centred_mm)
    weights = solver @ set_points_mm
    residuals_mm = set_points_mm - set_points_mm.mean() - centred_mm @ weights
    noise_mm = np.sqrt(residuals_mm @ residuals_mm / df)
    return compute_t_interval(weights, noise_mm * np.linalg.norm(solver, axis=1), df)


def _average_participants(participants: list[Record]) -> Record:
    group: Record = {"n": len(participants)}
    group["normative_regressed"] = np.mean([columns["normative_regressed"] for columns in participants], axis=0)
    for name in ("measured", "ratio", "unshrunk"):
        group |= compute_mean_interval([columns[name] for columns in participants]).to_columns(name)
    return group
