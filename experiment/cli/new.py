"""`dbayes new`: create a study directory."""

from pathlib import Path

from dbayes.conditions.design.protocol_files import format_protocol_yaml, load_protocol
from dbayes.conditions.errors import UserError
from dbayes.conditions.storage.backup import set_backup_directory, validate_backup_directory
from dbayes.conditions.storage.current_study import PROTOCOL_FILE_NAME, find_enclosing_study
from dbayes.conditions.storage.session_writing import initialize_study
from dbayes.conditions.storage.study_settings import read_study_settings, write_study_settings
from dbayes.experiment.setup.launchers import write_launchers


def create_study(study_directory: Path, protocol_source: str, backup_directory: Path | None) -> None:
    protocol = load_protocol(protocol_source)
    _validate_new_study_directory(study_directory.resolve())
    if backup_directory:
        validate_backup_directory(study_directory, backup_directory)
        backup_directory.mkdir(parents=True, exist_ok=True)
    initialize_study(study_directory)
    (study_directory / PROTOCOL_FILE_NAME).write_text(format_protocol_yaml(protocol), encoding="utf-8")
    write_study_settings(study_directory, read_study_settings(study_directory))
    if backup_directory:
        set_backup_directory(study_directory, backup_directory)
    run_launcher, *_ = write_launchers(study_directory)
    print(f"Made the study {study_directory.resolve()}, with protocol '{protocol.name}' in {PROTOCOL_FILE_NAME}.")
    print(
        f"Each sitting is copied to {backup_directory}."
        if backup_directory
        else "It has no backup yet: see 'dbayes backup --help'."
    )
    print(f"To run someone, double-click '{run_launcher.name}' there, or type 'dbayes run' in that directory.")


def _validate_new_study_directory(study_directory: Path) -> None:
    suggested_command = f'dbayes new "{Path.home() / "Documents" / study_directory.name}"'
    if any(_is_source_checkout(directory) for directory in (study_directory, *study_directory.parents)):
        raise UserError(
            f"{study_directory} is inside the dbayes directory, where an update could delete it. Try:\n  "
            f"{suggested_command}"
        )
    if enclosing_study := find_enclosing_study(study_directory):
        raise UserError(
            f"{enclosing_study} is already a study. Nothing was changed. Choose a new directory outside it."
        )
    if study_directory.exists() and any(not path.name.startswith(".") for path in study_directory.iterdir()):
        raise UserError(f"{study_directory} is not empty. Choose a new or empty directory for the study.")


def _is_source_checkout(directory: Path) -> bool:
    return (directory / "pyproject.toml").exists() and (directory / "conditions" / "protocols" / "paper.yaml").exists()
