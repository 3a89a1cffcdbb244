"""The loaded sessions of one analysis."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from dbayes.analysis.data.decision_trials import DecisionTrials
from dbayes.analysis.data.duplicates import Fingerprint
from dbayes.analysis.data.estimation_trials import EstimationTrials
from dbayes.analysis.data.quality import QualityResult
from dbayes.analysis.data.trials import Trials
from dbayes.analysis.data.variables import ParticipantVariables
from dbayes.conditions.design.protocol import DesignCell, Protocol
from dbayes.conditions.storage.exclusions import Exclusion
from dbayes.conditions.storage.manifest import Manifest
from dbayes.conditions.storage.paths import SessionFiles
from dbayes.conditions.tasks.base import TaskName

T = TypeVar("T", bound=Trials)
# The `analysis` of a note that casts doubt on imported data. The report shows it above the findings.
IMPORT_NOTE_HEADING = "import"


class Note(NamedTuple):
    """A row of notes.csv: something that was skipped, excluded or irregular."""

    participant: str | None
    analysis: str
    note: str


@dataclass(frozen=True)
class ParticipantSession:
    """A session's metadata and summary, without its trials."""

    files: SessionFiles
    manifest: Manifest
    has_begun: bool
    completed_trial_counts: dict[TaskName, int]
    excluded_from: list[TaskName]
    total_score: float | None
    bonus: float | None
    duration_s: float
    quality: list[QualityResult]
    fingerprints: list[Fingerprint]

    def has_trials_for(self, task: TaskName) -> bool:
        return bool(self.completed_trial_counts.get(task)) and task not in self.excluded_from


@dataclass(frozen=True)
class TaskData(Generic[T]):
    """The analysed trials of one task, by participant ID.

    `included_trials` has the participants who count in group results, or the only participant.
    """

    all_trials: dict[str, T]
    included_trials: dict[str, T]


@dataclass(frozen=True)
class DesignCellData:
    """The sessions of one design cell, which all have the same protocol."""

    directory: Path
    protocol: Protocol
    participants: dict[str, ParticipantSession]
    tasks: dict[TaskName, TaskData[Any]]
    exclusions: list[Exclusion]
    notes: list[Note]
    cell: DesignCell = field(default_factory=DesignCell)

    @property
    def manifests(self) -> list[Manifest]:
        return [participant.manifest for participant in self.participants.values()]

    @property
    def estimation(self) -> TaskData[EstimationTrials]:
        return self.tasks["estimation"]

    @property
    def decision(self) -> TaskData[DecisionTrials]:
        return self.tasks["decision"]


@dataclass(frozen=True)
class Study:
    """All design cells of one analysis.

    `unreadable_count` and `withdrawn_count` count participants who took part, but whose data are not in `cells`.
    """

    design: Protocol
    cells: list[DesignCellData]
    variables: ParticipantVariables = field(default_factory=ParticipantVariables)
    notes: list[Note] = field(default_factory=list)
    unreadable_count: int = 0
    withdrawn_count: int = 0

    @property
    def directory(self) -> Path:
        return self.cells[0].directory

    @property
    def is_split(self) -> bool:
        """Whether the study has groups or sessions."""
        return any(any(data.cell) for data in self.cells)

    @property
    def participants(self) -> dict[str, ParticipantSession]:
        """One session of each participant, by participant ID."""
        return {key: session for data in self.cells for key, session in data.participants.items()}

    @property
    def sessions_by_participant(self) -> dict[str, list[str | None]]:
        """The names of each participant's sessions, in the order in which they were run."""
        manifests = sorted(
            (manifest for data in self.cells for manifest in data.manifests), key=lambda item: item.session_number
        )
        sessions: dict[str, list[str | None]] = {participant_id: [] for participant_id in self.participants}
        for manifest in manifests:
            sessions[manifest.participant].append(manifest.session)
        return sessions
