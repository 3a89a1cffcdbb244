"""A driver for real windows, which reads Xvfb's framebuffer and sends input through xdotool."""

import csv
import os
import re
import subprocess
import time
from contextlib import contextmanager

import numpy as np
import pytest

from helpers.machine import DBAYES_COMMAND, get_home_env

GREEN, YELLOW, BLUE, WHITE, BAR, HINT = 0x00FF00, 0xFFFF00, 0x2060FF, 0xFFFFFF, 0x505050, 0xA0A0A0
START_MM = -84


class VirtualDisplay:
    """A private Xvfb server with a window manager. `pixels` maps its framebuffer, shape (height, width)."""

    def __init__(self, directory, width=1920, height=1080, monitors=1):
        monitor_px, width = width, width * monitors
        read_fd, write_fd = os.pipe()
        command = [
            "Xvfb",
            "-displayfd",
            str(write_fd),
            "-screen",
            "0",
            f"{width}x{height}x24",
            "-fbdir",
            str(directory),
        ]
        self.server = subprocess.Popen(
            [*command, "-nolisten", "tcp", "-noreset", "-extension", "Composite"],
            pass_fds=[write_fd],
            stderr=subprocess.DEVNULL,
        )
        os.close(write_fd)
        with os.fdopen(read_fd, encoding="ascii") as pipe:
            self.name = f":{pipe.readline().strip()}"
        framebuffer_path = directory / "Xvfb_screen0"
        self.pixels = np.memmap(
            framebuffer_path, np.uint32, "r", framebuffer_path.stat().st_size - 4 * width * height, (height, width)
        )
        self.audio_path = directory / "sound.raw"
        alsa_config_path = directory / "alsa.conf"
        device = f'type file; slave.pcm {{ type null }}; file "{self.audio_path}"; format "raw"'
        alsa_config_path.write_text(f"pcm.!default {{ {device} }}", encoding="utf-8")
        # A private home directory keeps concurrent tests from racing to create PsychoPy's preferences.
        self.env = os.environ | {
            **get_home_env(directory),
            "DISPLAY": self.name,
            "ALSA_CONFIG_PATH": str(alsa_config_path),
            "XDG_CONFIG_HOME": str(directory),
        }
        self.processes = []
        for monitor_index in range(monitors if monitors > 1 else 0):
            area = f"{monitor_px}/514x{height}/288+{monitor_index * monitor_px}+0"
            self.start_process(
                "xrandr", "--setmonitor", f"monitor{monitor_index}", area, "none" if monitor_index else "screen"
            ).wait()
        # A window manager is required for window placement and focus events, as on a real desktop.
        self.start_process("openbox")
        while "window id" not in self.start_process("xprop", "-root", "_NET_SUPPORTING_WM_CHECK").communicate()[0]:
            time.sleep(0.05)

    def run_xdotool(self, *arguments):
        return subprocess.run(
            ["xdotool", *map(str, arguments)], env=self.env, capture_output=True, encoding="utf-8"
        ).stdout

    def start_dbayes(self, *arguments, **options):
        return self.start_process(*DBAYES_COMMAND, *arguments, **options)

    def start_process(self, *command, env=None, **options):
        process = subprocess.Popen(
            list(map(str, command)), env=self.env | (env or {}), stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT, encoding="utf-8", **options,
        )  # fmt: skip
        self.processes.append(process)
        return process

    def close(self):
        for process in self.processes:
            process.kill()
            process.wait()
            process.stdout.close()
        self.server.terminate()
        self.server.wait()


