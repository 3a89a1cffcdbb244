"""The values of measures in a real or simulated study. This is all that a hypothesis sees of the data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from dbayes.analysis.data.variables import ParticipantVariables
from dbayes.analysis.fitting.fitted_trials import FittedTrials
from dbayes.analysis.measures.base import Measure, MeasureValues
from dbayes.conditions.arrays import Floats
from dbayes.conditions.design.protocol import DesignCell, Protocol
from dbayes.conditions.tasks.base import TaskName

# The included participants of one design cell, by task and participant ID.
CellTrials = Mapping[TaskName, Mapping[str, FittedTrials[Any]]]


@dataclass(frozen=True)
class Measurements:
    """Computes each measure once per design cell, on first use. Selections share the `cache`.

    `sessions` maps each selected participant's ID to their sessions, in the order run; None stands for the only one.
    """

    design: Protocol
    protocols: Mapping[DesignCell, Protocol]
    trials: Mapping[DesignCell, CellTrials]
    sessions: Mapping[str, Sequence[str | None]]
    variables: ParticipantVariables = field(default_factory=ParticipantVariables)
    cache: dict[tuple[Measure, DesignCell], MeasureValues] = field(default_factory=dict, repr=False)

    @classmethod
    def from_trials(cls, protocol: Protocol, task: TaskName, trials: Mapping[str, Any]) -> Self:
        """Wrap one task's trials, by participant ID, as a study without groups or sessions."""
        fitted = {participant_id: FittedTrials(value) for participant_id, value in trials.items()}
        return cls(protocol, {DesignCell(): protocol}, {DesignCell(): {task: fitted}}, dict.fromkeys(trials, (None,)))

    def select_cell(self, cell: DesignCell) -> Self:
        return replace(self, protocols={cell: self.protocols[cell]})

    def select_participants(self, participant_ids: Sequence[str]) -> Self:
        return replace(self, sessions={key: self.sessions[key] for key in participant_ids})

    @property
    def participant_ids(self) -> list[str]:
        return list(self.sessions)

    @property
    def cell(self) -> DesignCell:
        """The only design cell. Call `select_cell` first if the study has several."""
        (cell,) = self.protocols
        return cell

    def get_participants(self, task: TaskName) -> dict[str, FittedTrials[Any]]:
        """Return the selected participants' trials and fits in the only design cell."""
        return {key: value for key, value in self.trials[self.cell][task].items() if key in self.sessions}

    def get_values(self, measure: Measure, cell: DesignCell | None = None) -> MeasureValues:
        """Return the selected participants' estimates in `cell` (default: the only design cell)."""
        cell = self.cell if cell is None else cell
        if (measure, cell) not in self.cache:
            participants = self.trials[cell][measure.task]
            estimates = dict(zip(participants, measure.estimate_participants(list(participants.values()))))
            self.cache[measure, cell] = MeasureValues(
                {key: estimate for key, estimate in estimates.items() if estimate is not None},
                [key for key, estimate in estimates.items() if estimate is None],
            )
        return self.cache[measure, cell].select_participants(self.sessions)

    def get_session_matrix(self, measure: Measure, subtract_origin: bool = True) -> Floats:
        """Return the values with shape (participants, sessions), NaN where missing. No sessions count as one."""
        sessions: list[str | None] = [*self.design.sessions] or [None]
        rows = {participant_id: index for index, participant_id in enumerate(self.participant_ids)}
        matrix = np.full((len(rows), len(sessions)), np.nan)
        for cell, protocol in self.protocols.items():
            origin = measure.get_origin(protocol) if subtract_origin else 0.0
            for participant_id, value in self.get_values(measure, cell).by_participant.items():
                matrix[rows[participant_id], sessions.index(cell.session)] = value - origin
        return matrix
