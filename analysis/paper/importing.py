"""Import the authors' two .mat files as an ordinary study directory."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from pymatreader import read_mat

from dbayes.conditions.arrays import Floats
from dbayes.conditions.design.protocol import Protocol
from dbayes.conditions.design.protocol_files import load_protocol
from dbayes.conditions.errors import UserError
from dbayes.conditions.stimuli.intervals import INTERVAL_BOUNDS, get_width_fraction
from dbayes.conditions.storage.manifest import Manifest
from dbayes.conditions.storage.paths import list_participant_ids
from dbayes.conditions.storage.psych_ds import update_dataset_description
from dbayes.conditions.storage.records import DecisionRow, EstimationRow
from dbayes.conditions.storage.rig import Rig
from dbayes.conditions.storage.session_writing import create_session
from dbayes.conditions.tasks.estimation import EstimationBlock, list_estimation_block_orders

REPOSITORY = "github.com/keijiota/Dissecting-Bayes"
SOURCE = f"Collected by Keiji Ota and Laurence T. Maloney (2024), PLoS Comput Biol 20(5): e1011999; {REPOSITORY}."
ESTIMATION_ARRAYS = (
    "EstProb", "EstProb_trial", "CorrectProb", "Proportion", "OrgNoiseY", "DecisionTime",
    "Samples30", "Samples5", "FeedbackSamples30", "FeedbackSamples5",
)  # fmt: skip
DECISION_ARRAYS = (
    "EndpointorgX", "EndpointorgY", "EndpointfdX", "EndpointfdY", "SamplesX", "SamplesY", "Score", "TotalScore",
    "OrgNoiseY", "DecisionTime",
)  # fmt: skip
# The last axis of the estimation arrays.
CONDITIONS = [EstimationBlock(n, name) for n in (30, 5) for name in INTERVAL_BOUNDS]
Arrays = dict[str, Any]


def import_paper(source_directory: Path, study_directory: Path, rig: Rig) -> int:
    """Import the files in `source_directory`, and return the participant count. `rig` is the authors' screen."""
    if list_participant_ids(study_directory):
        raise UserError(f"{study_directory} already holds participants. Choose a new directory with --data.")
    estimation = _read_arrays(source_directory, "dat_percep.mat", ESTIMATION_ARRAYS)
    decision = _read_arrays(source_directory, "dat_decision.mat", DECISION_ARRAYS)
    protocol = load_protocol("paper-as-run")
    for participant_index, sequence in enumerate(_infer_decision_orders(decision, protocol.decision.blocks)):
        participant_id, blocks = f"{participant_index + 1:02d}", _infer_estimation_blocks(estimation, participant_index)
        order = list_estimation_block_orders(protocol.estimation).index(blocks) + 1
        manifest = Manifest(
            kind="imported",
            participant=participant_id,
            seed=None,
            order=order,
            rig=rig,
            source=SOURCE,
            protocol=protocol,
        )
        with create_session(study_directory, manifest) as writer:
            writer.save_rows(
                writer.files.get_trial_log_path("estimation"),
                _make_estimation_rows(estimation, participant_index, participant_id, blocks),
            )
            writer.save_rows(
                writer.files.get_trial_log_path("decision"),
                _make_decision_rows(decision, participant_index, participant_id, protocol, sequence),
            )
            writer.record_checksums()
    update_dataset_description(study_directory)
    return len(estimation["EstProb"])


def _read_arrays(source_directory: Path, name: str, array_names: tuple[str, ...]) -> Arrays:
    path = next(
        (p for p in (source_directory / name, source_directory / "Analysis-Data-Folder" / name) if p.is_file()), None
    )
    if path is None:
        raise UserError(f"{source_directory} has no {name}. Download {REPOSITORY} and give its Analysis-Data-Folder.")
    try:
        arrays: Arrays = read_mat(str(path), variable_names=list(array_names))
    except Exception as error:  # h5py and SciPy raise many exception types for a corrupt file
        raise UserError(f"{path} cannot be read as a MATLAB file ({error}). Download it again.") from None
    if missing_names := [array_name for array_name in array_names if array_name not in arrays]:
        raise UserError(f"{path} has no array {missing_names[0]}. Download it again from {REPOSITORY}.")
    return arrays


def _round_record(record: dict[str, Any]) -> dict[str, Any]:
    """Round numbers to 6 decimals, which a spreadsheet preserves."""
    return {name: value if isinstance(value, str) else np.round(value, 6).tolist() for name, value in record.items()}


def _infer_estimation_blocks(arrays: Arrays, participant_index: int) -> list[EstimationBlock]:
    """Infer each block's condition by matching the estimates stored by block to those stored by condition."""
    by_condition, by_block = arrays["EstProb"][participant_index].T, arrays["EstProb_trial"][participant_index].T
    return [CONDITIONS[np.abs(by_condition - block).sum(axis=1).argmin()] for block in by_block]


