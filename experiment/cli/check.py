"""`dbayes check`: validate a protocol and, with --preflight, the rig."""

from pathlib import Path

from dbayes.analysis.data.requirements import find_unsupported_analyses
from dbayes.calibration.checks.result import CheckResult, enforce_checks, parse_overrides
from dbayes.calibration.checks.storage import check_study_directory
from dbayes.calibration.geometry import ScreenScale
from dbayes.calibration.profiles import list_saved_rigs, load_rig
from dbayes.conditions.design.duration import estimate_session_duration_s, estimate_task_duration_s
from dbayes.conditions.design.protocol import DesignCell, Protocol
from dbayes.conditions.design.protocol_files import load_protocol
from dbayes.conditions.formatting import format_count
from dbayes.conditions.storage.rig import Rig
from dbayes.experiment.cli.enrolment import load_study_protocol
from dbayes.experiment.cli.terminal import print_list
from dbayes.experiment.display.raster import Rasterizer
from dbayes.experiment.setup.example_screens import make_example_screens
from dbayes.experiment.setup.marker_hooks import open_marker_hooks
from dbayes.experiment.setup.preflight import make_audio_player, open_lab_window
from dbayes.experiment.setup.screen_fit import check_fit
from dbayes.experiment.tasks import TASKS, get_task_types


def check_protocol(
    protocol_source: str | None,
    rig_source: str | None,
    preflight: bool,
    preview_directory: Path | None,
    study_directory: Path | None,
    override: list[str],
) -> None:
    design = load_protocol(protocol_source) if protocol_source else load_study_protocol(study_directory)
    overrides = parse_overrides(override)
    if rig_source and not preview_directory:
        preflight = True
    if not (rig_source or preflight or list_saved_rigs()):
        rig_source = "paper"  # allow checking a design on an uncalibrated computer
    rig = load_rig(rig_source)
    checks = []
    for cell in design.design_cells:
        protocol = design.resolve_cell(cell)
        _print_design(protocol, cell)
        checks += check_fit(protocol, rig)
        if preview_directory:
            _write_preview(protocol, rig, preview_directory / "-".join(filter(None, cell)))
    print_list("What this design cannot show:", find_unsupported_analyses(design))
    if preflight:
        checks += _run_hardware_checks(design, rig, study_directory)
    checks = list(dict.fromkeys(checks))
    print()
    for result in checks:
        if result.passed or result.name in overrides:
            print(result)
    enforce_checks(checks, overrides if preflight else None)
    if not preflight:
        print("To test this computer's screen, sound and storage as well, add --preflight.")


def _run_hardware_checks(design: Protocol, rig: Rig, study_directory: Path | None) -> list[CheckResult]:
    first_protocol, *other_protocols = (design.resolve_cell(cell) for cell in design.design_cells)
    audio_player = make_audio_player(
        first_protocol,
        [task_type for protocol in (first_protocol, *other_protocols) for task_type in get_task_types(protocol)],
    )
    with (
        open_marker_hooks(study_directory or Path()) as hooks,
        open_lab_window(first_protocol, rig, audio_player) as (_window, checks),
    ):
        if hooks:
            checks.append(CheckResult("markers", True, "the marker outputs in study.yaml were opened."))
    return checks + check_study_directory(study_directory) if study_directory else checks


def _print_design(protocol: Protocol, cell: DesignCell) -> None:
    if any(cell):
        print(f"\n--- {cell} ---")
    print(
        f"Protocol '{protocol.name}': {protocol.trial_count} trials, about "
        f"{estimate_session_duration_s(protocol) / 60:.0f} minutes."
    )
    for settings in protocol.task_settings:
        print(
            f"\n{settings.name.capitalize()}: {settings.trial_count} trials in "
            f"{format_count(settings.blocks, 'block')} of {settings.trial_count // settings.blocks}, after "
            f"{settings.practice_trials} for practice; about {estimate_task_duration_s(protocol, settings) / 60:.0f} "
            "min."
        )
        for line in TASKS[settings.name].describe_design(protocol):
            print(f"  {line}")


def _write_preview(protocol: Protocol, rig: Rig, directory: Path) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    for stale_path in directory.glob("screen-[0-9][0-9]-*.png"):
        stale_path.unlink()
    rasterizer = Rasterizer(ScreenScale.from_rig(rig, rig.width_px), protocol.display.font)
    screens = make_example_screens(protocol, rig)
    for number, (name, scene) in enumerate(screens.items(), 1):
        image = rasterizer.render_scene(scene, protocol.display.colours.background)
        image.save(directory / f"screen-{number:02d}-{name}.png", compress_level=3)
    print(f"\n{len(screens)} screens are drawn in {directory}.")
