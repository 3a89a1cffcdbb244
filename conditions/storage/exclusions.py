"""`exclusions.yaml`: the participants, tasks and trials that are excluded from analysis, with reasons."""

from pathlib import Path
from typing import Annotated, Literal, Self

import yaml
from pydantic import AfterValidator, BeforeValidator, Field, PositiveInt, model_validator

from dbayes.conditions.errors import UserError
from dbayes.conditions.formatting import format_list
from dbayes.conditions.io.yaml import Document, read_yaml, read_yaml_text
from dbayes.conditions.storage.paths import find_equivalent_id, list_participant_ids
from dbayes.conditions.strict_model import StrictModel, wrap_scalar
from dbayes.conditions.tasks.base import TaskName

FILE_NAME = "exclusions.yaml"
TEMPLATE = """\
# Participants to leave out of the analysis. Their logs are not touched.
# To exclude someone, copy these three lines without the "# " and fill them in.
# task is estimation, decision or all.
#
# - participant: P07
#   task: decision
#   reason: Misunderstood the instructions
#
# To leave out only some trials of a task, add a line with their numbers:
#
#   trials: [12, 13]
#
# If the study has several sessions, add "session: NAME" to leave out only one.
"""


def _collapse_whitespace(text: str) -> str:
    return " ".join(text.split())


TrialNumbers = Annotated[tuple[PositiveInt, ...], BeforeValidator(wrap_scalar), Field(min_length=1)]


class Exclusion(StrictModel):
    participant: str
    task: Literal[TaskName, "all"] = "all"
    session: str | None = None
    reason: Annotated[str, Field(min_length=1), AfterValidator(_collapse_whitespace)]

    trials: TrialNumbers = ()

    @model_validator(mode="after")
    def _validate_trials_have_task(self) -> Self:
        if self.trials and self.task == "all":
            raise ValueError(
                "trials requires a task, because trial numbers are per task; add 'task: estimation' or 'task: decision'"
            )
        return self

    def excludes_task(self, participant: str, task: TaskName, session: str | None = None) -> bool:
        """Return whether this entry excludes `participant` from all trials of `task`."""
        return self.matches_session(participant, session) and self.task in (task, "all") and not self.trials

    def matches_session(self, participant: str, session: str | None) -> bool:
        return participant == self.participant and self.session in (None, session)

    @property
    def scope(self) -> str:
        """A description of the excluded data, such as "all tasks" or "decision trials 12 and 13"."""
        description = "all tasks" if self.task == "all" else f"the {self.task} task"
        if self.trials:
            description = (
                f"{self.task} {'trial' if len(self.trials) == 1 else 'trials'} {format_list(self.trials, 'and')}"
            )
        return f"{description} of session {self.session}" if self.session else description


class _Exclusions(StrictModel):
    exclusions: tuple[Exclusion, ...]


def read_exclusions(study: Path) -> tuple[Exclusion, ...]:
    """Read the optional exclusions file, and raise a `UserError` if it names an unknown participant."""
    known_ids, entries = list_participant_ids(study), _read_exclusions_with_locations(study)
    for exclusion, location in entries:
        if exclusion.participant not in known_ids:
            equivalent_id = find_equivalent_id(study, exclusion.participant)
            hint = (
                f"Did you mean '{equivalent_id}'?"
                if equivalent_id
                else f"Its IDs are {', '.join(known_ids)}. If the participant's directory was deleted, complete the "
                "removal with 'dbayes withdraw'."
            )
            raise UserError(f"{location}: this study has no participant '{exclusion.participant}'. {hint}")
    return tuple(exclusion for exclusion, _location in entries)


def _read_exclusions_with_locations(study: Path) -> list[tuple[Exclusion, str]]:
    path = study / FILE_NAME
    for misnamed_path in (study / "exclusions.yml", study / f"{FILE_NAME}.txt"):
        if misnamed_path.exists():
            raise UserError(
                f"{misnamed_path} has the wrong extension and would be ignored. Move its entries to {FILE_NAME} and "
                "delete it."
            )
    document = read_yaml(path, text_keys=["reason"]) if path.exists() else None
    if document is None or document.data is None:
        return []
    if not isinstance(document.data, list):
        raise UserError(f"{path}: must be a list. Start each entry with '- participant: ID'.")
    locations = {("exclusions", *key): location for key, location in document.locations.items()}
    exclusions = Document({"exclusions": document.data}, locations).validate_model(_Exclusions).exclusions
    return [(exclusion, document.get_location((index, "participant"))) for index, exclusion in enumerate(exclusions)]


def replace_participant_id(study: Path, old_id: str, new_id: str | None) -> bytes | None:
    """Return the file's content with `old_id` replaced by `new_id`, or with its entries removed if `new_id` is None.

    Comments are preserved. Return None if the file has no entry for `old_id`.
    """
    if all(exclusion.participant != old_id for exclusion, _location in _read_exclusions_with_locations(study)):
        return None
    path = study / FILE_NAME
    text = read_yaml_text(path)
    entries = yaml.compose(text, Loader=yaml.BaseLoader)
    if not isinstance(entries, yaml.SequenceNode) or entries.flow_style:
        raise UserError(
            f"{path} cannot be edited automatically, because its entries do not each start a line with '-'. Remove "
            f"{old_id} from it manually first."
        )
    # Iterate in reverse, so that an edit does not shift the offsets of the remaining entries.
    for entry in reversed(entries.value):
        (id_node,) = (value for key, value in entry.value if key.value.strip() == "participant")
        if id_node.value == old_id and new_id:
            text = text[: id_node.start_mark.index] + new_id + text[id_node.end_mark.index :]
        elif id_node.value == old_id:
            dash_offset = text.rindex("-", 0, entry.start_mark.index)
            text = text[: text.rfind("\n", 0, dash_offset) + 1] + text[_find_entry_end(entry, text) :]
    return text.encode()


def _find_entry_end(entry: yaml.MappingNode, text: str) -> int:
    """Return the offset in `text` just after the line on which the last value of `entry` ends."""
    last_node = entry if entry.flow_style else entry.value[-1][1]
    while isinstance(last_node, yaml.SequenceNode) and not last_node.flow_style:
        last_node = last_node.value[-1]
    newline_offset = text.find("\n", last_node.end_mark.index - 1)
    return len(text) if newline_offset < 0 else newline_offset + 1
