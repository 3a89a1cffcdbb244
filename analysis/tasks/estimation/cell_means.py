"""Mean estimates by sample size, configuration and probability, with their covariance."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from dbayes.analysis.data.estimation_trials import EstimationTrials
from dbayes.analysis.data.requirements import MIN_LEVEL_COUNT
from dbayes.analysis.stats.inference import compute_satterthwaite_df
from dbayes.conditions.arrays import Floats
from dbayes.conditions.stimuli.intervals import compute_true_probability

# Means that span less than one step of the displayed estimate have no slope to fit.
FLAT_RANGE = 0.01


@dataclass(frozen=True)
class MeanEstimates:
    """Mean estimates, shape (probabilities,). `df` has the same shape, or is a scalar for means over participants."""

    values: Floats
    covariance: Floats
    df: Floats | int

    @classmethod
    def from_participant_means(cls, rows: Floats) -> "MeanEstimates":
        """Average `rows`, shape (participants, probabilities)."""
        covariance = np.atleast_2d(np.cov(rows, rowvar=False))
        return cls(rows.mean(axis=0), covariance / len(rows), df=len(rows) - 1)

    def propagate_covariance(self, jacobian: Floats, residuals: Floats) -> tuple[Floats, Floats]:
        """Return the covariance and degrees of freedom of fitted parameters, by the delta method.

        `jacobian`, shape (parameters, probabilities), holds the parameters' derivatives by the means.
        """
        covariance, df = self.covariance, self.df
        if np.isnan(covariance).any():  # one trial per cell: estimate the variance from the residuals
            df = max(len(residuals) - len(jacobian), 1)
            covariance = np.eye(len(residuals)) * (residuals @ residuals) / df
        if isinstance(df, int):
            parameter_df = np.full(len(jacobian), float(df))
            return jacobian @ covariance @ jacobian.T, parameter_df
        return jacobian @ covariance @ jacobian.T, compute_satterthwaite_df(jacobian**2 * np.diag(covariance), df)


def make_trial_table(participants: Mapping[str, EstimationTrials]) -> pd.DataFrame:
    """Make one row per trial, in presentation order. `whole` is the probability of the matching symmetric interval."""
    table = pd.concat(
        pd.DataFrame(
            {
                "participant": participant_id,
                "n_points": trials.n_points,
                "configuration": trials.configuration,
                "probability": trials.probability,
                "estimate": trials.estimate,
            }
        )
        for participant_id, trials in participants.items()
    )
    protocol = next(iter(participants.values())).samples.protocol
    symmetric_probabilities = {
        (name, compute_true_probability(protocol.population, name, p)): p
        for name in protocol.estimation.configurations
        for p in protocol.estimation.probabilities
    }
    whole_column = [
        symmetric_probabilities[key] for key in zip(table.configuration.tolist(), table.probability.tolist())
    ]
    return table.assign(whole=whole_column).reset_index(drop=True)


def compute_cell_means(participants: Mapping[str, EstimationTrials]) -> pd.DataFrame:
    """Compute one row per participant, sample size, configuration and probability, with probabilities ascending."""
    by_cell = make_trial_table(participants).groupby(
        ["participant", "n_points", "configuration", "probability", "whole"]
    )
    return by_cell.estimate.agg(estimate="mean", sem="sem", n="size").reset_index()


def is_flat(means: Floats) -> bool:
    """Return whether `means`, shape (..., probabilities), has enough levels for a fit but spans under `FLAT_RANGE`."""
    return means.shape[-1] >= MIN_LEVEL_COUNT and bool(np.ptp(means) < FLAT_RANGE)
