"""Markers are sent at the first flip of each phase, written to a serial port, and logged."""

import os
import sys
import time
from contextlib import closing
from itertools import groupby

import pytest

from dbayes.analysis.data.quality import list_quality_flags
from dbayes.conditions.errors import UserError
from dbayes.conditions.storage.session_writing import open_session
from dbayes.experiment.engine.markers import Marker
from dbayes.experiment.engine.session import Apparatus, SessionRunner
from dbayes.experiment.setup.marker_hooks import SerialTrigger, open_marker_hooks
from dbayes.experiment.tasks import get_task_types
from helpers.designs import FAST_PROTOCOL_YAML
from helpers.lab import ScriptedFrontEnd, create_lab_session, load_session
from helpers.window_driver import WindowDriver, read_log_rows

requires_pty = pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")


def run_session_with_hooks(hooks, study):
    files = create_lab_session(study, "pilot")
    with open_session(files) as writer:
        apparatus = Apparatus(ScriptedFrontEnd(lambda scene: None), writer.manifest.rig, marker_hooks=hooks)
        SessionRunner(writer, apparatus).run_sitting(get_task_types(writer.manifest.protocol))
    return load_session(files)


def test_each_phase_sends_one_marker_at_its_flip(tmp_path):
    markers = []
    session = run_session_with_hooks([markers.append], tmp_path)
    onsets = [next(frames) for _, frames in groupby(read_log_rows(tmp_path, "pen"), key=lambda frame: frame["phase"])]
    flip_markers = [(marker.phase, marker.time_s) for marker in markers if marker.phase != "answered"]
    assert flip_markers == [(frame["phase"], float(frame["flip_s"])) for frame in onsets]
    assert [(int(row["code"]), float(row["time_s"])) for row in read_log_rows(tmp_path, "markers")] == [
        (marker.code, marker.time_s) for marker in markers
    ]
    for row in session.rows["decision"]:
        trial_markers = {
            marker.phase: marker
            for marker in markers
            if (marker.task, marker.trial, marker.practice) == ("decision", row.trial, False)
        }
        assert list(trial_markers) == ["blank", "home", "hold", "ready", "respond", "answered", "feedback"]
        assert trial_markers["respond"].time_s == row.go_s and trial_markers["answered"].time_s == pytest.approx(
            row.go_s + row.rt_s
        )
        assert trial_markers["home"].condition == {"n_points": row.n_points, "penalty": row.penalty}


def test_hook_exception_is_flagged_and_loses_no_trial(tmp_path):
    session = run_session_with_hooks([lambda marker: 1 / (marker.phase != "respond" or marker.trial != 3)], tmp_path)
    assert not session.unfinished_tasks and "decision: trials with a marker that failed 1" in list_quality_flags(
        session
    )
    assert {row["failure"] for row in read_log_rows(tmp_path, "markers")} == {"", "ZeroDivisionError: division by zero"}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("serial_port: nowhere", "cannot be opened"),
        ("marker_script: lost.py", "could not be run"),
        ("marker_script: m.py", "no function"),
    ],
)
def test_invalid_port_or_script_is_rejected_before_session(tmp_path, write_file, line, message):
    write_file(f"id: ours\n{line}", "study.yaml")
    write_file("x = 1", "m.py")
    with pytest.raises(UserError, match=message), open_marker_hooks(tmp_path):
        pass


@requires_pty
@pytest.mark.window
def test_window_session_writes_logged_codes_to_serial_port(virtual_display, tmp_path, write_file):
    master_fd, slave_fd = os.openpty()
    write_file(f"id: ours\nserial_port: {os.ttyname(slave_fd)}\nmarker_script: tracker.py", "study.yaml")
    write_file("def on_marker(marker):\n    print('tracker', marker.phase, marker.trial)\n", "tracker.py")
    protocol = write_file(FAST_PROTOCOL_YAML.replace("estimation: {", "estimation: {viewing_s: 0.05, "))
    options = (
        "--participant",
        "a",
        "--rig",
        "paper",
        "--override",
        "vsync",
        "--protocol",
        protocol,
        "--data",
        tmp_path,
    )
    driver = WindowDriver(virtual_display, virtual_display.start_dbayes("run", *options), tmp_path)
    for _ in range(5):
        driver.answer_trial()
    driver.process.terminate()
    output = driver.process.communicate(timeout=60)[0]
    logged_rows = read_log_rows(tmp_path, "markers")
    assert os.read(master_fd, 10_000) == b"".join(bytes([int(row["code"]), 0]) for row in logged_rows)
    assert [row["phase"] for row in logged_rows].count("answered") == 5 and "tracker dots_off 5" in output
    # Under CPU load a write can time out although the byte is sent.
    assert all("Write timeout" in row["failure"] for row in logged_rows if row["failure"])
    for fd in (master_fd, slave_fd):
        os.close(fd)


@requires_pty
def test_pulse_is_reset_after_write_timeout(monkeypatch):
    master_fd, slave_fd = os.openpty()
    original_write = os.write
    monkeypatch.setattr(os, "write", lambda *arguments: (original_write(*arguments), time.sleep(0.01))[0])
    with closing(SerialTrigger(os.ttyname(slave_fd))) as trigger:
        for code in (20, 21):
            with pytest.raises(OSError, match="timeout"):
                trigger(Marker("", code, 0.0, "a", None, None, False, {}))
    assert os.read(master_fd, 100) == bytes([20, 0, 21, 0])
    for fd in (master_fd, slave_fd):
        os.close(fd)


@requires_pty
def test_blocked_port_raises_write_timeout():
    master_fd, slave_fd = os.openpty()
    termios = pytest.importorskip("termios")
    with closing(SerialTrigger(os.ttyname(slave_fd))) as trigger, pytest.raises(OSError, match="timeout"):
        termios.tcflow(slave_fd, termios.TCOOFF)
        trigger(Marker("", 20, 0.0, "a", None, None, False, {}))
    for fd in (master_fd, slave_fd):
        os.close(fd)