class WindowDriver:
    """A scripted participant. `responses` collects (task, x_mm, y_mm) of every response, including practice."""

    def __init__(self, virtual_display, process, study, size_mm=(514, 288), start_mm=START_MM):
        self.start_mm = start_mm
        self.virtual_display, self.process, self.study, self.size_mm = virtual_display, process, study, size_mm
        self.responses, self.rng = [], np.random.default_rng(0)
        # Poll slowly: each poll starts xdotool, and start-up takes seconds.
        self.wait_until(self._is_window_drawn, "a window", interval_s=0.1)
        self._previous_shown_count = self.count_shown_trials()

    def _is_window_drawn(self):
        # The threshold exceeds the pixel count of the mouse cursor.
        return self._find_window() and np.count_nonzero(self.get_pixels() & 0xFFFFFF) > 1000

    def _find_window(self):
        geometry = self.virtual_display.run_xdotool(
            "search", "--onlyvisible", "--name", "^dbayes$", "getwindowgeometry", "--shell"
        )
        if "HEIGHT" not in geometry:
            return False
        self.window_id = int(geometry.split()[0].removeprefix("WINDOW="))
        # Use xwininfo, because xdotool adds the window decoration offset twice.
        info = self.virtual_display.start_process("xwininfo", "-id", self.window_id).communicate()[0]
        numbers = re.findall(r"(?:Absolute upper-left .|Width|Height): +(-?\d+)", info)
        if numbers:
            self.x, self.y, self.width, self.height = map(int, numbers)
        return bool(numbers)

    def wait_until(self, condition, description, timeout_s=60, interval_s=0.01):
        deadline = time.monotonic() + timeout_s
        while not (result := condition()):
            assert self.process.poll() is None, (
                f"dbayes exited while waiting for {description}:\n{self.process.stdout.read()}"
            )
            assert time.monotonic() < deadline, f"timed out after {timeout_s} s waiting for {description}"
            time.sleep(interval_s)
        return result

    def get_pixels(self):
        return self.virtual_display.pixels[self.y : self.y + self.height, self.x : self.x + self.width]

    def take_screenshot(self):
        """Return a copy of the window's pixels, shape (height, width, 3), in RGB order."""
        return np.array(self.get_pixels()).view(np.uint8).reshape(self.height, self.width, 4)[..., 2::-1]

    def take_stable_screenshot(self):
        """Return a screenshot that is equal in two consecutive reads, and therefore not partially drawn."""
        while True:
            first = self.take_screenshot()
            if np.array_equal(first, self.take_screenshot()):
                return first

    def convert_to_px(self, x_mm, y_mm):
        return int((x_mm / self.size_mm[0] + 0.5) * self.width), int((0.5 - y_mm / self.size_mm[1]) * self.height)

    def convert_to_mm(self, column, row):
        width_mm, height_mm = self.size_mm
        return ((column + 0.5) / self.width - 0.5) * width_mm, (0.5 - (row + 0.5) / self.height) * height_mm

    def move_pointer(self, x_mm, y_mm, *extra_commands):
        """Move the pointer, and return its actual position in mm, which is a pixel centre."""
        column, row = self.convert_to_px(x_mm, y_mm)
        self.virtual_display.run_xdotool("mousemove", self.x + column, self.y + row, *extra_commands)
        return self.convert_to_mm(column, row)

    def click_pointer(self, x_mm=0, y_mm=0, button=1):
        """Press and release `button` with no delay between the two events."""
        return self.move_pointer(x_mm, y_mm, "mousedown", button, "mouseup", button)

    def press_keys(self, *names):
        self.virtual_display.run_xdotool("key", *names)

    def _classify_screen(self):
        view = self.get_pixels()[:, ::3] & 0xFFFFFF
        line_columns = view[:, [self.convert_to_px(x_mm, 0)[0] // 3 for x_mm in (-95, 95)]]
        square = view[self.convert_to_px(0, self.start_mm + 6)[1] : self.convert_to_px(0, self.start_mm - 6)[1]]
        bar = view[self.convert_to_px(0, -112)[1]]
        task = (
            "decision" if (square == BLUE).any() else "estimation" if np.isin(bar, (BAR, 0x4090FF)).sum() > 50 else None
        )
        if task and (view == YELLOW).any():
            return f"{task} feedback"
        if task and (line_columns == GREEN).any(axis=0).all():
            return f"{task} respond"
        if task == "decision":
            return "ready" if (line_columns == WHITE).all(axis=1).any() else "home"
        if (view == WHITE).any():
            return "preview"
        if (view[-self.height // 6 :] == HINT).any():
            return "page"
        return "text" if view[self.height // 4 :].any() else "blank"

    def get_stable_state(self):
        """Return the screen state, or None if it differs between two reads."""
        first = self._classify_screen()
        time.sleep(0.004)
        return first if first == self._classify_screen() else None

    def wait_for_state(self, *states):
        return self.wait_until(lambda: (state := self.get_stable_state()) in states and state, f"the screen {states}")

    def _count_in_logs(self, pattern, token=b"\n"):
        return sum(path.read_bytes().count(token) for path in self.study.glob(f"data/*/*{pattern}*"))

    def count_shown_trials(self):
        return self._count_in_logs("events", b"shown")

    def count_saved_trials(self):
        return self._count_in_logs("estimation") + self._count_in_logs("decision")

    def advance_to_state(self, *states):
        """Dismiss pages and hold the start square until one of `states` is visible.

        A response state must be of a new trial.
        """
        deadline = time.monotonic() + 60
        while True:
            state = self.wait_until(self.get_stable_state, "a stable screen state")
            if state in states and ("respond" not in state or self.count_shown_trials() > self._previous_shown_count):
                return state
            if state == "page":
                self.click_pointer()
                time.sleep(0.03)
            elif state == "home":
                self.move_pointer(0, self.start_mm)
            assert self.process.poll() is None, self.process.stdout.read()
            assert time.monotonic() < deadline, f"timed out in state {state!r} waiting for {states}"
            time.sleep(0.015)

    def answer_trial(self, position=None):
        """Advance to the next response phase and respond at `position`, or at a random plausible position."""
        task = self.advance_to_state("estimation respond", "decision respond").split()[0]
        x_mm, y_mm = position or (self.rng.uniform(-95, 95), START_MM + self.rng.uniform(125, 165))
        with self.expect_saved_trial():
            self.responses.append((task, *self.click_pointer(x_mm, y_mm)))

    @contextmanager
    def expect_saved_trial(self):
        """Wrap the input that answers the current trial. On exit, wait until that trial is on disk."""
        self._previous_shown_count, saved_count = self.count_shown_trials(), self.count_saved_trials()
        time.sleep(0.04)  # an earlier press could be timestamped before the go signal's flip and ignored
        yield
        self.wait_until(lambda: self.count_saved_trials() > saved_count, "the trial to be saved", 10)

    def wait_for_debounce(self, double_tap_s):
        """Sleep for the debounce interval. The previous press is already processed, so oversleeping is harmless."""
        time.sleep(double_tap_s)

    def finish_session(self):
        """Dismiss the closing page, wait for the process to exit, and return its output."""
        self.wait_until(lambda: not self._count_in_logs("manifest", b'"checksums": {}'), "the sitting to end")
        deadline = time.monotonic() + 90
        while self.process.poll() is None and time.monotonic() < deadline:
            self.click_pointer()
            self.press_keys("Return")
            time.sleep(0.2)
        return self.process.communicate(timeout=5)[0]


def read_log_rows(study, name):
    """Read a log's rows as dictionaries, without using dbayes code."""
    paths = list(study.glob(f"data/*/*-{name}_data.csv"))
    return list(csv.DictReader(paths[0].read_text(encoding="utf-8").splitlines())) if paths else []


def assert_logged_responses_match_presses(driver):
    for task, column, compute_expected_value in (
        ("estimation", "estimate", lambda x, y: x / 200 + 0.5),
        ("decision", "set_point_mm", lambda x, y: y - START_MM),
    ):
        logged = [float(row[column]) for name in (f"{task}Practice", task) for row in read_log_rows(driver.study, name)]
        assert logged == pytest.approx(
            [compute_expected_value(x, y) for name, x, y in driver.responses if name == task], abs=1e-3
        )
