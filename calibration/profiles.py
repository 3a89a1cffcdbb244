"""Lookup, loading and saving of rig profiles."""

from datetime import datetime, timedelta
from pathlib import Path

import yaml
from platformdirs import user_config_path

from dbayes.conditions.errors import UserError
from dbayes.conditions.io.yaml import read_yaml
from dbayes.conditions.storage.rig import Rig

PAPER_RIG_PATH = Path(__file__).parent / "paper.yaml"
_TIMESTAMP_FORMAT = "%Y-%m-%d-%H%M%S"


def get_rig_directory() -> Path:
    return user_config_path("dbayes", appauthor=False) / "rigs"


def list_saved_rigs() -> list[Path]:
    """List the profile files in chronological order."""
    return sorted(get_rig_directory().glob("*_*.yaml"), key=_parse_timestamp)


def load_rig(source: str | None) -> Rig:
    """Load the profile with the path or name `source` or, if that is None, this computer's latest calibration."""
    if source == "paper":
        return _read_rig(PAPER_RIG_PATH)
    if source and Path(source).is_file():
        return _read_rig(Path(source))
    saved_paths = list_saved_rigs()
    matching_paths = saved_paths if source is None else _find_profiles_by_name(source)
    if matching_paths:
        return _read_rig(matching_paths[-1])
    if source is None:
        raise UserError(
            "This computer has no rig profile, so the screen size is unknown. Run 'dbayes calibrate', or add "
            "'--rig paper' if the picture measures 514 × 288 mm."
        )
    names = sorted({"paper"} | {_parse_rig_name(path) for path in saved_paths})
    raise UserError(f"There is no rig file or profile '{source}'. Use one of: {', '.join(names)}.")


def load_latest_calibration(rig: Rig) -> Rig:
    """Load this computer's latest profile with the name of `rig`, or return `rig` if there is none."""
    matching_paths = _find_profiles_by_name(rig.name)
    return _read_rig(matching_paths[-1]) if matching_paths else rig


def _find_profiles_by_name(name: str) -> list[Path]:
    return [path for path in list_saved_rigs() if _parse_rig_name(path) == name]


def _parse_timestamp(path: Path) -> datetime:
    timestamp, _, _name = path.stem.partition("_")
    try:
        return datetime.strptime(timestamp, _TIMESTAMP_FORMAT)
    except ValueError:  # A manually named file sorts first.
        return datetime.min


def _parse_rig_name(path: Path) -> str:
    _timestamp, _, name = path.stem.partition("_")
    return name


def _read_rig(path: Path) -> Rig:
    return read_yaml(path).validate_model(Rig, "Add it, or run 'dbayes calibrate' again.")


def save_rig(rig: Rig) -> Path:
    """Write `rig` to a new file, whose timestamp is later than all others even if the system clock was wrong."""
    timestamp = max([datetime.now(), *(_parse_timestamp(path) + timedelta(seconds=1) for path in list_saved_rigs())])
    path = get_rig_directory() / f"{timestamp:{_TIMESTAMP_FORMAT}}_{rig.name}.yaml"
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("x", encoding="utf-8") as file:
        yaml.safe_dump(rig.model_dump(), file, sort_keys=False)
    return path
