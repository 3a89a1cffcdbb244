"""Estimate power, parameter recovery and costs by participant count and trial count, from simulated studies."""

from collections.abc import Callable, Mapping
from functools import partial
from itertools import product
from typing import cast

import numpy as np
import pandas as pd

from dbayes.analysis.data.decision_trials import DecisionTrials
from dbayes.analysis.fitting.models import Model, select_applicable_models, select_models
from dbayes.analysis.parallel import JobRunner
from dbayes.analysis.simulation.participant_spec import ParticipantSpec, SpecsByCell
from dbayes.analysis.simulation.planned_hypotheses import PowerTarget
from dbayes.analysis.simulation.planned_power import simulate_targets
from dbayes.analysis.simulation.power_results import PowerResults
from dbayes.analysis.simulation.simulated_participant import SimulatedParticipant
from dbayes.analysis.simulation.simulated_study import StudyOutcomes, simulate_study
from dbayes.analysis.stats.inference import ZERO_TOLERANCE
from dbayes.analysis.tables.rows import Record
from dbayes.analysis.tasks.decision.fitting import DecisionModel
from dbayes.conditions.design.duration import estimate_session_duration_s
from dbayes.conditions.design.protocol import DesignCell, Protocol
from dbayes.conditions.design.reward import compute_bonus, compute_expected_score, compute_wage
from dbayes.conditions.design.schedule import generate_decision_schedule
from dbayes.conditions.errors import UserError
from dbayes.conditions.tasks.base import MAX_TRIAL_COUNT

_MIN_STUDIES_PER_WORKER = 4


def estimate_built_in_power(
    protocol: Protocol,
    effect_spec: ParticipantSpec,
    models: Mapping[str, Model],
    sizes: list[int],
    scales: list[float],
    study_count: int,
    seed: int,
    runner: JobRunner,
) -> PowerResults:
    """Estimate the power of the tasks' own hypotheses. `scales` multiply the protocol's trial counts."""
    models = select_applicable_models(protocol, models)
    protocols = {
        scaled.trial_count: scaled for scaled in (_scale_protocol(protocol, scale) for scale in sorted(scales))
    }
    keys = list(product(protocols, range(study_count)))
    jobs = [partial(simulate_study, protocols[count], effect_spec, models, sizes, seed, index) for count, index in keys]
    outcomes = runner.run_jobs(jobs, "Simulating", len(jobs), _MIN_STUDIES_PER_WORKER)

    def collect_records(get_records: Callable[[StudyOutcomes], list[Record]], columns: list[str]) -> pd.DataFrame:
        rows = [{"trials": count, **row} for (count, _), study in zip(keys, outcomes) for row in get_records(study)]
        return pd.DataFrame(rows, columns=["trials", *columns])

    tests = collect_records(lambda study: study.verdicts, ["test", "scenario", "participants", "found"])
    if tests.empty:
        raise UserError("This protocol allows no test: it needs the decision task, or three probabilities.")
    recovered = collect_records(lambda study: study.recovered, ["parameter", "true", "fitted"])
    best_models = collect_records(lambda study: study.best_models, ["true_model", "best_model"])
    specs = {DesignCell(): effect_spec}
    costs = [
        row for scaled in protocols.values() for row in _estimate_costs({DesignCell(): scaled}, specs, sizes, seed)
    ]
    return PowerResults(
        protocol,
        study_count,
        power=_tabulate_power(tests),
        recovery=_tabulate_recovery(recovered),
        confusion=_tabulate_confusion(best_models, list(select_models(models, DecisionModel))),
        costs=pd.DataFrame(costs),
        recovered=recovered,
    )


def estimate_target_power(
    design: Protocol,
    specs: SpecsByCell,
    targets: list[PowerTarget],
    sizes: list[int],
    scales: list[float],
    study_count: int,
    seed: int,
    runner: JobRunner,
) -> PowerResults:
    """Estimate the power of `targets`. `sizes` are total participant counts, which are split among the groups."""
    scaled_protocols = [
        {cell: _scale_protocol(design.resolve_cell(cell), scale) for cell in design.design_cells}
        for scale in sorted(scales)
    ]
    protocols_by_trial_count = {
        protocols[design.design_cells[0]].trial_count: protocols for protocols in scaled_protocols
    }
    tests = pd.concat(
        simulate_targets(design, protocols, specs, targets, sizes, study_count, seed, runner).assign(trials=trial_count)
        for trial_count, protocols in protocols_by_trial_count.items()
    )
    if tests.empty:
        raise UserError("Too few trials or participants for these targets. Increase --scale or --participants.")
    recovered = pd.DataFrame(columns=["trials", "parameter", "true", "fitted"])
    return PowerResults(
        design.resolve_cell(design.design_cells[0]),
        study_count,
        power=_tabulate_power(tests),
        recovery=_tabulate_recovery(recovered),
        confusion=_tabulate_confusion(pd.DataFrame(columns=["trials", "true_model", "best_model"]), []),
        costs=pd.DataFrame(
            [
                row
                for protocols in protocols_by_trial_count.values()
                for row in _estimate_costs(protocols, specs, sizes, seed)
            ]
        ),
        recovered=recovered,
    )


