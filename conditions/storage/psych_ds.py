"""`dataset_description.json`, which makes a study directory a Psych-DS data set."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from dbayes.conditions.errors import UserError
from dbayes.conditions.io.csv import decode_csv, find_header
from dbayes.conditions.io.text import decode_text
from dbayes.conditions.storage.current_study import DESCRIPTION_FILE_NAME
from dbayes.conditions.storage.log_writing import write_atomic
from dbayes.conditions.storage.records import TRIAL_ROW_TYPES, EventRow, MarkerRow, PenRow, Row


def create_dataset_description(study: Path) -> None:
    """Write a description without variables, unless the file exists."""
    description = {
        "@context": "https://schema.org",
        "@type": "Dataset",
        "name": study.resolve().name,
        "description": "Interval estimation and decisions from samples (Ota & Maloney, 2024), stored by dbayes.",
        "variableMeasured": [],
    }
    if not (study / DESCRIPTION_FILE_NAME).exists():
        _write_description(study, description)


def update_dataset_description(study: Path) -> None:
    """List exactly the logged columns in `variableMeasured`, as Psych-DS requires. User edits are preserved."""
    row_types: list[type[Row]] = [*TRIAL_ROW_TYPES.values(), PenRow, EventRow, MarkerRow]
    built_in_variables = {
        name: _describe_variable(row_type, name) for row_type in row_types for name in row_type.model_fields
    }
    path = study / DESCRIPTION_FILE_NAME
    # Errors are ignored, because a locked or malformed file must not prevent data collection.
    with suppress(OSError, UserError, ValueError, KeyError, TypeError):
        description = json.loads(decode_text(path.read_bytes(), path))
        logged_columns = _read_logged_columns(study)
        existing_variables = {
            variable if isinstance(variable, str) else variable["name"]: variable
            for variable in description["variableMeasured"]
        }
        # Columns that dbayes does not declare, such as the additional columns of an imported file.
        extra_variables = {
            name: {"@type": "PropertyValue", "name": name}
            for name in sorted(logged_columns - built_in_variables.keys())
        }
        variables = [
            variable
            for name, variable in (built_in_variables | extra_variables | existing_variables).items()
            if name in logged_columns or name not in built_in_variables
        ]
        if variables != description["variableMeasured"]:
            _write_description(study, description | {"variableMeasured": variables})


def _read_logged_columns(study: Path) -> set[str]:
    columns: set[str] = set()
    # The pattern omits the metadata files that macOS creates on other file systems, whose names start with "._".
    for log_path in study.glob("data/*/subject-*_data.csv"):
        with log_path.open("rb") as file:
            columns.update(find_header(decode_csv(file.readline(), log_path), {"practice"}).column_names)
    return columns - {""}


def _describe_variable(row_type: type[Row], name: str) -> dict[str, str | None]:
    variable = {"@type": "PropertyValue", "name": name, "description": row_type.model_fields[name].description}
    if unit := row_type.get_unit(name):
        variable["unitText"] = unit
    return variable


def _write_description(study: Path, description: dict[str, Any]) -> None:
    write_atomic(study / DESCRIPTION_FILE_NAME, json.dumps(description, indent=2, ensure_ascii=False).encode())
