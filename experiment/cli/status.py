"""`dbayes status`: print each participant's progress, data quality and payment."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from dbayes.analysis.data.quality import list_quality_flags
from dbayes.analysis.parallel import JobRunner
from dbayes.conditions.errors import UserError
from dbayes.conditions.storage.backup import find_sessions_to_back_up, get_backup_directory
from dbayes.conditions.storage.counterbalancing import Counterbalancer, list_lab_protocols
from dbayes.conditions.storage.exclusions import Exclusion
from dbayes.conditions.storage.inventory import Inventory, read_existing_inventory
from dbayes.conditions.storage.paths import StoredSession
from dbayes.conditions.storage.payment import format_payment
from dbayes.conditions.storage.session_reading import read_session
from dbayes.experiment.cli.terminal import print_list, print_table, track_progress
from dbayes.experiment.tasks import describe_order

HEADERS = ("ID", "Kind", "Protocol", "Order", "Progress", "Quality", "Payment")
# Reading a session takes about 25 ms.
_MIN_SESSIONS_PER_WORKER = 50


def print_status(path: Path) -> None:
    inventory = read_existing_inventory(path)
    jobs = [partial(_summarize_session, session, inventory.exclusions) for session in inventory.sessions]
    with JobRunner(track=track_progress) as runner:
        summaries = runner.run_jobs(jobs, "Reading", len(jobs), _MIN_SESSIONS_PER_WORKER)
    rows = [row for row, _ in summaries]
    remarks = inventory.warnings + [remark for _, session_remarks in summaries for remark in session_remarks]
    remarks += _describe_remaining_sessions(inventory)
    rows += [(files.participant, "", "", "", "unreadable", "", "") for files in inventory.manifest_errors]
    if rows:
        print_table(HEADERS, rows)
    else:
        print(f"Nobody has been run in {inventory.study_directory} yet.")
    print_list("Remarks", remarks)
    protocols = list_lab_protocols(inventory)
    if protocols and protocols[-1].is_single_cell:
        order = Counterbalancer(inventory, protocols[-1], "lab").assign_participant().order
        print(f"\nThe next participant gets {describe_order(protocols[-1], order)}.")
    if backup_message := _describe_backup(inventory, is_required=bool(protocols)):
        print(f"\n{backup_message}")


def _summarize_session(stored: StoredSession, exclusions: Sequence[Exclusion]) -> tuple[tuple[str, ...], list[str]]:
    files, manifest = stored
    participant_id = manifest.participant
    protocol = " ".join(filter(None, (manifest.protocol.name, *manifest.design_cell)))
    enrolment_cells = (participant_id, manifest.kind, protocol, str(manifest.order))
    try:
        session = read_session(files, manifest)
    except UserError as error:  # one corrupt log must not prevent listing the other sessions
        return (*enrolment_cells, "unreadable", "", ""), [f"{participant_id}: {error}"]
    quality_flags = list_quality_flags(session)
    quality = f"{len(quality_flags)} flagged" if quality_flags else "ok"
    session_exclusions = [
        exclusion for exclusion in exclusions if exclusion.matches_session(participant_id, manifest.session)
    ]
    excluded = [f"excluded from {exclusion.scope}: {exclusion.reason}" for exclusion in session_exclusions]
    overridden = [f"pre-flight check '{name}' overridden" for name in manifest.overrides]
    remarks = (*quality_flags, *excluded, *overridden, *manifest.interruptions, *session.notes)
    label = f"{participant_id}, session {manifest.session}" if manifest.session else participant_id
    return (*enrolment_cells, session.progress, quality, format_payment(session)), [
        f"{label}: {remark}" for remark in remarks
    ]


def _describe_remaining_sessions(inventory: Inventory) -> Iterator[str]:
    started_sessions = {(stored.manifest.participant, stored.manifest.session) for stored in inventory.sessions}
    for participant_id, order in {
        stored.manifest.participant: stored.manifest.session_order for stored in inventory.sessions
    }.items():
        if remaining := [name for name in order if (participant_id, name) not in started_sessions]:
            yield f"{participant_id}: still to come: session {', then '.join(remaining)}"


def _describe_backup(inventory: Inventory, is_required: bool) -> str | None:
    try:
        backup_directory = get_backup_directory(inventory.study_directory)
    except UserError as error:
        return str(error)
    if backup_directory is None:
        return "This study has no backup. To set one: dbayes backup --to DIRECTORY" if is_required else None
    if missing_ids := dict.fromkeys(
        session.files.participant for session in find_sessions_to_back_up(inventory, backup_directory)
    ):
        id_list = ", ".join(missing_ids)
        return f"The backup at {backup_directory} is missing or incomplete for: {id_list}. Run 'dbayes backup'."
    return f"Everyone is in the backup at {backup_directory}."
