"""`history.yaml`: the audit log of renamed and withdrawn participants."""

from datetime import datetime
from pathlib import Path
from typing import Literal

import yaml
from pydantic import Field

from dbayes.conditions.errors import UserError
from dbayes.conditions.io.yaml import read_yaml
from dbayes.conditions.storage.manifest import normalize_participant_id
from dbayes.conditions.strict_model import StrictModel

FILE_NAME = "history.yaml"


class HistoryEntry(StrictModel):
    """One rename or withdrawal. `took_part` is False for a pilot, and for a session without trials."""

    when: str = Field(default_factory=lambda: datetime.now().astimezone().isoformat(timespec="seconds"))
    what: Literal["renamed", "withdrawn"]
    participant: str
    to: str | None = None
    took_part: bool | None = None


class _History(StrictModel):
    changes: tuple[HistoryEntry, ...]


def read_history(study: Path) -> tuple[HistoryEntry, ...]:
    path = study / FILE_NAME
    return read_yaml(path).validate_model(_History).changes if path.exists() else ()


def serialize_history(study: Path, new_entry: HistoryEntry) -> bytes:
    """Return the file's content with `new_entry` appended."""
    entries = [entry.model_dump(exclude_none=True) for entry in (*read_history(study), new_entry)]
    return yaml.safe_dump({"changes": entries}, sort_keys=False).encode()


def validate_id_not_withdrawn(study: Path, participant: str) -> None:
    """Reject a withdrawn participant's ID, because the history would report the new participant's data as erased."""
    try:
        entries = read_history(study)
    except UserError:  # A corrupt history must not block enrolment; the analysis reports it.
        return
    withdrawn_ids = [normalize_participant_id(entry.participant) for entry in entries if entry.took_part]
    if normalize_participant_id(participant) in withdrawn_ids:
        raise UserError(f"{participant} was the ID of someone who withdrew (see {FILE_NAME}). Choose another ID.")
