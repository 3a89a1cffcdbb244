"""The manifest: a session's metadata and protocol, stored with its logs."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from dbayes.conditions.design.protocol import DesignCell, Protocol
from dbayes.conditions.storage.rig import Rig
from dbayes.conditions.storage.versions import SESSION_FORMAT, make_version_validator
from dbayes.conditions.strict_model import StrictModel

SessionKind = Literal["lab", "pilot", "simulated", "imported"]
EndReason = Literal["finished", "quit", "closed", "signal"]


def validate_participant_id(participant: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9]{1,32}", participant):
        raise ValueError(f"'{participant}' is not an ID; use up to 32 letters (A–Z) and digits, such as P07")
    return participant


def convert_to_participant_id(text: str) -> str:
    """Keep the letters and digits of an ID in a table: sub_01 becomes sub01, and pandas's 7.0 becomes 7.

    Any other decimal number is returned unchanged, and so is not a valid ID.
    """
    if number := re.fullmatch(r"(\d+)(?:(\.0+|,00?)|[.,]\d+(e\+?\d+)?)", text, re.IGNORECASE):
        return number[1] if number[2] else text
    return re.sub(r"[\W_]", "", text)


def normalize_participant_id(participant: str) -> str:
    """Return the key by which IDs are compared everywhere: P07, p07, P-07 and P7 all become p7.

    Windows ignores case, a spreadsheet drops leading zeros, and an import drops punctuation.
    """
    return re.sub(r"(?<![\d.,])0+(?=\d)", "", convert_to_participant_id(participant).lower())


ParticipantId = Annotated[str, AfterValidator(validate_participant_id)]


class Sitting(StrictModel):
    """One start or resume of a session."""

    started: str = Field(description="Local date and time.")
    rig: Rig
    software: dict[str, str]
    frame_s: float = Field(description="The frame period that timed phases were counted in.")
    vsync: bool = Field(description="False if frames were paced by the clock.")
    pen_gain: tuple[float, float] | None = Field(description="Screen mm per tablet mm, if it was measured.")
    overrides: tuple[str, ...] = Field(description="Pre-flight checks that failed and were overridden.")
    pen_margin_s: float | None = Field(default=None, description="How long before a flip the pen was last read.")
    last_pen_margin_s: float | None = Field(default=None, description="The same at the end, as a drop widens it.")
    ended: EndReason | None = Field(default=None, description="Empty while running, and after a crash or power cut.")
    duration_s: float | None = None


class Manifest(StrictModel):
    format_version: Annotated[int, make_version_validator(SESSION_FORMAT)] = Field(
        default=SESSION_FORMAT, description="Version of the session's formats."
    )
    kind: SessionKind = Field(description="lab, pilot, simulated or imported.")
    participant: ParticipantId = Field(description="The ID. It overrules the logs, where 007 may have become 7.")
    group: str | None = Field(default=None, description="The group that they were assigned to.")
    session: str | None = Field(default=None, description="This session's name.")
    session_number: int = Field(default=1, ge=1, description="1 for their first session, as in the files' names.")
    session_order: tuple[str, ...] = Field(default=(), description="The order of sessions that they were assigned.")
    seed: int | None = Field(description="With the protocol and order, it fixes every stimulus.")
    order: int = Field(ge=1, description="Which order of blocks, from 1.")
    rig: Rig | None = Field(description="The rig that the session began on; empty if another program ran it.")
    software: dict[str, str] = Field(default={}, description="Versions when the session began.")
    overrides: tuple[str, ...] = Field(default=(), description="Every pre-flight check overridden in any sitting.")
    interruptions: tuple[str, ...] = Field(default=(), description="Each early stop, with its cause and place.")
    sittings: tuple[Sitting, ...] = Field(
        default=(), description="Each start or resume: time, rig, timing, pen gain and margin."
    )
    source: str | None = Field(default=None, description="Where imported data came from.")
    import_notes: tuple[str, ...] = Field(default=(), description="Doubts about an import, which every analysis notes.")
    simulation: dict[str, str | float] | None = Field(
        default=None, description="A simulated participant's true values."
    )
    checksums: dict[str, str] = Field(default={}, description="SHA-256 of each log when the last sitting ended.")
    edited: tuple[str, ...] = Field(default=(), description="Logs found changed between two sittings.")
    stimuli_checksum: str | None = Field(default=None, description="SHA-256 of the stimuli file; empty in format 1.")
    protocol: Protocol = Field(description="The protocol, with `extends`, the group and the session resolved.")
    design: Protocol | None = Field(default=None, description="The study's protocol, if it has groups or sessions.")

    @property
    def study_protocol(self) -> Protocol:
        return self.design or self.protocol

    @property
    def design_cell(self) -> DesignCell:
        return DesignCell(self.group, self.session)

    @property
    def is_external(self) -> bool:
        """Whether another program ran the session, in which case its rig, timing and payment are unknown."""
        return self.rig is None

    def to_json(self) -> bytes:
        """Serialize the manifest in the current format, regardless of the format that it was read from."""
        return self.model_copy(update={"format_version": SESSION_FORMAT}).model_dump_json(indent=1).encode() + b"\n"

    @property
    def identity(self) -> tuple[int | None, list[str]]:
        """A key that is equal in all copies of a started session, regardless of participant ID and progress."""
        return self.seed, [sitting.started for sitting in self.sittings[:1]]
