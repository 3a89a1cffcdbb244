"""`dbayes rename` and `dbayes withdraw`. Each updates the study and its backup atomically."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import typer

from dbayes.analysis.io.results_files import find_outputs_with_participant
from dbayes.conditions.errors import UserError
from dbayes.conditions.formatting import format_count
from dbayes.conditions.storage import renaming
from dbayes.conditions.storage.backup import get_backup_directory
from dbayes.conditions.storage.exclusions import replace_participant_id
from dbayes.conditions.storage.inventory import read_existing_inventory
from dbayes.conditions.storage.paths import SessionFiles
from dbayes.conditions.storage.psych_ds import update_dataset_description
from dbayes.conditions.storage.session_writing import lock_session, open_session
from dbayes.conditions.storage.transaction import FileTransaction, file_transaction, lock_and_recover
from dbayes.conditions.storage.withdrawal import find_participant_data, record_withdrawal
from dbayes.experiment.cli.arguments import parse_id_argument
from dbayes.experiment.cli.terminal import print_list


def rename_participant(old_id: str, new_id: str, study_directory: Path) -> None:
    session, *later_sessions = read_existing_inventory(study_directory).get_sessions(parse_id_argument(old_id))
    new_id, backup_directory = parse_id_argument(new_id), get_backup_directory(study_directory)
    for files, _manifest in (session, *later_sessions):
        with open_session(files) as writer:
            writer.merge_pending_rows()
    participant_results = find_outputs_with_participant(
        old_id, study_directory / "results" / session.files.directory.name
    )
    with _open_transaction(session.files, participant_results) as transaction:
        renaming.rename_participant(transaction, session, new_id, backup_directory)
    print(
        f"{old_id} is now {new_id}{', in the backup too' if backup_directory else ''}. This is recorded in "
        "history.yaml."
    )
    print("To have the new ID in the results, make the report again ('dbayes analyze').")


def withdraw_participant(participant_id: str, study_directory: Path, confirmed: bool) -> None:
    inventory, participant_id = read_existing_inventory(study_directory), parse_id_argument(participant_id)
    # The participant's session can be corrupt, or its directory can have been deleted manually.
    readable_sessions = [session for session in inventory.sessions if session.files.participant == participant_id]
    files, manifest = (
        readable_sessions[0] if readable_sessions else (SessionFiles.from_study(study_directory, participant_id), None)
    )
    study_directories = [
        directory for directory in (study_directory, get_backup_directory(study_directory)) if directory
    ]
    data_paths = find_participant_data(
        participant_id, [session.manifest for session in readable_sessions], study_directories
    )
    result_paths = {
        output_directory: paths
        for directory in study_directories
        for output_directory, paths in find_outputs_with_participant(participant_id, directory).items()
    }
    if not (data_paths or result_paths or replace_participant_id(study_directory, participant_id, None) is not None):
        raise inventory.make_unknown_participant_error(participant_id)
    listing = [
        *map(str, data_paths),
        *(
            f"{output_directory} ({format_count(len(paths), 'result file')})"
            for output_directory, paths in result_paths.items()
        ),
    ]
    print_list(f"This erases {participant_id} permanently:", listing)
    if not confirmed and typer.prompt("To confirm, type the ID again").strip() != participant_id:
        raise UserError(f"The confirmation does not match the ID '{participant_id}'. Nothing was changed.")

    has_participated = manifest is None or (files.has_trials and manifest.kind in ("lab", "imported"))
    with _open_transaction(files, result_paths) as transaction:
        for path in data_paths:
            if not any(map(path.is_relative_to, study_directories)):
                transaction.add_root(path.parent)
            transaction.stage_removal(path)
        record_withdrawal(transaction, participant_id, has_participated, study_directories)
    for directory in study_directories:
        update_dataset_description(directory)
    print(f"Erased. history.yaml records that {participant_id} was withdrawn. Make the report again.")
    print("Copies and results that you keep elsewhere are yours to erase.")


@contextmanager
def _open_transaction(files: SessionFiles, stale_results: dict[Path, list[Path]]) -> Iterator[FileTransaction]:
    with lock_and_recover(files.study_directory):
        if files.directory.exists():
            with lock_session(files):
                pass  # only test that no sitting is running: Windows cannot move a directory with a held lock
        try:
            roots = (files.study_directory, get_backup_directory(files.study_directory))
            with file_transaction(*filter(None, roots)) as transaction:
                for paths in stale_results.values():
                    for path in paths:
                        transaction.stage_removal(path)
                yield transaction
        except UserError as error:
            raise UserError(f"{error} Nothing was changed.") from None
    for output_directory in stale_results:
        for directory in (output_directory / "tables", output_directory / "figures", output_directory):
            with suppress(OSError):  # not empty: it contains user files
                directory.rmdir()
