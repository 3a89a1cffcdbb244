"""`dbayes pilot`: run a session in a window, and write its report."""

from pathlib import Path

import numpy as np

from dbayes.calibration.checks.result import enforce_checks
from dbayes.calibration.checks.storage import check_study_directory
from dbayes.calibration.profiles import load_rig
from dbayes.conditions.design.protocol_files import load_protocol
from dbayes.conditions.storage.counterbalancing import Counterbalancer, make_manifest_fields
from dbayes.conditions.storage.inventory import read_inventory
from dbayes.conditions.storage.manifest import Manifest
from dbayes.conditions.storage.paths import generate_unused_ids
from dbayes.conditions.storage.session_writing import create_session
from dbayes.experiment.cli.arguments import resolve_seed, validate_cell_options
from dbayes.experiment.cli.session_summary import finalize_sitting
from dbayes.experiment.cli.terminal import open_in_browser
from dbayes.experiment.display.window import get_screen_sizes, open_window
from dbayes.experiment.engine.frame_loop import FrontEnd
from dbayes.experiment.engine.pages import Pages
from dbayes.experiment.engine.session import Apparatus, SessionRunner
from dbayes.experiment.setup.preflight import make_audio_player
from dbayes.experiment.setup.screen_fit import check_fit
from dbayes.experiment.simulation.front_ends import SimulatedInputWindow
from dbayes.experiment.simulation.simulated_hand import SimulatedHand
from dbayes.experiment.tasks import get_task_types


def run_pilot(
    protocol_source: str,
    rig_source: str,
    study_directory: Path,
    seed: int | None,
    observers: list[str],
    parameters: list[str],
    group: str | None,
    session: str | None,
) -> None:
    design, rig, seed = load_protocol(protocol_source), load_rig(rig_source), resolve_seed(seed)
    validate_cell_options(design, group, session)
    assignment = Counterbalancer(read_inventory(study_directory), design, "pilot").assign_participant(
        seed, group, session
    )
    first_cell = assignment.design_cells[0]
    protocol = design.resolve_cell(first_cell)
    # pen.gain requires a calibrated tablet, and a pilot uses the mouse.
    protocol = protocol.model_copy(update={"pen": protocol.pen.model_copy(update={"gain": None})})
    enforce_checks(check_fit(protocol, rig) + check_study_directory(study_directory))
    (participant_id,) = generate_unused_ids(study_directory, "pilot", 1)
    fields = make_manifest_fields(design, assignment, first_cell.session, session_number=1)
    fields |= {"kind": "pilot", "participant": participant_id, "seed": seed, "rig": rig, "protocol": protocol}
    manifest = Manifest.model_validate(fields)
    if manifest.design:
        print(f"This is {first_cell}.")
    hand = None
    if observers:  # import lazily: the models load slowly, and only a simulated participant needs them here
        from dbayes.experiment.cli.simulate import load_participant_specs
        from dbayes.experiment.simulation.sessions import ModelPolicy

        rng = np.random.default_rng([seed, 2])
        policy = ModelPolicy(load_participant_specs(observers, parameters, None, design)[first_cell], protocol, rng)
        hand = SimulatedHand(policy, rng)
        manifest = manifest.model_copy(update={"kind": "simulated", "simulation": policy.participant.ground_truth})

    get_screen_sizes()  # raise NoDisplayError before any message about the sound device
    audio_player = make_audio_player(protocol, get_task_types(protocol))
    if audio_player and not audio_player.device_check.passed:
        print(f"The pilot will be silent: {audio_player.device_check.message} {audio_player.device_check.hint}")
    with (
        open_window(rig, protocol.display, full_screen=False) as window,
        create_session(study_directory, manifest) as writer,
    ):
        window.overlay = (Pages(protocol, rig, window.frame_s).make_pilot_label(),)
        window.audio_player = audio_player
        front_end: FrontEnd = SimulatedInputWindow(window, hand) if hand else window
        SessionRunner(writer, Apparatus(front_end, rig, window.refresh.vsync)).run_sitting(get_task_types(protocol))
    if report_path := finalize_sitting(writer.files):
        open_in_browser(report_path)
