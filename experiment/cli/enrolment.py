"""Enrolment for `dbayes run`: the participant, the protocol, the block order and the remaining tasks."""

from pathlib import Path
from typing import NamedTuple

import typer

from dbayes.calibration.profiles import load_rig
from dbayes.conditions.design.ordering import count_block_orders
from dbayes.conditions.design.protocol import Protocol, find_differing_keys
from dbayes.conditions.design.protocol_files import load_protocol
from dbayes.conditions.errors import UserError
from dbayes.conditions.formatting import format_count
from dbayes.conditions.storage.counterbalancing import (
    Assignment,
    Counterbalancer,
    list_lab_protocols,
    make_manifest_fields,
)
from dbayes.conditions.storage.current_study import PROTOCOL_FILE_NAME
from dbayes.conditions.storage.history import validate_id_not_withdrawn
from dbayes.conditions.storage.inventory import Inventory, read_inventory
from dbayes.conditions.storage.manifest import Manifest
from dbayes.conditions.storage.paths import SessionFiles, find_equivalent_id, list_participant_ids
from dbayes.conditions.storage.session_reading import Session, read_session
from dbayes.conditions.tasks.base import TaskName
from dbayes.experiment.cli.arguments import parse_id_argument, parse_task_name, resolve_seed, validate_cell_options
from dbayes.experiment.cli.session_summary import format_resume_command


class Enrolment(NamedTuple):
    """The session to run for a participant.

    It is the unfinished one in `resume_files` or, if that is None, a new one that follows `previous_manifests`.
    """

    participant_id: str
    resume_files: SessionFiles | None = None
    previous_manifests: tuple[Manifest, ...] = ()


class SessionOptions(NamedTuple):
    """The options of `dbayes run` that configure a new session. None selects the default."""

    protocol: str | None = None
    rig: str | None = None
    seed: int | None = None
    order: int | None = None
    group: str | None = None
    session: str | None = None


def prompt_for_enrolment(inventory: Inventory, resume: bool, session_name: str | None = None) -> Enrolment:
    """Prompt for a participant ID until a valid one is entered and confirmed."""
    print(f"Study: {inventory.study_directory.resolve()}")
    print(f"So far: {', '.join(inventory.participant_ids) or 'nobody'}")
    while True:
        try:
            participant_id = parse_id_argument(typer.prompt("Participant ID"))
            sessions = _read_lab_sessions(inventory, participant_id)
            if (latest := _find_latest_session(sessions, session_name)) and latest.unfinished_tasks and not resume:
                question = (
                    f"{latest.files.participant} has begun ({latest.progress}). Is this the same person, going on?"
                )
                if typer.confirm(question, default=None):
                    return Enrolment(latest.files.participant, latest.files)
                print("A new participant needs another ID.")
            elif (enrolment := resolve_enrolment(inventory, participant_id, resume, session_name)).resume_files:
                return enrolment
            elif enrolment.previous_manifests:
                if typer.confirm(
                    f"{participant_id} has done {format_count(len(sessions), 'session')}. Start their next?",
                    default=None,
                ):
                    return enrolment
            elif typer.confirm(f"Start {participant_id} as a new participant?", default=True):
                return enrolment
        except UserError as error:
            print(error)


def resolve_enrolment(
    inventory: Inventory, participant_id: str, resume: bool, session_name: str | None = None
) -> Enrolment:
    study_directory, sessions = inventory.study_directory, _read_lab_sessions(inventory, participant_id)
    latest = _find_latest_session(sessions, session_name)
    if resume and latest is None:
        description = f"session {session_name} of {participant_id}" if sessions else f"participant {participant_id}"
        existing_ids = ", ".join(list_participant_ids(study_directory)) or "none"
        raise UserError(
            f"{study_directory} has no {description} to resume (participants: {existing_ids}). "
            "Check the ID and --data, or omit --resume."
        )
    if not sessions:
        validate_id_not_withdrawn(study_directory, participant_id)
        return Enrolment(participant_id)
    first_manifest, existing_id = sessions[0].manifest, sessions[0].files.participant
    if latest and resume and existing_id == participant_id:
        return Enrolment(participant_id, latest.files)
    is_next_session_due = latest is None if session_name else not sessions[-1].unfinished_tasks
    if existing_id == participant_id and is_next_session_due and len(sessions) < len(first_manifest.session_order):
        return Enrolment(participant_id, previous_manifests=tuple(lab_session.manifest for lab_session in sessions))

    latest = latest or sessions[-1]
    subject = (
        f"'{participant_id}' is too similar to '{existing_id}', which"
        if existing_id != participant_id
        else f"Participant {participant_id}"
    )
    hint = (
        f"To resume {existing_id}, run:\n  {format_resume_command(latest.files, latest.manifest.session)}"
        if latest.unfinished_tasks
        else "That session is finished."
    )
    raise UserError(
        f"{subject} is already in {study_directory} ({latest.progress}). Nothing was changed.\n{hint}\nFor a new "
        "participant, choose another ID."
    )


def _find_latest_session(sessions: list[Session], name: str | None) -> Session | None:
    """Return the last of `sessions`, restricted to those called `name` unless that is None."""
    matching_sessions = [lab_session for lab_session in sessions if name in (None, lab_session.manifest.session)]
    return matching_sessions[-1] if matching_sessions else None


