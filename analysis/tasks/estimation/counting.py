"""Do participants only count the dots between the lines (S2 Fig)?"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from dbayes.analysis.data.study import Note
from dbayes.analysis.sigma_posterior import compute_gaussian_interval_probability
from dbayes.analysis.stats.inference import compute_t_test
from dbayes.analysis.tables.group_test import GroupTest
from dbayes.analysis.tables.results import Results
from dbayes.analysis.tables.rows import Output
from dbayes.analysis.tasks.base import CellAnalysis
from dbayes.conditions.arrays import Floats

# An estimate within this distance of the counted proportion matches it.
MATCH_TOLERANCE = 0.025


def describe_counting(analysis: CellAnalysis) -> Iterator[Output]:
    sample_sizes = analysis.data.protocol.estimation.n_points
    rmse_differences: defaultdict[int, list[float]] = defaultdict(list)
    for participant_id, trials in analysis.data.estimation.all_trials.items():
        samples, counted = trials.samples, trials.samples.counted_share
        # The alternative to counting also uses only the sample: a Gaussian with the sample's RMS as σ.
        sigma_mm = np.sqrt(samples.sum_squares_mm2 / samples.n_points)
        gaussian = compute_gaussian_interval_probability(sigma_mm, samples.lower_mm, samples.upper_mm)
        for n_points in sample_sizes:
            mask = (trials.n_points == n_points) & (trials.configuration == "S")
            if not mask.any():
                yield Note(participant_id, "counting", f"Skipped for {n_points} dots: no symmetric trials.")
                continue
            estimates = trials.estimate[mask]
            rmse_counting, rmse_gaussian = (_compute_rms(estimates - other[mask]) for other in (counted, gaussian))
            rmse_differences[n_points].append(rmse_counting - rmse_gaussian)
            yield Results.counting.make_row(
                participant=participant_id,
                n_points=n_points,
                rmse_counting=rmse_counting,
                rmse_gaussian=rmse_gaussian,
                rmse_truth=_compute_rms(estimates - trials.probability[mask]),
                share_matching_count=np.mean(np.abs(estimates - counted[mask]) <= MATCH_TOLERANCE),
                n=len(estimates),
            )
    for n_points in sample_sizes:
        if len(rmse_differences[n_points]) > 1:
            yield GroupTest(
                "counting minus Gaussian RMSE",
                compute_t_test(rmse_differences[n_points]),
                "the estimates' RMS distance from the counted share",
                "their distance from a Gaussian fitted to the dots",
                number_format=".3f",
                n_points=n_points,
            )


def _compute_rms(errors: Floats) -> float:
    return float(np.sqrt(np.mean(errors**2)))
