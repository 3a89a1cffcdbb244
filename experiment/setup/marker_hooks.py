"""Marker outputs of a study: a serial port, a user-defined function, or both."""

import runpy
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import serial

from dbayes.conditions.errors import UserError
from dbayes.conditions.storage.current_study import SETTINGS_FILE_NAME
from dbayes.conditions.storage.study_settings import read_study_settings
from dbayes.experiment.engine.markers import Marker, MarkerHook

BAUD_RATE = 115_200
# Trigger boxes keep a code on their output lines until they receive 0.
PULSE_DURATION_S = 0.008


class SerialTrigger:
    """A marker hook that writes each code as one byte, followed by 0 after `PULSE_DURATION_S`."""

    def __init__(self, port: str) -> None:
        # With a write timeout, a stalled port loses one marker instead of blocking the frame loop.
        self._port = serial.Serial(port, BAUD_RATE, write_timeout=0.002)
        self._reset_timer: threading.Timer | None = None

    def __call__(self, marker: Marker) -> None:
        self._wait_for_pulse_end()
        try:
            self._port.write(bytes([marker.code]))
        finally:  # a write that timed out can still complete, so always reset the output lines
            self._reset_timer = threading.Timer(PULSE_DURATION_S, self._send_zero)
            self._reset_timer.start()

    def close(self) -> None:
        self._wait_for_pulse_end()
        self._port.close()

    def _wait_for_pulse_end(self) -> None:
        """Block until the previous pulse has ended. This only delays the second of two markers at one flip."""
        if self._reset_timer:
            self._reset_timer.join()

    def _send_zero(self) -> None:
        with suppress(OSError):  # the next marker raises the same error, which is logged
            self._port.write(b"\0")


@contextmanager
def open_marker_hooks(study_directory: Path) -> Iterator[list[MarkerHook]]:
    """Yield the hooks configured in study.yaml. Configuration errors are raised here, before the first trial."""
    settings = read_study_settings(study_directory)
    hooks: list[MarkerHook] = []
    with ExitStack() as stack:
        if settings.serial_port:
            try:
                hooks.append(stack.enter_context(closing(SerialTrigger(settings.serial_port))))
            except (OSError, ValueError) as error:
                raise UserError(
                    f"{study_directory / SETTINGS_FILE_NAME}: serial_port {settings.serial_port} cannot be opened "
                    f"({error}). Connect the trigger box and close any program that uses it, or correct the port name."
                ) from None
        if settings.marker_script:
            hooks.append(_load_user_hook(study_directory / settings.marker_script))
        yield hooks


def _load_user_hook(path: Path) -> MarkerHook:
    try:
        namespace = runpy.run_path(str(path))
    except Exception as error:
        raise UserError(
            f"marker_script {path} could not be run ({type(error).__name__}: {error}). Fix the script."
        ) from error
    if not callable(namespace.get("on_marker")):
        raise UserError(f"marker_script {path} has no function on_marker(marker). Define it.")
    hook: MarkerHook = namespace["on_marker"]
    return hook