def _read_lab_sessions(inventory: Inventory, participant_id: str) -> list[Session]:
    """Read the sessions of `participant_id`, or of an existing ID that is equivalent to it."""
    existing_id = find_equivalent_id(inventory.study_directory, participant_id)
    stored_sessions = inventory.get_sessions(existing_id) if existing_id else []
    if kinds := {lab_session.manifest.kind for lab_session in stored_sessions} - {"lab"}:
        raise UserError(
            f"'{existing_id}' in {inventory.study_directory} is a {kinds.pop()} session, not a lab session. Choose "
            "another ID."
        )
    return [read_session(*lab_session) for lab_session in stored_sessions]


def make_manifest(inventory: Inventory, enrolment: Enrolment, options: SessionOptions) -> Manifest:
    """Build the manifest of a new session. A returning participant keeps their design, group and orders."""
    seed = resolve_seed(options.seed)
    if enrolment.previous_manifests:
        design, assignment = (
            enrolment.previous_manifests[0].study_protocol,
            Assignment.from_manifest(enrolment.previous_manifests[0]),
        )
        if options.protocol and (differing_keys := find_differing_keys([design, load_protocol(options.protocol)])):
            raise UserError(
                f"--protocol {options.protocol} differs from the protocol of {enrolment.participant_id}'s first "
                f"session in {', '.join(differing_keys)}. Omit --protocol."
            )
        if options.group not in (None, assignment.group):
            raise UserError(
                f"--group {options.group}: {enrolment.participant_id} is in group {assignment.group}. Omit --group."
            )
        validate_cell_options(design, options.group, options.session)
        # Offset the seed, so that passing the same --seed does not repeat an earlier session's trials.
        seed += 1_000_000 * len(enrolment.previous_manifests)
    else:
        design = _resolve_protocol(inventory, options.protocol)
        validate_cell_options(design, options.group, options.session)
        assignment = Counterbalancer(inventory, design, "lab").assign_participant(seed, options.group, options.session)
    if options.order is not None:
        if not 1 <= options.order <= count_block_orders(design):
            raise UserError(f"--order {options.order}: this protocol has orders 1 to {count_block_orders(design)}.")
        assignment = assignment._replace(order=options.order)
    previous_session_names = [manifest.session for manifest in enrolment.previous_manifests]
    session = options.session or next(
        cell.session for cell in assignment.design_cells if cell.session not in previous_session_names
    )
    fields = make_manifest_fields(design, assignment, session, session_number=len(previous_session_names) + 1)
    fields |= {"kind": "lab", "participant": enrolment.participant_id, "seed": seed, "rig": load_rig(options.rig)}
    return Manifest.model_validate(fields)


def load_study_protocol(study_directory: Path | None) -> Protocol:
    return infer_study_protocol(read_inventory(study_directory)) if study_directory else load_protocol("paper")


def infer_study_protocol(inventory: Inventory) -> Protocol:
    """Return the protocol to use when --protocol is omitted.

    Raises UserError if it is ambiguous or has changed, so that an omitted option or an accidental edit cannot give a
    participant the wrong experiment.
    """
    previous_protocols, path = list_lab_protocols(inventory), inventory.study_directory / PROTOCOL_FILE_NAME
    if path.exists():
        return _load_unchanged_protocol(path, previous_protocols)
    if not previous_protocols and inventory.manifest_errors:
        raise UserError(f"{inventory.warnings[0]} Alternatively, specify the protocol with --protocol.")
    if not previous_protocols:
        return load_protocol("paper")
    if differing_keys := find_differing_keys(previous_protocols):
        raise UserError(
            f"{inventory.study_directory} contains sessions with different protocols; they differ in "
            f"{', '.join(differing_keys)}. "
            "Specify one with 'dbayes run --protocol PROTOCOL' or 'dbayes check PROTOCOL'."
        )
    return previous_protocols[-1]


def _load_unchanged_protocol(path: Path, previous_protocols: list[Protocol]) -> Protocol:
    protocol = load_protocol(path)
    if differing_keys := find_differing_keys([protocol, *previous_protocols[-1:]]):
        raise UserError(
            f"{path} differs from the last participant's protocol in {', '.join(differing_keys)}. Revert the change "
            f'or, if it is intended, pass the file once: dbayes run --protocol "{path}"'
        )
    return protocol


def _resolve_protocol(inventory: Inventory, source: str | None) -> Protocol:
    if source is None:
        return infer_study_protocol(inventory)
    protocol, previous_protocols = load_protocol(source), list_lab_protocols(inventory)
    if previous_protocols and all(find_differing_keys([previous, protocol]) for previous in previous_protocols):
        differing_keys = ", ".join(find_differing_keys([previous_protocols[-1], protocol]))
        print(
            f"Note: this protocol differs from the last one in {inventory.study_directory} "
            f"({differing_keys}), and will be analysed separately."
        )
    return protocol


def get_remaining_tasks(session: Session, task: str | None) -> list[TaskName]:
    tasks = filter_tasks(session.unfinished_tasks, task, session.manifest.protocol)
    if not tasks:
        raise UserError(
            f"Participant {session.manifest.participant} has finished {task or 'the session'} "
            f"({session.progress}). There is nothing to resume."
        )
    return tasks


def filter_tasks(tasks: list[TaskName], task_option: str | None, protocol: Protocol) -> list[TaskName]:
    requested_tasks = protocol.tasks if task_option is None else (parse_task_name(task_option, protocol),)
    return [task for task in tasks if task in requested_tasks]
