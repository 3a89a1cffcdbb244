"""Simulation of a process that is killed between two file operations, on every platform and without a subprocess."""

import os
import sys
from contextlib import suppress
from functools import cache

_WRITE_EVENTS = {"os.rename", "os.remove", "os.rmdir", "os.mkdir", "os.chmod", "os.truncate"}
_remaining_operation_counts = []


class ProcessKilled(BaseException):
    """Raised by the operation at which the process dies, and by every later one, so that no clean-up has any effect."""


def _count_operation(event, arguments):
    if not _remaining_operation_counts:
        return
    is_write = event in _WRITE_EVENTS or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR))
    # The OS releases the locks of a dead process, and bytecode is not part of a study.
    if is_write and not any(text in str(arguments[0]) for text in (".lock", ".pyc", "pycache")):
        _remaining_operation_counts[0] -= 1
        if _remaining_operation_counts[0] < 0:
            raise ProcessKilled


@cache
def _install_hook():
    sys.addaudithook(_count_operation)


def run_until_killed(action, operation_count):
    """Call `action`, and kill it after `operation_count` changes to the file system. Return whether it was killed."""
    _install_hook()
    _remaining_operation_counts.append(operation_count)
    try:
        with suppress(ProcessKilled):
            action()
    finally:
        remaining_count = _remaining_operation_counts.pop()
    return remaining_count < 0
