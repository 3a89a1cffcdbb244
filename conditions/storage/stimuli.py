"""A session's stimuli, generated once and stored, so that resuming does not depend on the random generator."""

import hashlib
from dataclasses import fields
from typing import Any

import numpy as np
from pydantic_core import from_json, to_json

from dbayes.conditions.design.schedule import generate_schedule
from dbayes.conditions.errors import UserError
from dbayes.conditions.storage.manifest import Manifest
from dbayes.conditions.storage.paths import SessionFiles, compute_file_checksum
from dbayes.conditions.storage.records import ROUNDING_TOLERANCE, TrialRow
from dbayes.conditions.storage.session_reading import read_trials
from dbayes.conditions.tasks.base import TaskName, TrialSchedule

# The schedules of a session, keyed by (task, is_practice).
Stimuli = dict[tuple[TaskName, bool], TrialSchedule]


def generate_stimuli(manifest: Manifest) -> Stimuli:
    assert manifest.seed is not None, "manifest.seed is None only for imported sessions, which are never run"
    return {
        (task, practice): generate_schedule(
            manifest.protocol, task, manifest.seed, order=manifest.order, practice=practice
        )
        for task in manifest.protocol.tasks
        for practice in (True, False)
    }


def serialize_stimuli(stimuli: Stimuli) -> bytes:
    entries = [
        {
            "task": task,
            "practice": practice,
            "trials": {field.name: getattr(schedule, field.name).tolist() for field in fields(schedule)},
        }
        for (task, practice), schedule in stimuli.items()
    ]
    return to_json(entries, inf_nan_mode="null")


def compute_stimuli_checksum(stimuli: Stimuli) -> str:
    """Compute the SHA-256 digest that the stimuli file would have."""
    return hashlib.sha256(serialize_stimuli(stimuli)).hexdigest()


def has_stored_stimuli(files: SessionFiles, manifest: Manifest) -> bool:
    return files.stimuli.exists() and compute_file_checksum(files.stimuli) == manifest.stimuli_checksum


def read_stimuli(files: SessionFiles, manifest: Manifest) -> Stimuli:
    """Read the stored stimuli. If the file is missing or corrupt, as in format 1, regenerate and verify them."""
    if has_stored_stimuli(files, manifest):
        entries = from_json(files.stimuli.read_bytes())
        return {(entry["task"], entry["practice"]): _parse_schedule(entry, manifest) for entry in entries}
    stimuli = generate_stimuli(manifest)
    if manifest.stimuli_checksum is None:
        _validate_against_logs(files, manifest, stimuli)
    elif compute_stimuli_checksum(stimuli) != manifest.stimuli_checksum:
        raise UserError(
            f"{files.stimuli} is missing or corrupt, and seed {manifest.seed} no longer reproduces it. Restore it from "
            "a backup."
        )
    return stimuli


def _parse_schedule(entry: dict[str, Any], manifest: Manifest) -> TrialSchedule:
    arrays = {name: np.array(values) for name, values in entry["trials"].items()}
    # NaN padding is stored as null, which gives dtype object; casting to float restores NaN.
    return manifest.protocol.get_task(entry["task"]).schedule_type(
        **{name: array.astype(float) if array.dtype == object else array for name, array in arrays.items()}
    )


def _validate_against_logs(files: SessionFiles, manifest: Manifest, stimuli: Stimuli) -> None:
    for (task, practice), schedule in stimuli.items():
        rows, _notes = read_trials(files, manifest, task, practice)
        for row in rows:
            if not _matches_schedule(row, schedule):
                raise UserError(
                    f"{files.get_trial_log_path(task, practice)}: the dots of trial {row.trial} differ from those that "
                    f"seed {manifest.seed} now generates, so the remaining trials would be wrong too. If the log was "
                    "edited, restore it. Otherwise, to store the session's original stimuli, run "
                    f"'uv run --with numpy=={manifest.software.get('numpy', '2.3.5')} dbayes repair --data "
                    f'"{files.study_directory}"\' in the dbayes directory.'
                )


def _matches_schedule(row: TrialRow, schedule: TrialSchedule) -> bool:
    index = row.trial - 1
    if row.n_points != schedule.n_points[index]:
        return False
    x_mm, y_mm = schedule.get_sample(index)
    logged_mm = [row.sigma_mm or 0, *(row.sample_x_mm or x_mm), *row.sample_y_mm]
    expected_mm = [schedule.sigma_mm[index], *x_mm, *y_mm]
    return bool(np.allclose(logged_mm, expected_mm, rtol=0, atol=ROUNDING_TOLERANCE))
