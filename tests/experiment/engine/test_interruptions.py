"""After any interruption, no finished trial is lost or duplicated, and the remaining trials are unchanged."""

import errno
import os
import signal
import sys
import time

import numpy as np
import pytest

from dbayes.analysis.data.quality import list_quality_flags
from dbayes.conditions.errors import UserError
from dbayes.conditions.storage import log_writing
from dbayes.conditions.storage.paths import read_manifest
from dbayes.conditions.storage.payment import format_payment
from dbayes.conditions.storage.session_reading import read_trials
from dbayes.conditions.storage.session_writing import open_session
from dbayes.experiment.cli.maintenance import repair_study
from dbayes.experiment.engine.session import Apparatus, SessionRunner
from dbayes.experiment.replay.trials import replay_trials
from dbayes.experiment.tasks import get_task_types
from helpers.lab import (
    ScriptedFrontEnd,
    create_lab_session,
    get_stimuli_and_scores,
    load_session,
    make_trigger,
    run_headless_session,
)
from helpers.window_driver import read_log_rows


def count_complete_rows(files):
    manifest = read_manifest(files.manifest)
    return sum(
        len(read_trials(files, manifest, task, practice)[0])
        for task in manifest.protocol.tasks
        for practice in (False, True)
    )


def run_and_kill_sitting(files, rng):
    """Run a sitting in a child process and SIGKILL it.

    Return the number of outcomes shown, and whether it was killed.
    """
    read_fd, write_fd = os.pipe()
    if (child_pid := os.fork()) == 0:
        try:
            run_headless_session(
                files,
                lambda scene: scene.phase == "feedback" and not scene.end_time_s and os.write(write_fd, b".") and None,
            )
        finally:
            os._exit(0)
    os.close(write_fd)
    with os.fdopen(read_fd, "rb", buffering=0) as outcomes:
        shown = outcomes.read(1) if rng.random() < 0.8 else b""  # otherwise the kill can occur during start-up
        time.sleep(rng.uniform(0, 0.03))
        os.kill(child_pid, signal.SIGKILL)
        was_killed = os.WIFSIGNALED(os.waitpid(child_pid, 0)[1])
        return len(shown + outcomes.read()), was_killed


@pytest.mark.skipif(not hasattr(os, "fork"), reason="forks a process to kill")
@pytest.mark.slow
def test_resume_continues_after_200_random_sigkills(tmp_path, uninterrupted_trials):
    rng, kill_count = np.random.default_rng(1), 0
    while kill_count < 200:
        files, saved_count = create_lab_session(tmp_path, participant_id=f"p{kill_count}"), 0
        while load_session(files).unfinished_tasks:
            shown_count, was_killed = run_and_kill_sitting(files, rng)
            # Count only complete rows: SIGKILL can truncate a write at a memory page boundary.
            previous_count, saved_count = saved_count, count_complete_rows(files)
            # One trial can be saved without its outcome being shown, but never the reverse.
            assert saved_count - previous_count - shown_count in (0, 1)
            kill_count += was_killed
        assert get_stimuli_and_scores(load_session(files)) == uninterrupted_trials


def test_row_is_fsynced_before_feedback(tmp_path, monkeypatch):
    files, synced, outcomes = create_lab_session(tmp_path, "pilot"), set(), []
    original = os.fsync
    monkeypatch.setattr(os, "fsync", lambda fd: (original(fd), synced.add((os.fstat(fd).st_ino, os.fstat(fd).st_size))))

    def on_scene(scene):
        if scene.phase == "feedback" and scene.end_time_s is None:
            log_paths = [
                log_path for log_path in files.logs if log_path not in (files.pen, files.events) and log_path.exists()
            ]
            assert all((log_path.stat().st_ino, log_path.stat().st_size) in synced for log_path in log_paths)
            outcomes.append(sum(log_path.read_bytes().count(b"\n") - 1 for log_path in log_paths))

    run_headless_session(files, on_scene)
    assert outcomes == list(range(1, 34))


@pytest.mark.parametrize("phase", ["blank", "preview", "respond", "feedback"])
@pytest.mark.parametrize("key", ["escape", "close button", "signal"])
@pytest.mark.slow
def test_stop_in_trial_130_keeps_129_rows(tmp_path, uninterrupted_trials, phase, key):
    files = create_lab_session(tmp_path)
    stop = make_trigger(phase, files, 129, lambda: key)
    run_headless_session(files, lambda scene: "y" if scene.phase == "confirm_quit" else stop(scene))
    assert len(load_session(files).rows["estimation"]) == 129
    run_headless_session(files)
    session = load_session(files)
    assert get_stimuli_and_scores(session) == uninterrupted_trials
    assert [row.trial for row in session.rows["estimation"] if row.attempt > 1] == (
        [130] if phase in ("preview", "respond") else []
    )
    assert "estimation 129/270" in session.manifest.interruptions[0] and not session.notes


