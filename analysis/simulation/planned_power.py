"""Simulate studies with groups and sessions, and count how often each meets the user's power targets."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import cycle, islice

import numpy as np
import pandas as pd

from dbayes.analysis.data.variables import GROUP, ParticipantVariables
from dbayes.analysis.fitting.fitted_trials import FittedTrials
from dbayes.analysis.measures.base import Measure, MeasureValues, ParticipantEstimate
from dbayes.analysis.measures.measurements import Measurements
from dbayes.analysis.parallel import JobRunner
from dbayes.analysis.simulation.participant_spec import SpecsByCell, Traits
from dbayes.analysis.simulation.planned_hypotheses import PowerTarget
from dbayes.analysis.simulation.simulated_participant import SimulatedParticipant
from dbayes.analysis.tables.rows import Record
from dbayes.conditions.arrays import Floats
from dbayes.conditions.design.ordering import count_block_orders
from dbayes.conditions.design.protocol import DesignCell, Protocol
from dbayes.conditions.design.schedule import generate_schedule

# The studies of one batch share their stimuli, which can take longer to generate than to fit.
_BATCH_SIZE = 25


def simulate_targets(
    design: Protocol,
    protocols: Mapping[DesignCell, Protocol],
    specs: SpecsByCell,
    targets: Sequence[PowerTarget],
    sizes: Sequence[int],
    study_count: int,
    seed: int,
    runner: JobRunner,
) -> pd.DataFrame:
    """Return one row per test, study size, scenario and study. `protocols` may be scaled from those of `design`."""
    groups = list(islice(cycle([*design.groups] or [None]), max(sizes)))
    measures = list(dict.fromkeys(target.measure for target in targets))
    batch_sizes = [min(_BATCH_SIZE, study_count - start) for start in range(0, study_count, _BATCH_SIZE)]
    jobs = [
        partial(_simulate_batch, protocols, specs, measures, groups, batch_size, [seed, index])
        for index, batch_size in enumerate(batch_sizes)
    ]
    values = np.concatenate(runner.run_jobs(jobs, "Simulating", len(jobs)), axis=1)
    rows = [
        row
        for target in targets
        for row in _count_successes(target, values[measures.index(target.measure)], design, protocols, groups, sizes)
    ]
    return pd.DataFrame(rows, columns=["test", "scenario", "participants", "found"])


def _simulate_batch(
    protocols: Mapping[DesignCell, Protocol],
    specs: SpecsByCell,
    measures: Sequence[Measure],
    groups: Sequence[str | None],
    study_count: int,
    seed: list[int],
) -> Floats:
    """Return the measures' values with shape (measures, studies, participants, sessions), NaN where undefined."""
    rng, tasks = np.random.default_rng(seed), sorted({measure.task for measure in measures})
    session_count = len({cell.session for cell in protocols})
    values = np.full((len(measures), study_count, len(groups), session_count), np.nan)
    for participant_index, group in enumerate(groups):
        all_traits = [Traits(rng) if session_count > 1 else None for _ in range(study_count)]
        for session_index, cell in enumerate(cell for cell in protocols if cell.group == group):
            protocol = protocols[cell]
            order, stimulus_seed = int(rng.integers(count_block_orders(protocol))) + 1, int(rng.integers(2**31))
            schedules = {task: generate_schedule(protocol, task, stimulus_seed, order=order) for task in tasks}
            for study_index, traits in enumerate(all_traits):
                simulators = SimulatedParticipant(specs[cell], protocol, rng, traits).simulators
                fitted = {task: FittedTrials(simulators[task].simulate_trials(schedules[task])) for task in tasks}
                for index, measure in enumerate(measures):
                    for estimate in filter(None, measure.estimate_participants([fitted[measure.task]])):
                        values[index, study_index, participant_index, session_index] = estimate.value
    return values


def _count_successes(
    target: PowerTarget,
    values: Floats,
    design: Protocol,
    protocols: Mapping[DesignCell, Protocol],
    groups: Sequence[str | None],
    sizes: Sequence[int],
) -> Iterator[Record]:
    """Evaluate `values`, shape (studies, participants, sessions), as they are and shifted to the null hypothesis."""
    participant_ids = [str(index) for index in range(len(groups))]
    sessions: list[str | None] = [*design.sessions] or [None]
    group_factor = {key: group or "" for key, group in zip(participant_ids, groups)}
    variables = ParticipantVariables({GROUP: group_factor}, {GROUP: [*design.groups] or [""]})
    for scenario in ("effect",) if target.operator == "=" else ("effect", "null"):
        columns = {}
        for cell, protocol in protocols.items():
            indices = [index for index, group in enumerate(groups) if group == cell.group]
            cell_values = values[..., sessions.index(cell.session)].take(indices, axis=1)
            if scenario == "null" and not np.isnan(cell_values).all():
                null_mean = target.value if target.operator else target.measure.get_origin(protocol)
                cell_values = cell_values - np.nanmean(cell_values) + null_mean
            columns[cell] = indices, cell_values
        for study_index in range(len(values)):
            cache = {
                (target.measure, cell): MeasureValues(
                    {
                        participant_ids[index]: ParticipantEstimate(np.array([[value]]), 0)
                        for index, value in zip(indices, cell_values[study_index])
                    }
                )
                for cell, (indices, cell_values) in columns.items()
            }
            study = Measurements(design, protocols, {}, dict.fromkeys(participant_ids, sessions), variables, cache)
            for size in sizes:
                for name, is_found in target.count_successes(study.select_participants(participant_ids[:size])):
                    yield {"test": name, "scenario": scenario, "participants": size, "found": is_found}
