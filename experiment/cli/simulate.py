"""`dbayes simulate` and `dbayes demo`."""

from pathlib import Path

from dbayes.analysis.fitting.models import load_models
from dbayes.analysis.parallel import JobRunner
from dbayes.analysis.simulation.participant_spec import SpecsByCell, parse_participant_specs
from dbayes.analysis.tasks.registry import DEFAULT_PIPELINE
from dbayes.calibration.checks.result import enforce_checks
from dbayes.calibration.profiles import load_rig
from dbayes.conditions.design.protocol import Protocol
from dbayes.conditions.design.protocol_files import load_protocol
from dbayes.conditions.errors import UserError
from dbayes.conditions.storage.inventory import read_inventory
from dbayes.experiment.cli.terminal import open_in_browser, track_progress
from dbayes.experiment.setup.screen_fit import check_fit
from dbayes.experiment.simulation import sessions as simulation

DEMO_PARTICIPANT_COUNT = 12


def load_participant_specs(
    observers: list[str], settings: list[str], models_file: Path | None, design: Protocol
) -> SpecsByCell:
    return parse_participant_specs(
        observers, settings, DEFAULT_PIPELINE.collect_models(load_models(models_file)), design
    )


def simulate_participants(
    study_directory: Path,
    observers: list[str],
    settings: list[str],
    participant_count: int,
    protocol_source: str,
    rig_source: str,
    seed: int,
    models_file: Path | None,
    n_jobs: int | None = None,
) -> None:
    design, rig = load_protocol(protocol_source), load_rig(rig_source)
    specs = load_participant_specs(observers, settings, models_file, design)
    enforce_checks(check for cell in design.design_cells for check in check_fit(design.resolve_cell(cell), rig))
    with JobRunner(n_jobs, track_progress) as runner:
        participant_ids = simulation.simulate_study(
            study_directory, design, rig, specs, participant_count, seed, runner
        )
    observer_labels = dict.fromkeys(
        spec.careless or f"{spec.estimator.name} and {spec.decider.name}" for spec in specs.values()
    )
    print(
        f"Simulated {len(participant_ids)} participant(s) as {', or '.join(observer_labels)}, from "
        f"{participant_ids[0]}, in {study_directory}."
    )


def run_demo(study_directory: Path) -> None:
    from dbayes.experiment.cli.analyze import run_analysis

    sessions = read_inventory(study_directory).sessions
    if any(session.manifest.kind != "simulated" for session in sessions):
        raise UserError(
            f"{study_directory} holds sessions that are not simulated. Choose a new directory for the demo with --data."
        )
    if len(sessions) < DEMO_PARTICIPANT_COUNT:
        missing_count = DEMO_PARTICIPANT_COUNT - len(sessions)
        simulate_participants(
            study_directory,
            [],
            [],
            missing_count,
            protocol_source="paper",
            rig_source="paper",
            seed=0,
            models_file=None,
        )
    open_in_browser(run_analysis(study_directory))