@pytest.mark.skipif(sys.platform == "win32", reason="fills the disk with a file size limit")
@pytest.mark.parametrize("phase", ["blank", "respond", "feedback"])
def test_full_disk_pauses_session_without_data_loss(tmp_path, uninterrupted_trials, phase):
    """Use RLIMIT_FSIZE to cause a real partial write, as a full disk does."""
    import resource

    files, prompt_texts, limits = create_lab_session(tmp_path), [], resource.getrlimit(resource.RLIMIT_FSIZE)

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (files.pen.stat().st_size + 50, limits[1]))

    def on_scene(scene, trigger=make_trigger(phase, files, 5, limit_file_size)):  # noqa: B008
        if scene.phase != "cannot_save":
            return trigger(scene)
        prompt_texts.append(scene.fixed[0].shape.text)
        if len(prompt_texts) == 3:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        return "enter"

    try:
        run_headless_session(files, on_scene)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert len(prompt_texts) == 3 and "cannot be saved" in prompt_texts[0]
    session = load_session(files)
    assert get_stimuli_and_scores(session) == uninterrupted_trials
    assert not any(replay.mismatched_columns for replay in replay_trials(session, "estimation", range(1, 10)))


def test_tasks_can_run_in_separate_sittings(tmp_path, uninterrupted_trials):
    files = create_lab_session(tmp_path)
    run_headless_session(files, tasks=["decision"])
    assert load_session(files).progress == "estimation 0/270, decision 200/200"
    run_headless_session(files)
    assert get_stimuli_and_scores(load_session(files)) == uninterrupted_trials
    assert not load_session(files).manifest.interruptions


@pytest.mark.parametrize("merged_by", ["repair", "resume"])
def test_quit_on_full_disk_writes_recovery_files_and_reports_payment(tmp_path, monkeypatch, merged_by):
    reference_files, files, original = (
        create_lab_session(tmp_path, "pilot", participant_id="A"),
        create_lab_session(tmp_path, "pilot", participant_id="B"),
        log_writing._add_bytes,
    )
    run_headless_session(reference_files)

    def add_bytes_or_fail(path, *arguments):
        if tmp_path in path.parents:
            raise OSError(errno.ENOSPC, "No space left on device")
        original(path, *arguments)

    keys = {"cannot_save": "escape", "confirm_quit": "y"}
    with monkeypatch.context() as patched:
        trigger = make_trigger(
            "respond", files, 5, lambda: patched.setattr(log_writing, "_add_bytes", add_bytes_or_fail)
        )
        with pytest.raises(
            UserError, match=r"(?s)No data are lost.*estimation 6/15.*Payment: \$0\.\d*[1-9]"
        ) as error_info:
            run_headless_session(files, lambda scene: keys.get(scene.phase) or trigger(scene))
    assert len(load_session(files).all_rows) == 5 and "dbayes repair" in load_session(files).notes[0]
    if merged_by == "repair":
        repair_study(tmp_path)
    else:
        with open_session(files) as writer:
            writer.merge_pending_rows()
    session = load_session(files)
    assert len(session.all_rows) == 6 and not session.notes and format_payment(session) in str(error_info.value)
    run_headless_session(files)
    session = load_session(files)
    assert get_stimuli_and_scores(session) == get_stimuli_and_scores(load_session(reference_files))
    assert not any(replay.mismatched_columns for replay in replay_trials(session, "estimation", range(1, 16)))
    assert [sitting.ended for sitting in session.manifest.sittings] == ["quit", "finished"]


def test_sound_failure_is_logged_and_flagged(tmp_path):
    files, failures = create_lab_session(tmp_path, "pilot"), iter([0] * 20 + [1] + [0] * 20)
    with open_session(files) as writer:
        apparatus = Apparatus(
            ScriptedFrontEnd(lambda scene: None), writer.manifest.rig, pop_sound_failure_count=failures.__next__
        )
        SessionRunner(writer, apparatus).run_sitting(get_task_types(writer.manifest.protocol))
    assert [
        (row["task"], row["trial"]) for row in read_log_rows(tmp_path, "events") if row["event"] == "sound_failed"
    ] == [("decision", "4")]
    assert "decision: sounds that failed to play 1" in list_quality_flags(load_session(files))
