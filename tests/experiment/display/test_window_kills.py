"""Stopping a real window by every method and in every phase."""

import json

import pytest

from dbayes.conditions.design.protocol_files import load_protocol
from dbayes.conditions.design.schedule import generate_decision_schedule, generate_estimation_schedule
from dbayes.conditions.storage.paths import SessionFiles, read_manifest
from helpers.designs import FAST_PROTOCOL_YAML
from helpers.lab import SEED
from helpers.window_driver import WindowDriver, read_log_rows


def send_close_event(driver):
    from Xlib import X, display, protocol

    connection = display.Display(driver.virtual_display.name)
    window = connection.create_resource_object("window", driver.window_id)
    data = (32, [connection.intern_atom("WM_DELETE_WINDOW"), X.CurrentTime, 0, 0, 0])
    window.send_event(
        protocol.event.ClientMessage(window=window, client_type=connection.intern_atom("WM_PROTOCOLS"), data=data)
    )
    connection.sync()
    connection.close()


def quit_with_escape(driver):
    driver.press_keys("Escape")
    driver.wait_for_state("text")
    driver.press_keys("y")
    driver.finish_session()


@pytest.mark.window
def test_resume_continues_after_stop_in_every_phase(virtual_display, write_file, tmp_path, run_cli):
    write_file(FAST_PROTOCOL_YAML, "quick.yaml")
    path = write_file(
        "extends: quick.yaml\n"
        "estimation: "
        "{n_points: 5, configurations: S, repetitions: 1, probabilities: [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7],\n"
        "  blank_s: 0.5, preview_s: 0.5, feedback_s: 0.6}\n"
        "decision: "
        "{trials_per_condition: 2, blocks: 1, blank_s: 0.5, hold_s: 0.6, ready_min_s: 0.5, ready_max_s: 0.5,\n"
        "  feedback_s: 0.6}"
    )
    protocol = load_protocol(path)
    command = ("run", "--participant", "007", "--data", tmp_path, "--override", "vsync")
    options = ("--protocol", path, "--rig", "paper", "--seed", SEED)

    def send_sigkill(driver):
        driver.process.kill()

    stops = [
        ("blank", send_sigkill), ("preview", send_sigkill), ("estimation respond", send_sigkill),
        ("estimation feedback", send_sigkill),
        ("estimation respond", lambda driver: driver.process.terminate()), ("preview", send_close_event),
        ("estimation feedback", quit_with_escape),
        ("blank", send_sigkill), ("home", send_sigkill), ("hold", send_sigkill), ("ready", send_sigkill),
        ("decision respond", send_sigkill), ("decision feedback", send_sigkill),
    ]  # fmt: skip
    for response_count, (phase, stop_session) in enumerate(stops, 1):
        driver = WindowDriver(virtual_display, virtual_display.start_dbayes(*command, *options), tmp_path)
        driver.answer_trial((0, 40))
        if phase in ("blank", "home", "hold", "estimation feedback", "decision feedback"):
            driver.wait_for_state("home" if phase == "hold" else phase)
        else:
            driver.advance_to_state(phase)
        if phase == "hold":
            initial_image = driver.take_stable_screenshot()
            driver.move_pointer(0, -84)
            driver.wait_until(lambda: (driver.take_screenshot() != initial_image).any(), "the dots to reach the square")  # noqa: B023
        stop_session(driver)
        driver.process.wait(60)
        assert len(read_log_rows(tmp_path, "estimation")) + len(read_log_rows(tmp_path, "decision")) == response_count
        path.unlink(missing_ok=True)  # a resume needs only the stored protocol
        options = ("--resume",)
    driver = WindowDriver(virtual_display, virtual_display.start_dbayes(*command, "--resume"), tmp_path)
    for _ in range(2):
        driver.answer_trial()
    assert "estimation 7/7, decision 8/8" in driver.finish_session()

    for task, schedule in (
        ("estimation", generate_estimation_schedule(protocol, SEED)),
        ("decision", generate_decision_schedule(protocol, SEED)),
    ):
        assert [json.loads(row["sample_y_mm"]) for row in read_log_rows(tmp_path, task)] == [
            schedule.get_sample(index)[1] for index in range(len(schedule))
        ]
    attempts = ["".join(row["attempt"] for row in read_log_rows(tmp_path, task)) for task in ("estimation", "decision")]
    assert attempts == ["1122122", "11222211"]
    manifest = read_manifest(SessionFiles.from_study(tmp_path, "007").manifest)
    assert [sitting.ended for sitting in manifest.sittings] == [
        *[None] * 4,
        "signal",
        "closed",
        "quit",
        *[None] * 6,
        "finished",
    ]
    assert len(manifest.interruptions) == len(stops)
    assert "all 15 trials" in run_cli("replay", tmp_path, "--verify")