def _scale_protocol(protocol: Protocol, scale: float) -> Protocol:
    """Multiply each task's trial count by `scale`, rounded to the nearest count that divides into its blocks."""
    tasks = {}
    for task in protocol.task_settings:
        length = task.length_parameter
        value = max(int(length.value * scale / length.step + 0.5), 1) * length.step
        tasks[str(task.name)] = task.model_copy(update={length.key: value})
    if any(task.trial_count > MAX_TRIAL_COUNT for task in tasks.values()):
        raise UserError(f"--scale {scale:g} makes a task longer than {MAX_TRIAL_COUNT} trials. Use a smaller scale.")
    return protocol.model_copy(update=tasks)


def _tabulate_power(tests: pd.DataFrame) -> pd.DataFrame:
    rates = tests.pivot_table("found", ["test", "trials", "participants"], "scenario")
    rates = rates.reindex(columns=["effect", "null"]).rename_axis(columns=None)
    return rates.rename(columns={"effect": "power", "null": "false_positive_rate"}).reset_index()


def _tabulate_recovery(recovered: pd.DataFrame) -> pd.DataFrame:
    rows = [
        {
            "parameter": parameter,
            "trials": trial_count,
            "true_mean": fits.true.mean(),
            "bias": (fits.fitted - fits.true).mean(),
            "rmse": ((fits.fitted - fits.true) ** 2).mean() ** 0.5,
            "correlation": fits.true.corr(fits.fitted) if fits.true.std() > ZERO_TOLERANCE else np.nan,
        }
        for (parameter, trial_count), fits in recovered.groupby(["parameter", "trials"], sort=False)
    ]
    return pd.DataFrame(rows, columns=["parameter", "trials", "true_mean", "bias", "rmse", "correlation"])


def _tabulate_confusion(best_models: pd.DataFrame, model_names: list[str]) -> pd.DataFrame:
    rows = [
        (trial_count, true_model, name, (selected_models == name).mean())
        for (trial_count, true_model), selected_models in best_models.groupby(
            ["trials", "true_model"], sort=False
        ).best_model
        for name in model_names
    ]
    return pd.DataFrame(rows, columns=["trials", "true_model", "best_model", "rate"])


def _estimate_costs(
    protocols: Mapping[DesignCell, Protocol], specs: SpecsByCell, sizes: list[int], seed: int
) -> list[Record]:
    """Estimate the hours and the payment per study size, summed over sessions and averaged over groups."""
    group_count, (protocol, *_) = len({cell.group for cell in protocols}), protocols.values()
    duration_s = sum(map(estimate_session_duration_s, protocols.values())) / group_count
    wages = sum(
        compute_wage(cell_protocol.payment, estimate_session_duration_s(cell_protocol))
        for cell_protocol in protocols.values()
    )
    payment = (
        wages + sum(_estimate_mean_bonus(cell_protocol, specs[cell], seed) for cell, cell_protocol in protocols.items())
    ) / group_count
    lengths: Record = {"repetitions": None, "trials_per_condition": None}
    lengths |= {task.length_parameter.key: task.length_parameter.value for task in protocol.task_settings}
    return [
        {
            "trials": protocol.trial_count,
            **lengths,
            "participants": size,
            "hours": size * duration_s / 3600,
            "payment": size * payment,
        }
        for size in sizes
    ]


def _estimate_mean_bonus(protocol: Protocol, spec: ParticipantSpec, seed: int) -> float:
    if not protocol.max_total_score:
        return 0.0
    rng, schedule = np.random.default_rng(seed), generate_decision_schedule(protocol, seed)
    bonuses = []
    for _ in range(200):
        simulator = SimulatedParticipant(spec, protocol, rng).simulators["decision"]
        set_points_mm = cast(DecisionTrials, simulator.simulate_trials(schedule)).set_point_mm
        scores = compute_expected_score(
            protocol.decision, set_points_mm, schedule.sigma_mm, schedule.penalty, protocol.population.distribution
        )
        bonuses.append(compute_bonus(protocol.payment, scores.sum()))
    return float(np.mean(bonuses))
