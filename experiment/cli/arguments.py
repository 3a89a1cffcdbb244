"""Parsing and validation of options that several commands share."""

import secrets

from dbayes.conditions.design.protocol import Protocol
from dbayes.conditions.errors import UserError, format_suggestion
from dbayes.conditions.io.csv import normalize_column_name
from dbayes.conditions.storage.manifest import validate_participant_id
from dbayes.conditions.tasks.base import TaskName


def parse_task_name(name: str, protocol: Protocol) -> TaskName:
    for task in protocol.tasks:
        if task == name:
            return task
    raise UserError(f"--task {name}: the protocol has no such task. {format_suggestion(name, protocol.tasks)}")


def validate_cell_options(design: Protocol, group: str | None, session: str | None) -> None:
    for option, name, known_names in (("group", group, design.groups), ("session", session, design.sessions)):
        if name is not None and name not in known_names:
            hint = format_suggestion(name, known_names) if known_names else f"It has no {option}s; omit --{option}."
            raise UserError(f"--{option} {name}: the protocol has no such {option}. {hint}")


def parse_column_list(option: str | None) -> list[str] | None:
    """Split an option such as "group, Age" into normalized column names."""
    return None if option is None else list(filter(None, map(normalize_column_name, option.split(","))))


def parse_id_argument(text: str) -> str:
    try:
        return validate_participant_id(text.strip())
    except ValueError as error:
        raise UserError(f"{error}.") from None


def resolve_seed(seed: int | None) -> int:
    return secrets.randbits(31) if seed is None else seed
