"""Functions that create, read and modify study directories."""

import pandas as pd

from dbayes.analysis.parallel import JobRunner
from dbayes.analysis.report.methods_text import make_methods_paragraphs
from dbayes.analysis.simulation.participant_spec import parse_participant_spec, parse_participant_specs
from dbayes.analysis.tasks.registry import DEFAULT_PIPELINE
from dbayes.calibration.profiles import load_rig
from dbayes.conditions.design.protocol_files import load_protocol
from dbayes.experiment.simulation.sessions import simulate_study


def edit_trial_log(study, task, transform, participant="sim001"):
    path = find_trial_log(study, task, participant)
    table = pd.read_csv(path, dtype=str)
    transformed = transform(table)
    (table if transformed is None else transformed).to_csv(path, index=False)


def make_participant_spec(protocol, *observers, **parameters):
    return parse_participant_spec(
        observers,
        [f"{name}={value}" for name, value in parameters.items()],
        DEFAULT_PIPELINE.collect_models(),
        protocol,
    )


def make_simulated_study(study, *observers, protocol="paper", participants=1, seed=0, **parameters):
    protocol = load_protocol(protocol)
    simulate_study(
        study,
        protocol,
        load_rig("paper"),
        parse_participant_specs(
            observers,
            [f"{name}={value}" for name, value in parameters.items()],
            DEFAULT_PIPELINE.collect_models(),
            protocol,
        ),
        participants,
        seed,
        JobRunner(n_jobs=1),
    )
    return study


def get_methods_text(results):
    return " ".join(make_methods_paragraphs(results, DEFAULT_PIPELINE).values())


def find_trial_log(study, task, participant="sim001"):
    return next(study.glob(f"data/subject-{participant}/*task-{task}_data.csv"))


def insert_lapses(table, row_indices, set_point_mm):
    """Return a decision log with the set points of `row_indices` replaced, and their outcomes and scores updated."""
    table = table.astype({"set_point_mm": float, "outcome_y_mm": float, "score": float})
    table.loc[row_indices, "outcome_y_mm"] += set_point_mm - table.set_point_mm[row_indices]
    table.loc[row_indices, "set_point_mm"] = set_point_mm
    table.loc[row_indices, "score"] = table.outcome_y_mm[row_indices].clip(lower=0) / 1.8
    return table


def read_directory_files(directory):
    """Return each file's bytes, keyed by relative path. Lock files are excluded."""
    paths = [path for path in directory.rglob("*") if path.is_file() and not path.name.endswith(".lock")]
    return {path.relative_to(directory).as_posix(): path.read_bytes() for path in sorted(paths)}
