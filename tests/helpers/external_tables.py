"""Small trial tables as another program would write them, and their import."""

import numpy as np
import pandas as pd

from dbayes.analysis import read_trials
from dbayes.analysis.io.import_options import ImportOptions
from dbayes.analysis.io.importing import import_tables
from helpers.designs import make_paper_variant

PROTOCOL = make_paper_variant(tasks=["decision"], decision={"n_points": [5], "trials_per_condition": 8, "blocks": 1})
TRIAL_COLUMNS = ["participant", "trial", "penalty", "sample_y_mm", "set_point_mm"]


def make_trials(participant_ids=("1", "2", "3"), trial_count=16):
    """Simulate decision trials of Max-Point observers, independently of dbayes."""
    rng, rows = np.random.default_rng(0), []
    for participant_id in participant_ids:
        for index in range(trial_count):
            dots = rng.normal(0, rng.uniform(10, 20), 5).round(1)
            set_point_mm = round(165 - dots.max() + rng.normal(0, 3), 1)
            rows.append((participant_id, index + 1, -500 * (index % 2), dots.tolist(), set_point_mm))
    return pd.DataFrame(rows, columns=TRIAL_COLUMNS)


def import_files(directory, files, protocol=PROTOCOL, **options):
    """Import `files`, a table or tables or CSV texts by file name, into `directory`/study. Return the summary."""
    files = files if isinstance(files, dict) else {"trials.csv": files}
    directory.mkdir(exist_ok=True)
    for name, content in files.items():
        text = content if isinstance(content, str) else content.to_csv(index=False, lineterminator="\n")
        (directory / name).write_bytes(text.encode())
    paths = [directory / name for name in files]
    return import_tables(paths, protocol, directory / "study", ImportOptions.from_options(**options))


def assert_imported_trials(directory, expected):
    trials = read_trials(directory / "study", "decision")[TRIAL_COLUMNS]
    pd.testing.assert_frame_equal(trials, expected.reset_index(drop=True), check_dtype=False)
