"""JobRunner, and `n_jobs` in the Python API and on the command line."""

import importlib
import os
import subprocess
import sys
import time
from concurrent.futures import BrokenExecutor
from functools import partial

import joblib
import pandas as pd
import psutil
import pytest

from dbayes.analysis import UserError, analyze
from dbayes.analysis.parallel import MAX_DEFAULT_WORKER_COUNT, JobRunner

MODEL_MODULE = """
from dbayes.analysis import decision_model

def get_offset_mm():
    return {offset_mm}

@decision_model(constant="boundary_mm")
def shifted(samples):
    return get_offset_mm() - samples.highest_mm
"""
# The delays reproduce a busy machine, on which the interpreter exits before loky's threads release their semaphores.
SLOW_CLEANUP_SCRIPT = """
import os, threading, time
from joblib.externals.loky.backend import queues, synchronize
from dbayes.analysis.parallel import JobRunner

def delay_outside_main_thread(function):
    def call_and_sleep(*arguments):
        function(*arguments)
        time.sleep(0 if threading.current_thread() is threading.main_thread() else 0.1)
    return call_and_sleep

queues.Queue._feed = staticmethod(delay_outside_main_thread(queues.Queue._feed))
synchronize.sem_unlink = delay_outside_main_thread(synchronize.sem_unlink)
with JobRunner(2) as runner:
    assert os.getpid() not in runner.run_jobs([os.getpid] * 4, "", 4)
time.sleep(0.15)
"""


def run_jobs(jobs, n_jobs=2, **options):
    with JobRunner(n_jobs, **options) as runner:
        return runner.run_jobs(jobs, "Testing", len(jobs))


def assert_workers_run():
    assert run_jobs([partial(abs, -index) for index in range(8)]) == list(range(8))


@pytest.mark.slow
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_results_keep_job_order_and_report_progress(n_jobs):
    def get_index_and_pid(index):
        time.sleep(0.2 if index == 0 else 0)
        return index, os.getpid()

    def record_progress(items, description, total):
        for item in items:
            progress.append((description, total))
            yield item

    progress = []
    jobs = [partial(get_index_and_pid, index) for index in range(12)]
    indices, pids = zip(*run_jobs(jobs, n_jobs, track=record_progress))
    assert indices == tuple(range(12)) and progress == [("Testing", 12)] * 12
    assert len(set(pids)) <= n_jobs and (os.getpid() in pids) == (n_jobs == 1)


@pytest.mark.parametrize(
    ("n_jobs", "job_count", "expected_count"),
    [(None, 19, 1), (None, 30, 3), (None, 1000, MAX_DEFAULT_WORKER_COUNT), (-1, 30, 8), (6, 30, 6), (6, 2, 2)],
)
def test_worker_count_follows_n_jobs_and_job_count(monkeypatch, n_jobs, job_count, expected_count):
    monkeypatch.setattr(joblib, "cpu_count", lambda: 8)
    assert JobRunner(n_jobs)._count_workers(job_count, min_jobs_per_worker=10) == expected_count


@pytest.mark.slow
def test_runner_can_change_worker_count_and_stops_workers_on_exit():
    with JobRunner(3) as runner:
        pids = {pid for count in (2, 12, 2) for pid in runner.run_jobs([os.getpid] * count, "", count)}
    assert os.getpid() not in pids and not any(map(psutil.pid_exists, pids))


@pytest.mark.slow
def test_user_error_in_worker_keeps_type_and_message():
    def raise_user_error():
        raise UserError("mine.py, line 3")

    with pytest.raises(UserError, match=r"mine.py, line 3"):
        run_jobs([raise_user_error] * 8)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::UserWarning:joblib")
def test_interrupt_kills_running_jobs():
    def raise_interrupt(items, description, total):
        yield next(items)
        raise KeyboardInterrupt

    start_time_s = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        run_jobs([os.getpid, *[partial(time.sleep, 300)] * 5], track=raise_interrupt)
    assert_workers_run()
    assert time.monotonic() - start_time_s < 200


@pytest.mark.slow
def test_pool_recovers_after_worker_crash():
    with pytest.raises(BrokenExecutor):
        run_jobs([partial(os._exit, 1)] * 8)
    assert_workers_run()


@pytest.mark.slow
def test_exit_has_no_leaked_semaphore_warning():
    result = subprocess.run([sys.executable, "-c", SLOW_CLEANUP_SCRIPT], capture_output=True, text=True, check=True)
    assert result.stderr == ""


@pytest.mark.slow
def test_workers_use_reloaded_model_module(study, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    module_path = tmp_path / "reloaded_models.py"
    module_path.touch()
    module = importlib.import_module(module_path.stem)
    # The offsets differ in length, because cached bytecode is validated by file size and whole-second mtime.
    for offset_mm in (0, 25):
        module_path.write_text(MODEL_MODULE.format(offset_mm=offset_mm), encoding="utf-8")
        results = analyze(study, models=[importlib.reload(module).shifted], n_jobs=2)
        boundaries = results.decision_parameters.query("level == 'participant' and parameter == 'boundary_mm'")
        by_model = boundaries.pivot(index=["participant", "penalty"], columns="model", values="value")
        assert (by_model.max_point - by_model.shifted).tolist() == pytest.approx([offset_mm] * 6, abs=0.01)


@pytest.mark.slow
def test_tables_do_not_depend_on_n_jobs(study, simulated_results):
    for name, table in analyze(study, n_jobs=2).tables.items():
        pd.testing.assert_frame_equal(table, simulated_results.tables[name], check_exact=True, obj=name)


@pytest.mark.parametrize("n_jobs", [0, -2, 1.5, "2"])
def test_api_rejects_invalid_n_jobs(study, n_jobs):
    with pytest.raises(UserError, match=f"^n_jobs .*; got {n_jobs!r}"):
        analyze(study, n_jobs=n_jobs)


@pytest.mark.parametrize("command", ["analyze", "simulate", "power"])
def test_cli_rejects_invalid_n_jobs(run_cli, command):
    assert run_cli(command, "--n-jobs", 0, fails=True).startswith("--n-jobs must be")
