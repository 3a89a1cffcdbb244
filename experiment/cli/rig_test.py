"""`dbayes test-rig`: a five-minute acceptance test of a lab's computer, screen, pen and sound."""

from datetime import datetime
from pathlib import Path

import yaml

from dbayes.calibration.checks.result import CheckResult
from dbayes.calibration.checks.rig_test import (
    TAPS_PER_ROUND,
    RigTestRound,
    check_dropped_frames,
    check_memory_growth,
    check_tap_count,
)
from dbayes.calibration.profiles import load_rig
from dbayes.conditions.design.protocol import Protocol
from dbayes.conditions.errors import UserError
from dbayes.conditions.storage.software import get_software_versions
from dbayes.experiment.display.audio import AudioPlayer
from dbayes.experiment.engine.frame_loop import QUIT_KEY, FrameLoop, SessionStopped, TrialInterrupted
from dbayes.experiment.setup.preflight import open_lab_window
from dbayes.experiment.setup.rig_test_wizard import RigTestWizard


def run_rig_test(
    protocol: Protocol, rig_source: str | None, round_count: int, photodiode: bool, output_directory: Path
) -> None:
    rig, audio_player = load_rig(rig_source), AudioPlayer(protocol.sound)
    output_directory.mkdir(parents=True, exist_ok=True)
    wizard, completed_rounds = RigTestWizard(protocol, rig, round_count, photodiode), list[RigTestRound]()
    with open_lab_window(protocol, rig, audio_player=None) as (window, checks):
        window.audio_player, graphics = audio_player, window.graphics_description
        # Disable debouncing, so that the test detects a pen that reports one tap twice.
        frame_loop = FrameLoop(window, double_tap_s=0)
        try:
            checks.append(frame_loop.run_scenes(wizard.pages.run_sound_check(audio_player), (QUIT_KEY,)))
            while len(completed_rounds) < round_count:
                completed_rounds += _run_round(frame_loop, wizard, round_number=len(completed_rounds) + 1)
        except (TrialInterrupted, SessionStopped):
            checks.append(
                CheckResult(
                    "test", False, f"stopped after {len(completed_rounds)} of {round_count} rounds.", "Repeat the test."
                )
            )
    if completed_rounds:
        checks += [
            check_tap_count(completed_rounds),
            check_dropped_frames(completed_rounds),
            check_memory_growth(completed_rounds),
        ]
    if failure_count := audio_player.pop_failure_count():
        checks.append(
            CheckResult("sound", False, f"playback failed {failure_count} time(s).", "Try another output device.")
        )

    passed = all(check.passed for check in checks)
    verdict = (
        "This rig passed." if passed else "This rig FAILED: fix the checks marked FAIL before running participants."
    )
    details = {
        "software": get_software_versions(),
        "graphics": graphics,
        "pen margin at the end": window.get_pen_margin_s(),
        "rig": rig.model_dump(mode="json"),
        "rounds": [_serialize_round(result) for result in completed_rounds],
    }
    path = output_directory / f"rig-test-{datetime.now():%Y-%m-%d-%H%M%S}.txt"
    lines = [verdict, "", *map(str, checks), "", yaml.safe_dump(details, sort_keys=False, default_flow_style=None)]
    path.write_text("\n".join(lines), encoding="utf-8")
    print(*checks, f"\nKeep this file, or attach it to a bug report: {path.resolve()}", sep="\n")
    if not passed:
        raise UserError(verdict)
    print(verdict)


def _serialize_round(result: RigTestRound) -> dict[str, object]:
    """Return `result` with the keys of the result file, which are fixed because labs' scripts read them."""
    return {
        "tap_s": result.tap_times_s,
        "patch_s": result.patch_times_s,
        "frames": result.frame_count,
        "dropped": result.dropped_frame_count,
        "memory_mb": result.memory_mb,
    }


def _run_round(frame_loop: FrameLoop, wizard: RigTestWizard, round_number: int) -> list[RigTestRound]:
    """Run one round. Return its result in a list, which is empty if the tester chooses to repeat the round."""
    page = wizard.make_round_page(round_number)
    frame_loop.frames.clear()
    frame_loop.front_end.preload_drawables(page.fixed)
    result = frame_loop.run_scenes(wizard.run_round(page), (QUIT_KEY,))
    tap_count = len(result.tap_times_s)
    return (
        [result]
        if tap_count == TAPS_PER_ROUND or frame_loop.run_scenes(wizard.confirm_tap_count(tap_count), (QUIT_KEY,))
        else []
    )
