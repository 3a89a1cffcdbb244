"""The names of a study's top-level files, and discovery of the study that a command uses by default."""

from pathlib import Path

DESCRIPTION_FILE_NAME = "dataset_description.json"
SETTINGS_FILE_NAME = "study.yaml"
PROTOCOL_FILE_NAME = "protocol.yaml"
PARTICIPANTS_FILE_NAME = "participants.csv"


def find_current_study() -> Path | None:
    """Return ./study if it exists, otherwise the study that contains the working directory, if any."""
    return Path("study") if Path("study").is_dir() else find_enclosing_study(Path.cwd())


def find_enclosing_study(path: Path) -> Path | None:
    for directory in (path, *path.parents):
        if (directory / DESCRIPTION_FILE_NAME).exists() and (
            (directory / SETTINGS_FILE_NAME).exists() or any(directory.glob("data/subject-*"))
        ):
            return directory
    return None
