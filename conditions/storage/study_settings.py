"""`study.yaml`: study-level settings that do not affect participants."""

import uuid
from pathlib import Path

import yaml

from dbayes.conditions.io.yaml import read_yaml
from dbayes.conditions.storage.current_study import SETTINGS_FILE_NAME
from dbayes.conditions.storage.log_writing import write_atomic
from dbayes.conditions.strict_model import StrictModel

_HEADER_COMMENT = """\
# To change the backup folder, type: dbayes backup --to FOLDER
# serial_port and marker_script are for EEG and eye trackers.
"""


class StudySettings(StrictModel):
    """The content of `study.yaml`. `id` distinguishes this study's backup from that of another study."""

    id: str
    backup: str | None = None
    serial_port: str | None = None
    marker_script: str | None = None


def read_study_settings(study: Path) -> StudySettings:
    """Read the settings or, if the file does not exist, return defaults with a new random `id`."""
    path = study / SETTINGS_FILE_NAME
    if not path.exists():
        return StudySettings(id=uuid.uuid4().hex)
    document = read_yaml(path, text_keys=["backup", "marker_script"])
    return document.validate_model(StudySettings, "Copy that line from the backup's file, or write 'id: ours'.")


def write_study_settings(study: Path, settings: StudySettings) -> None:
    write_atomic(
        study / SETTINGS_FILE_NAME,
        (_HEADER_COMMENT + yaml.safe_dump(settings.model_dump(), allow_unicode=True)).encode(),
    )
