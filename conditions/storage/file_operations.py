"""Renaming, syncing, deleting and listing of files, with the same behaviour on every platform."""

import errno
import os
import shutil
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_RENAME_RETRY_COUNT = 10
_RENAME_RETRY_DELAY_S = 0.05


def rename_path(source: Path, target: Path) -> None:
    """Rename `source`, replacing a file at `target`. Retry, because a virus scanner can lock either one briefly."""
    for _ in range(_RENAME_RETRY_COUNT):
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(_RENAME_RETRY_DELAY_S)
    source.replace(target)


def sync_directory(directory: Path) -> None:
    """Flush the directory's entries to the device. Windows, and some network file systems, have no such call."""
    if sys.platform == "win32":
        return
    descriptor = os.open(directory, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):
            raise
    finally:
        os.close(descriptor)


def sync_tree(path: Path) -> None:
    """Flush the file `path`, or the directory `path` and all of its descendants, to the device."""
    if path.is_dir():
        for child in path.iterdir():
            sync_tree(child)
        sync_directory(path)
    else:
        with path.open("r+b") as file:  # Windows requires write access for fsync.
            os.fsync(file.fileno())


def copy_tree(source: Path, target: Path) -> None:
    """Copy a file or directory without its permissions, which exFAT and some network shares reject."""
    if source.is_dir():
        target.mkdir()
        for child in source.iterdir():
            copy_tree(child, target / child.name)
    else:
        shutil.copyfile(source, target)


def delete_tree(path: Path) -> None:
    """Delete a file or directory, even if it or a descendant is read-only."""
    delete = shutil.rmtree if path.is_dir() else Path.unlink
    try:
        delete(path)
    except PermissionError:
        for read_only_path in (path, *path.rglob("*")):
            with suppress(OSError):
                read_only_path.chmod(stat.S_IRWXU)
        delete(path)


def is_link(path: Path) -> bool:
    """Return whether `path` is a symbolic link or a Windows junction."""
    if sys.platform == "win32" and path.exists() and path.lstat().st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT:
        return True
    return path.is_symlink()


def walk_directories(root: Path) -> Iterator[tuple[Path, list[str], list[str]]]:
    """Yield as `os.walk` does, but follow links, visit each directory once, and raise if one cannot be listed."""

    def raise_unless_deleted(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError):
            raise error

    resolved_root, visited = root.resolve(), set()
    for name, directory_names, file_names in os.walk(root, onerror=raise_unless_deleted, followlinks=True):
        resolved_path = Path(name).resolve()
        if resolved_path in visited or resolved_path in resolved_root.parents:
            directory_names.clear()
            continue
        visited.add(resolved_path)
        directory_names.sort()
        yield Path(name), directory_names, sorted(file_names)
