"""Exclusive locks on directories, between processes and between computers that share a directory."""

import errno
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from dbayes.conditions.errors import UserError

LOCK_FILE_NAME = ".lock"
DEFAULT_TIMEOUT_S = 120.0
# The errors of a file system without locks. Python maps the Windows equivalents to EINVAL.
_UNSUPPORTED_ERRNOS = (errno.ENOLCK, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP, errno.EINVAL)

# The thread ID and resolved directory of each lock that this process holds.
_held_locks: set[tuple[int, Path]] = set()


class LockTimeoutError(UserError):
    """Another process holds the lock."""


def is_lock_held(directory: Path) -> bool:
    """Return whether the calling thread holds the lock of `directory`."""
    return (threading.get_ident(), directory.resolve()) in _held_locks


@contextmanager
def lock_directory(
    directory: Path, timeout_s: float = DEFAULT_TIMEOUT_S, timeout_message: str | None = None
) -> Iterator[None]:
    """Hold the lock of `directory`, which is created if necessary. The lock is not reentrant.

    The OS releases it when the process exits. On a file system without locks, an exclusively created file is the lock;
    after a crash, the next process on the same computer removes it.
    """
    from filelock import BaseFileLock, FileLock, SoftFileLock, Timeout  # Read-only commands avoid this slow import.

    key, is_new = (threading.get_ident(), directory.resolve()), not directory.exists()
    directory.mkdir(parents=True, exist_ok=True)
    path, hint = directory / LOCK_FILE_NAME, ""
    lock: BaseFileLock = FileLock(path, fallback_to_soft=False)
    try:
        try:
            lock.acquire(timeout_s)
        except OSError as error:
            if error.errno not in _UNSUPPORTED_ERRNOS:
                raise
            lock = SoftFileLock(directory / f".soft{LOCK_FILE_NAME}")
            hint = f" If that process has crashed, delete {lock.lock_file}."
            lock.acquire(timeout_s)
    except Timeout:
        message = timeout_message or f"Another dbayes process is changing {directory}. Try again when it has finished."
        raise LockTimeoutError(message + hint) from None
    _held_locks.add(key)
    try:
        yield
    finally:
        _held_locks.remove(key)
        # Errors are ignored, because the drive may have been disconnected.
        if sys.platform != "win32":  # On Windows, `release` deletes the file.
            with suppress(OSError):
                path.unlink()
        with suppress(OSError):
            lock.release()
            if is_new:
                directory.rmdir()  # This succeeds only if nothing was written.
