"""Run the full `paper` protocol in a real full-screen window under Xvfb, which takes about 40 minutes.

Prints the resident memory during the session and the dropped frame counts. Usage: full_session.py STUDY_DIRECTORY
"""

import re
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from helpers.window_driver import START_MM, VirtualDisplay, WindowDriver

TRIAL_COUNT = 480  # including practice


def read_memory_mb(process):
    return int(re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text(encoding="ascii"))[1]) / 1024


def run_session(virtual_display, study):
    process = virtual_display.start_dbayes(
        "run", "--participant", "robot", "--rig", "paper", "--data", study, "--override", "vsync"
    )
    driver = WindowDriver(virtual_display, process, study)
    for trial in range(1, TRIAL_COUNT + 1):
        is_decision = driver.advance_to_state("estimation respond", "decision respond").startswith("decision")
        x_mm = driver.rng.uniform(-90, 90)
        y_mm = START_MM + driver.rng.normal(148, 10) if is_decision else START_MM
        for step in range(1, 7):  # so that the read-out and the sample move
            driver.move_pointer(x_mm * step / 6, START_MM + (y_mm - START_MM) * step / 6)
            time.sleep(0.05)
        driver.answer_trial((x_mm, y_mm))
        if trial in (10, 100, 200, 276, 286, 380, TRIAL_COUNT):
            print(f"after trial {trial}: {read_memory_mb(process):.1f} MB", flush=True)
        time.sleep(1.8)  # polling the framebuffer would compete with the window for CPU time
    print(driver.finish_session())


def main(study):
    with tempfile.TemporaryDirectory() as temporary_directory:
        virtual_display = VirtualDisplay(Path(temporary_directory))
        try:
            run_session(virtual_display, study)
        finally:
            virtual_display.close()
    pen_trace = pd.read_csv(next(study.glob("data/*/*pen_data.csv")), low_memory=False)
    print(pen_trace.groupby("phase").dropped_frames.agg(frames="size", dropped="sum"))
    intervals_ms = (
        pen_trace[pen_trace.phase == "respond"].flip_s.diff().loc[lambda intervals_s: intervals_s < 0.5] * 1000
    )
    decile_size = len(intervals_ms) // 10
    print(
        f"mean frame in the first and last tenth: {intervals_ms[:decile_size].mean():.2f} and "
        f"{intervals_ms[-decile_size:].mean():.2f} ms"
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
