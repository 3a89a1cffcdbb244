"""`dbayes backup`, `dbayes repair`, and the automatic backup after each sitting."""

from pathlib import Path

from dbayes.conditions.errors import UserError, combine_errors
from dbayes.conditions.formatting import format_count
from dbayes.conditions.storage.backup import back_up_study, get_backup_directory, set_backup_directory
from dbayes.conditions.storage.inventory import read_existing_inventory, read_inventory
from dbayes.conditions.storage.log_bytes import get_pending_path
from dbayes.conditions.storage.paths import SessionFiles
from dbayes.conditions.storage.psych_ds import update_dataset_description
from dbayes.conditions.storage.session_reading import read_session
from dbayes.conditions.storage.session_writing import open_session
from dbayes.conditions.storage.stimuli import has_stored_stimuli


def run_backup(study_directory: Path, new_backup_directory: Path | None) -> None:
    read_existing_inventory(study_directory)
    if new_backup_directory:
        set_backup_directory(study_directory, new_backup_directory)
    backup_directory = get_backup_directory(study_directory)
    if backup_directory is None:
        raise UserError(
            f"{study_directory} has no backup directory. Set one on another drive: dbayes backup --to DIRECTORY"
        )
    _update_backup(study_directory, backup_directory, verify_checksums=True)


def back_up_if_configured(study_directory: Path) -> None:
    """Update the backup, if the study has one.

    Errors are printed and not raised: the next backup copies what is missing.
    """
    try:
        if backup_directory := get_backup_directory(study_directory):
            _update_backup(study_directory, backup_directory, verify_checksums=False)
    except (UserError, OSError) as error:
        print(f"NOT BACKED UP. {error}\nThe study directory is intact. To retry, run 'dbayes backup'.")


def _update_backup(study_directory: Path, backup_directory: Path, verify_checksums: bool) -> None:
    inventory = read_inventory(study_directory)
    if errors := back_up_study(inventory, backup_directory, verify_checksums):
        raise combine_errors(errors)
    verification = "Every copy was read and checked" if verify_checksums else "What was new was read back and checked"
    print(f"Backup: {backup_directory} has {format_count(len(inventory.sessions), 'session')}. {verification}.")


def repair_study(study_directory: Path) -> None:
    errors = []
    for files, _manifest in read_existing_inventory(study_directory).sessions:
        try:
            _repair_session(files)
        except UserError as error:
            errors.append(str(error))
    update_dataset_description(study_directory)
    back_up_if_configured(study_directory)
    if errors:
        raise combine_errors(errors)
    print("Every saved trial is in its log.")


def _repair_session(files: SessionFiles) -> None:
    with open_session(files) as writer:
        if writer.merge_pending_rows():
            if pending_logs := [log_path for log_path in files.logs if get_pending_path(log_path).exists()]:
                read_session(files, writer.manifest)  # raises with the location if the log is corrupt
                raise UserError(f"{pending_logs[0]} is still locked by another program. Close Excel, and try again.")
            print(f"{files.participant}: the pending rows are now in the logs.")
        manifest = writer.manifest
        if (
            manifest.kind == "lab"
            and not has_stored_stimuli(files, manifest)
            and read_session(files, manifest).unfinished_tasks
        ):
            writer.load_stimuli()
            print(f"{files.participant}: the stimuli are now stored with the session.")
