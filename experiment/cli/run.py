"""`dbayes run`: start or resume a lab session."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dbayes.calibration.checks.result import enforce_checks, parse_overrides
from dbayes.calibration.checks.storage import check_study_directory
from dbayes.calibration.profiles import load_latest_calibration, load_rig
from dbayes.conditions.storage.inventory import read_inventory
from dbayes.conditions.storage.manifest import Manifest
from dbayes.conditions.storage.paths import SessionFiles
from dbayes.conditions.storage.recovery import reserve_disk_space
from dbayes.conditions.storage.rig import Rig
from dbayes.conditions.storage.session_reading import read_session
from dbayes.conditions.storage.session_writing import SessionWriter, create_session, open_session
from dbayes.conditions.tasks.base import TaskName
from dbayes.experiment.cli.arguments import parse_id_argument
from dbayes.experiment.cli.enrolment import (
    SessionOptions,
    filter_tasks,
    get_remaining_tasks,
    make_manifest,
    prompt_for_enrolment,
    resolve_enrolment,
)
from dbayes.experiment.cli.session_summary import finalize_sitting
from dbayes.experiment.cli.terminal import print_list
from dbayes.experiment.display.window import Window
from dbayes.experiment.engine.session import Apparatus, SessionRunner
from dbayes.experiment.setup.marker_hooks import open_marker_hooks
from dbayes.experiment.setup.preflight import make_audio_player, open_lab_window
from dbayes.experiment.setup.screen_fit import check_fit
from dbayes.experiment.tasks import TASKS, describe_order


def run_session(
    participant_id: str | None,
    study_directory: Path,
    options: SessionOptions,
    resume: bool,
    task: str | None,
    override: list[str],
) -> None:
    overrides, inventory = parse_overrides(override), read_inventory(study_directory)
    print_list("About this study's files:", inventory.warnings)
    if participant_id is None:
        enrolment = prompt_for_enrolment(inventory, resume, options.session)
    else:
        enrolment = resolve_enrolment(inventory, parse_id_argument(participant_id), resume, options.session)
    if files := enrolment.resume_files:
        _resume_session(files, options.rig, task, overrides)
    else:
        use_least_used_order = options.order is None and not enrolment.previous_manifests
        files = _start_session(
            study_directory, make_manifest(inventory, enrolment, options), task, overrides, use_least_used_order
        )
    finalize_sitting(files)


def _start_session(
    study_directory: Path, manifest: Manifest, task: str | None, overrides: tuple[str, ...], use_least_used_order: bool
) -> SessionFiles:
    protocol, rig = manifest.protocol, manifest.rig
    assert rig is not None, "manifest.rig is None only for imported sessions"
    tasks = filter_tasks(list(protocol.tasks), task, protocol)
    print(f"Participant {manifest.participant}: protocol '{protocol.name}', {' then '.join(tasks)}, rig '{rig.name}'.")
    if manifest.design:
        print(f"This is {manifest.design_cell}.")
    print(
        f"Data go to {'the' if (study_directory / 'data').exists() else 'a NEW'} study in {study_directory.resolve()}"
    )
    # Create the session only after all checks have passed.
    with _open_checked_window(study_directory, manifest, rig, tasks, overrides) as (window, apparatus):  # noqa: SIM117
        with create_session(study_directory, manifest, use_least_used_order) as writer:
            print(f"They get {describe_order(protocol, writer.manifest.order)}.")
            _run_sitting(writer, window, apparatus, tasks)
    return writer.files


def _resume_session(files: SessionFiles, rig_source: str | None, task: str | None, overrides: tuple[str, ...]) -> None:
    with open_session(files) as writer:
        writer.merge_pending_rows()
        manifest = writer.manifest
        session = read_session(files, manifest)
        print_list("About the logs:", session.notes)
        tasks = get_remaining_tasks(session, task)
        writer.load_stimuli()  # raise any error in the stored stimuli before the window opens
        print(
            f"Resuming {manifest.participant} at {session.progress}, with the protocol, seed and order stored with "
            "the session."
        )
        last_rig = manifest.sittings[-1].rig if manifest.sittings else manifest.rig
        rig = load_latest_calibration(last_rig) if last_rig and not rig_source else load_rig(rig_source)
        with _open_checked_window(files.study_directory, manifest, rig, tasks, overrides) as (window, apparatus):
            _run_sitting(writer, window, apparatus, tasks)


@contextmanager
def _open_checked_window(
    study_directory: Path, manifest: Manifest, rig: Rig, tasks: list[TaskName], overrides: tuple[str, ...]
) -> Iterator[tuple[Window, Apparatus]]:
    protocol = manifest.protocol
    used_overrides = enforce_checks(
        check_fit(protocol, rig) + check_study_directory(study_directory, manifest.participant), overrides
    )
    audio_player = make_audio_player(protocol, [TASKS[name] for name in tasks])
    with open_marker_hooks(study_directory) as hooks, open_lab_window(protocol, rig, audio_player) as (window, checks):
        used_overrides += enforce_checks(checks, overrides)
        yield (
            window,
            Apparatus(
                window,
                rig,
                window.refresh.vsync,
                used_overrides,
                window.pop_sound_failure_count,
                hooks,
                window.get_pen_margin_s,
            ),
        )


def _run_sitting(writer: SessionWriter, window: Window, apparatus: Apparatus, tasks: list[TaskName]) -> None:
    reserve_disk_space()
    runner = SessionRunner(writer, apparatus)
    window.restart_clock()
    runner.run_sitting([TASKS[name] for name in tasks])
