"""The linear model that compares one value per participant between groups and along covariates."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np

from dbayes.analysis.data.variables import GROUP, ParticipantVariables
from dbayes.analysis.stats.contrast import compute_contrast_test
from dbayes.analysis.stats.inference import TestResult
from dbayes.conditions.arrays import Floats


class BetweenSubjectsModel:
    """A linear model of `values`, shape (participants,), on centred factors and covariates.

    Participants are omitted if their value is NaN, they lack a variable, or they are alone in a factor's level.
    """

    def __init__(self, participant_ids: Sequence[str], values: Floats, variables: ParticipantVariables) -> None:
        all_variables: list[Mapping[str, object]] = [*variables.factors.values(), *variables.covariates.values()]
        values_by_id = {key: value for key, value in zip(participant_ids, values) if not np.isnan(value)}
        ids = [key for key in values_by_id if all(key in variable for variable in all_variables)]
        for factor in variables.factors.values():
            levels = [factor[key] for key in ids]
            ids = [key for key in ids if levels.count(factor[key]) > 1]
        self._values = np.array([values_by_id[key] for key in ids])
        self._levels = {
            name: [level for level in variables.levels[name] if any(factor[key] == level for key in ids)]
            for name, factor in variables.factors.items()
        }
        self._columns: dict[tuple[str, str | None], list[float]] = {
            (name, level): [variables.factors[name][key] == level for key in ids]
            for name, levels in self._levels.items()
            for level in levels[1:]
        }
        self._columns |= {(name, None): [by_id[key] for key in ids] for name, by_id in variables.covariates.items()}
        centred_columns = [np.subtract(column, np.mean(column)) for column in self._columns.values() if ids]
        self._design = np.column_stack([np.ones(len(ids)), *centred_columns])
        # The degrees of freedom allow the variance to differ between the levels of the first factor.
        first_factor = next(iter(variables.factors.values()), {})
        self._variance_groups = np.unique_inverse(np.array([first_factor.get(key, "") for key in ids])).inverse_indices

    def compute_mean_test(self) -> TestResult | None:
        weights = np.eye(self._design.shape[1])[0]
        return compute_contrast_test(self._design, self._values, weights, self._variance_groups)

    def compute_contrasts(self, name: str) -> Iterator[tuple[str, TestResult]]:
        """Test each pair of levels of the factor `name`, or the slope of that covariate. Yield (term, test)."""
        if name in self._levels:
            prefix, variance_groups = "" if name == GROUP else f"{name}: ", self._variance_groups
            contrasts: dict[str, Floats] = {
                f"{prefix}{later} - {earlier}": self._make_weights(name, later) - self._make_weights(name, earlier)
                for earlier, later in combinations(self._levels[name], 2)
            }
        else:
            contrasts, variance_groups = {name: self._make_weights(name, None)}, np.zeros_like(self._variance_groups)
        for term, weights in contrasts.items():
            if test := compute_contrast_test(self._design, self._values, weights, variance_groups):
                yield term, test

    def _make_weights(self, name: str, level: str | None) -> Floats:
        """Select one coefficient. The weights of a factor's reference level are all 0."""
        return np.array([0.0, *(key == (name, level) for key in self._columns)])