def _make_estimation_rows(
    arrays: Arrays, participant_index: int, participant_id: str, blocks: list[EstimationBlock]
) -> Iterator[EstimationRow]:
    _participant_count, trials_per_block, _condition_count = arrays["EstProb"].shape

    def get_dots(name: str, block: EstimationBlock) -> Any:
        """Return x and y, shape (2, trials, dots). The file has one row for each, with a trial's dots adjacent."""
        rows = arrays[f"{name}{block.n_points}"][[2 * participant_index, 2 * participant_index + 1]]
        return rows[..., list(INTERVAL_BOUNDS).index(block.configuration)].reshape(2, trials_per_block, -1)

    for block_index, block in enumerate(blocks):
        sample_x, sample_y = get_dots("Samples", block)
        feedback_x, feedback_y = get_dots("FeedbackSamples", block)
        for trial_index in range(trials_per_block):
            array_index = participant_index, trial_index, CONDITIONS.index(block)
            lower, upper = (
                np.array(INTERVAL_BOUNDS[block.configuration])
                * arrays["Proportion"][array_index]
                * arrays["OrgNoiseY"][array_index]
            )
            record = {
                "participant": participant_id,
                "block": block_index + 1,
                "trial": block_index * trials_per_block + trial_index + 1,
                "n_points": block.n_points,
                "configuration": block.configuration,
                # The file has the probability of a half interval in every condition.
                "probability": 2 * arrays["CorrectProb"][array_index] * get_width_fraction(block.configuration),
                "sigma_mm": arrays["OrgNoiseY"][array_index],
                "lower_mm": lower,
                "upper_mm": upper,
                "sample_x_mm": sample_x[trial_index],
                "sample_y_mm": sample_y[trial_index],
                "feedback_x_mm": feedback_x[trial_index],
                "feedback_y_mm": feedback_y[trial_index],
                "estimate": arrays["EstProb"][array_index],
                "rt_s": arrays["DecisionTime"][array_index],
            }
            yield EstimationRow.model_validate(_round_record(record))


def _infer_decision_orders(arrays: Arrays, block_count: int) -> list[list[int]]:
    """Infer each participant's condition index for every trial, in presentation order.

    The files sort trials by condition, but also store each block's running total. If two scores of 0 allow two orders,
    the most frequent order is selected, because all participants had the same one.
    """
    candidate_orders = [
        [
            list(_find_consistent_orders(totals_after - scores, totals_after))
            for scores, totals_after in zip(np.split(participant_scores, block_count), np.split(totals, block_count))
        ]
        for participant_scores, totals in zip(arrays["Score"], arrays["TotalScore"])
    ]
    if not all(block_orders for participant_orders in candidate_orders for block_orders in participant_orders):
        raise UserError(
            f"dat_decision.mat: its scores do not add up to its totals. Download it again from {REPOSITORY}."
        )
    order_counts = Counter(
        order
        for participant_orders in candidate_orders
        for block_orders in participant_orders
        for order in block_orders
    )
    return [
        [
            condition
            for block_orders in participant_orders
            for condition in max(block_orders, key=lambda order: order_counts[order])
        ]
        for participant_orders in candidate_orders
    ]


def _find_consistent_orders(
    totals_before: Floats, totals_after: Floats, prefix: tuple[int, ...] = (), total: float = 0
) -> Iterator[tuple[int, ...]]:
    """Yield every order of conditions in which each trial starts from the previous trial's running total.

    `totals_before` and `totals_after` are one block's running totals, shape (repetitions, conditions).
    """
    repetition_count, condition_count = totals_before.shape
    if len(prefix) == totals_before.size:
        yield prefix
    for condition in range(condition_count):
        repetition = prefix.count(condition)
        if repetition < repetition_count and abs(totals_before[repetition, condition] - total) < 1e-6:
            yield from _find_consistent_orders(
                totals_before, totals_after, (*prefix, condition), totals_after[repetition, condition]
            )


def _make_decision_rows(
    arrays: Arrays, participant_index: int, participant_id: str, protocol: Protocol, sequence: list[int]
) -> Iterator[DecisionRow]:
    task = protocol.decision
    for index, column in enumerate(sequence):
        repetition = sequence[:index].count(column)
        condition, array_index = task.conditions[column], (participant_index, repetition, column)
        # The files store the dots' positions after the movement.
        shifted_x_mm, shifted_y_mm = (
            arrays[name][participant_index, :, column].reshape(task.trials_per_condition, -1)[
                repetition, : condition.n_points
            ]
            for name in ("SamplesX", "SamplesY")
        )
        record = {
            "participant": participant_id,
            "block": index // (task.trial_count // task.blocks) + 1,
            "trial": index + 1,
            "n_points": condition.n_points,
            "penalty": condition.penalty,
            "sigma_mm": arrays["OrgNoiseY"][array_index],
            "sample_x_mm": shifted_x_mm - arrays["EndpointorgX"][array_index],
            "sample_y_mm": shifted_y_mm - arrays["EndpointorgY"][array_index],
            "set_point_mm": arrays["EndpointorgY"][array_index],
            "set_x_mm": arrays["EndpointorgX"][array_index],
            "outcome_y_mm": arrays["EndpointfdY"][array_index],
            "outcome_x_mm": arrays["EndpointfdX"][array_index],
            "score": arrays["Score"][array_index],
            "rt_s": arrays["DecisionTime"][array_index],
        }
        yield DecisionRow.model_validate(_round_record(record))
