"""Time every command and the Python API on 1, 17 and 170 participants, beside their baselines. Linux only.

The 17 are the authors' if DBAYES_PAPER_DATA names their directory, and simulated otherwise.
Give the study that full_session.py made to time a session with a full-length pen trace as well.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from statistics import median

import psutil

BENCHMARK_DIRECTORY = Path(__file__).resolve().parent
DBAYES = shutil.which("dbayes", path=Path(sys.executable).parent)
BASELINE = (sys.executable, "-c", "import numpy, pandas, scipy.special")


def time_command(*command):
    """Run `command`. Return its duration in s, and the peak memory of its largest process in MB."""
    start = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def measure_total_memory(*command):
    """Return the peak summed RSS of `command` and its workers in MB. Shared libraries count once per process."""
    process, peak = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL), 0
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(member.memory_info().rss for member in (process, *process.children(recursive=True))))
        time.sleep(0.05)
    assert process.returncode == 0, command
    return peak / 1e6


def compare_with_baseline(name, *command, run_count=5):
    """Print and return the median duration in s. Runs alternate with the baseline, so that both have the same load."""
    runs = [(*time_command(*command), time_command(*BASELINE)[0]) for _ in range(run_count)]
    seconds, megabytes, baseline_s = map(median, zip(*runs))
    print(
        f"{name:34}{seconds:7.2f} s {megabytes:5.0f} MB {seconds / baseline_s:7.2f}× the import ({baseline_s:.2f} s)",
        flush=True,
    )
    return seconds


def time_two_group_power():
    design = ("--protocol", "example-two-groups", "--param", "paid:w=0.4", "--participants", 24)
    single_study_s = compare_with_baseline(
        "simulate two groups", DBAYES, "simulate", *design, "--data", "groups", run_count=1
    )
    single_study_s += compare_with_baseline(
        "analyze --no-report two groups", DBAYES, "analyze", "--no-report", "groups", run_count=3
    )
    power_s = compare_with_baseline(
        "power, 1000 of two groups", DBAYES, "power", *design, "--scale", 1, "--studies", 1000, run_count=1
    )
    print(
        f"1000 × (simulate + analyze --no-report) would take {1000 * single_study_s:.0f} s: "
        f"{1000 * single_study_s / power_s:.0f}×"
    )


def main(recorded_studies):
    simulate_s = {
        n: compare_with_baseline(f"simulate {n}", DBAYES, "simulate", "--participants", n, "--data", n, run_count=1)
        for n in (1, 17, 170)
    }
    studies, authors = ["1", "17", "170"], os.environ.get("DBAYES_PAPER_DATA")
    if authors:
        compare_with_baseline("import-paper", DBAYES, "import-paper", authors, "--data", "authors", run_count=1)
        compare_with_baseline("reproduce", DBAYES, "reproduce", authors, run_count=1)
        studies.insert(1, "authors")
    studies += [Path(shutil.copytree(directory, "recorded")).name for directory in recorded_studies]
    compare_with_baseline("demo", DBAYES, "demo", run_count=1)
    for command in (
        "--help",
        "check",
        "check --preview",
        "replay 1 --verify",
        "replay 1 --out a.png",
        "replay 1 --out a.gif",
    ):
        compare_with_baseline(command, DBAYES, *command.split())
    seconds = {}
    for study in studies:
        api = (sys.executable, "-c", f"from dbayes.analysis import analyze; analyze('{study}')")
        compare_with_baseline(f"Python analyze() {study}", *api, run_count=3)
        if study == "authors":
            with_report = "from dbayes.analysis import analyze; analyze('authors', 'out')"
            compare_with_baseline("Python analyze() with the report", sys.executable, "-c", with_report)
        for command in ("status", "analyze --no-report", "analyze"):
            seconds[command, study] = compare_with_baseline(
                f"{command} {study}", DBAYES, *command.split(), study, run_count={"170": 3, "authors": 15}.get(study, 5)
            )
        compare_with_baseline(f"export {study}", DBAYES, "export", study, run_count=1)
        compare_with_baseline(
            f"import {study}", DBAYES, "import", f"{study}/export", "--data", f"{study}-again", run_count=1
        )
        compare_with_baseline(
            f"backup {study}", DBAYES, "backup", "--to", f"{study}-backup", "--data", study, run_count=1
        )
    subprocess.run([sys.executable, BENCHMARK_DIRECTORY / "library.py", "1", "17", "170"], check=True)
    for command in ("status", "analyze --no-report", "analyze"):
        print(f"{command}, 170 against 17: {seconds[command, '170'] / seconds[command, '17']:.1f}×")
    print(f"analyze 170, with its workers: {measure_total_memory(DBAYES, 'analyze', '170'):.0f} MB")
    power_s = compare_with_baseline(
        "power, 1000 studies of 17", DBAYES, "power", "--participants", 17, "--scale", 1, "--studies", 1000, run_count=1
    )
    sequential_s = 1000 * (simulate_s[17] + seconds["analyze --no-report", "17"])
    print(
        f"1000 × (simulate + analyze --no-report) would take {sequential_s:.0f} s: {sequential_s / power_s:.0f}×",
        flush=True,
    )
    time_two_group_power()
    subprocess.run([sys.executable, BENCHMARK_DIRECTORY / "designs.py"], check=True)
    subprocess.run([sys.executable, BENCHMARK_DIRECTORY / "fits.py", "authors" if authors else "17"], check=True)
    subprocess.run([sys.executable, BENCHMARK_DIRECTORY / "pen.py"], check=True)
    display = [] if os.environ.get("DISPLAY") else ["xvfb-run", "-a", "-s", "-screen 0 1920x1080x24"]
    subprocess.run([*display, sys.executable, BENCHMARK_DIRECTORY / "frames.py"], check=True)


if __name__ == "__main__":
    if "DBAYES_PAPER_DATA" in os.environ:
        os.environ["DBAYES_PAPER_DATA"] = str(Path(os.environ["DBAYES_PAPER_DATA"]).resolve())
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed dbayes is compiled
    recorded_studies = [Path(directory).resolve() for directory in sys.argv[1:2]]
    with tempfile.TemporaryDirectory() as temporary_directory:
        os.chdir(temporary_directory)
        main(recorded_studies)
