"""Convert trials to and from pandas DataFrames."""

import json
import tempfile
import warnings
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from dbayes.analysis.data.loading import load_study
from dbayes.analysis.data.study import Study
from dbayes.analysis.io.importing import import_tables
from dbayes.analysis.io.trial_tables import concatenate_trials, read_trial_records
from dbayes.conditions.design.protocol import Protocol
from dbayes.conditions.errors import UserError, format_suggestion


def read_trials(path: str | Path, task: str, group: int | str | None = None) -> pd.DataFrame:
    """Read all participants' trials of one task, with one row per trial and each sample as a list.

    Practice trials are omitted. Excluded trials are included, with the reason in the column `excluded`.

    Parameters
    ----------
    path : str or Path
        A study directory, or one participant's directory.
    task : str
        "estimation" or "decision".
    group : str or int, optional
        As in `analyze`.

    Examples
    --------
    >>> from dbayes.analysis import read_trials
    >>> read_trials("study", "decision").groupby("participant").size().tolist()
    [200, 200, 200]
    """
    frames_by_task = defaultdict(list)
    for name, records in read_trial_records(load_study(Path(path), group)):
        frames_by_task[name].append(pd.DataFrame(records))
    for name, frames in frames_by_task.items():
        if name == task:
            return concatenate_trials(name, frames)
    raise UserError(f"{path} has no {task} trials. {format_suggestion(task, frames_by_task)}")


def _serialize_list_columns(table: pd.DataFrame) -> pd.DataFrame:
    """Replace each list or array in `table` by JSON text, without its NaN padding."""
    columns = {str(name): column.map(_serialize_list) for name, column in table.items() if column.dtype == object}
    return table.assign(**columns)


def _serialize_list(value: object) -> object:
    if not isinstance(value, list | tuple | np.ndarray):
        return value
    try:
        numbers = np.array(value, float)
    except (TypeError, ValueError):  # An unused column may hold anything.
        return str(value)
    if numbers.squeeze().ndim > 1:
        return json.dumps(numbers.tolist())
    return json.dumps(numbers[~np.isnan(numbers)].tolist(), separators=(",", ":"))


def load_study_from_dataframes(frames: Sequence[pd.DataFrame], design: Protocol, group: int | str | None) -> Study:
    """Load `frames` through a temporary import, so that a DataFrame is validated exactly as a file is."""
    with tempfile.TemporaryDirectory() as temporary_directory:
        paths = [
            Path(temporary_directory, "DataFrame" if len(frames) == 1 else f"DataFrame {number}")
            for number in range(1, len(frames) + 1)
        ]
        for frame, path in zip(frames, paths):
            _serialize_list_columns(frame).to_csv(path, index=False)
        try:
            for remark in import_tables(paths, design, Path(temporary_directory, "Your trials")).remarks:
                warnings.warn(remark, stacklevel=3)
            return load_study(Path(temporary_directory, "Your trials"), group)
        except UserError as error:
            # Remove the temporary directory from the file name "DataFrame" in the message.
            raise UserError(str(error).replace(str(Path(temporary_directory, "D")), "D")) from None
