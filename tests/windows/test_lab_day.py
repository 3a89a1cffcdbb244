"""The workflow of docs/lab-day.md on the Windows build under Wine, which scripts/windows.sh installs."""

import os
import subprocess
from pathlib import Path

import psutil
import pytest
import yaml

from helpers.designs import FAST_PROTOCOL_YAML, RIG
from helpers.machine import ROOT
from helpers.window_driver import WHITE, WindowDriver, assert_logged_responses_match_presses, read_log_rows

pytestmark = pytest.mark.window
WINDOWS_DIRECTORY = Path(os.environ.get("DBAYES_WINDOWS", ROOT / ".windows"))
SHORT_PROTOCOL = """
extends: quick.yaml
estimation: {n_points: 5, configurations: S, repetitions: 1, probabilities: [0.2, 0.5, 0.8]}
decision: {trials_per_condition: 1, blocks: 1}
"""


@pytest.fixture
def start_windows_program(virtual_display):
    """A function that starts a Windows program, with a rig profile already saved."""
    if not (WINDOWS_DIRECTORY / "start").exists():
        pytest.skip("run scripts/windows.sh first")
    rig_directory = Path(virtual_display.env["XDG_DATA_HOME"], "dbayes", "rigs")
    rig_directory.mkdir(parents=True)
    (rig_directory / "2026-01-01-120000_lab.yaml").write_text(yaml.safe_dump(RIG.model_dump()), encoding="utf-8")

    def start_program(*command, stdin_text="", **options):
        process = virtual_display.start_process(WINDOWS_DIRECTORY / "start", *command, stdin=subprocess.PIPE, **options)
        process.stdin.write(stdin_text)
        process.stdin.close()
        process.stdin = None
        return process

    yield start_program
    subprocess.run(["wineserver", "--kill"], env=os.environ | {"WINEPREFIX": str(WINDOWS_DIRECTORY / "wine")})


def kill_dbayes(study):
    for process in psutil.process_iter(["cwd", "name"]):
        if process.info["name"] == "python.exe" and process.info["cwd"] == str(study):
            process.kill()


def test_lab_day_workflow_from_new_to_report(virtual_display, start_windows_program, write_file, tmp_path):
    study, backup_directory = tmp_path / "Our study (2027)", tmp_path / "stick"

    def run_command(*arguments, cwd=study):
        process = start_windows_program(
            WINDOWS_DIRECTORY / "cpython" / "python.exe", "-m", "dbayes.experiment.cli", *arguments, cwd=cwd
        )
        output = process.communicate(timeout=120)[0]
        assert process.returncode == 0, output
        return output

    def run_launcher(name, *options, stdin_text=""):
        return start_windows_program("cmd", "/c", f"{name}.bat", *options, stdin_text=stdin_text, cwd=study)

    def start_session(stdin_text):
        # Wine has no vsync.
        return WindowDriver(
            virtual_display,
            run_launcher("Run the next participant", "--override", "vsync", stdin_text=stdin_text),
            study,
        )

    write_file(FAST_PROTOCOL_YAML, "quick.yaml")
    run_command(
        "new",
        study.name,
        "--protocol",
        write_file(SHORT_PROTOCOL).name,
        "--backup",
        backup_directory.name,
        cwd=tmp_path,
    )

    # First participant: a mistyped ID, and a pop-up that takes the focus.
    driver = start_session("P10\ny\n")
    driver.answer_trial()
    driver.advance_to_state("estimation respond")
    popup = virtual_display.start_process("xmessage", "-center", "Updates are ready")
    driver.wait_until(lambda: "focus_lost" in [row["event"] for row in read_log_rows(study, "events")], "the pause")
    driver.click_pointer(-200, 100)
    popup.kill()
    driver.wait_until(
        lambda: virtual_display.run_xdotool("getwindowfocus").strip() == str(driver.window_id), "the focus"
    )
    driver.wait_for_state("page")
    driver.press_keys("p")
    driver.advance_to_state("estimation respond")
    driver.move_pointer(-200, 100)
    column, row = driver.convert_to_px(-200, 100)
    assert not (driver.get_pixels()[row - 30 : row + 30, column - 30 : column + 30] & 0xFFFFFF == WHITE).any(), (
        "the system cursor is visible"
    )
    for _ in range(6):
        driver.answer_trial()
    output = driver.finish_session()
    assert "Payment: $" in output and "has 1 session. What was new was read back" in output, output
    assert_logged_responses_match_presses(driver)
    assert [row["attempt"] for row in read_log_rows(study, "estimation")] == ["1", "2", "1"]
    run_command("rename", "P10", "P01")

    # Second participant: the process is killed, and the session is resumed.
    driver = start_session("P02\ny\n")
    for _ in range(4):
        driver.answer_trial()
    driver.advance_to_state("decision respond")
    kill_dbayes(study)
    driver.process.communicate(timeout=60)
    driver = start_session("P02\ny\n")
    for _ in range(3):
        driver.answer_trial()
    assert "Is this the same person" in driver.finish_session()

    output = run_command("status")
    assert (
        output.count("estimation 3/3, decision 4/4") == 2
        and "P10" not in output
        and "Everyone is in the backup" in output
    )
    assert "crash or power cut at estimation 3/3, decision 1/4" in output
    output = run_launcher("Make the report").communicate(timeout=180)[0]
    assert "2 participants took part" in (study / "results" / "report.html").read_text(encoding="utf-8"), output
