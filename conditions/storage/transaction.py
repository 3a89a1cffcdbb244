"""Journalled transactions, which replace and remove several files and directories atomically.

New content is staged under a temporary name beside its target, so that a commit needs only renames. The journal lists
those renames before the first is made. Its suffix is the transaction's state:

- `.pending`: recovery reverses the renames that were made, and continues as for `.aborted`.
- `.committed` and `.aborted`: recovery deletes the temporary paths, and then the journal.

Each root directory has its own journal, with relative paths, so that it can be recovered alone and under another drive
letter. The first root's journal decides the outcome. Another root that is recovered without it is rolled back.
"""

import json
import os
import re
import sys
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from itertools import count
from pathlib import Path

from dbayes.conditions.errors import UserError, combine_errors
from dbayes.conditions.storage.file_operations import delete_tree, is_link, rename_path, sync_directory, sync_tree
from dbayes.conditions.storage.locking import DEFAULT_TIMEOUT_S, LockTimeoutError, is_lock_held, lock_directory

_JOURNAL_PREFIX = ".transaction-"
_PENDING, _COMMITTED, _ABORTED = ".pending", ".committed", ".aborted"


def is_transaction_file(name: str) -> bool:
    """Return whether `name` is the name of a journal or of a temporary path."""
    return name.startswith(_JOURNAL_PREFIX) or bool(re.fullmatch(r"\.[0-9a-f]{8}-\d+", name))


class FileTransaction:
    """The staged changes of a transaction. Every path must be inside one of its roots."""

    def __init__(self, locks: ExitStack) -> None:
        self._id = uuid.uuid4().hex[:8]
        self._locks = locks
        self._journal_paths: dict[Path, Path] = {}
        self._parents: set[Path] = set()
        self._counter = count()
        self._removals: dict[Path, Path] = {}
        self._sources_by_target: dict[Path, Path] = {}
        self._checks: list[Callable[[], None]] = []

    def add_root(self, root: Path) -> None:
        """Lock and recover `root`, and allow changes inside it."""
        self._locks.enter_context(lock_and_recover(root))
        self._journal_paths[root.absolute()] = root.absolute() / f"{_JOURNAL_PREFIX}{self._id}{_PENDING}"

    def add_check(self, check: Callable[[], None]) -> None:
        """Call `check` when the changes are visible, but not yet committed. If it raises, they are rolled back."""
        self._checks.append(check)

    def make_directory(self, directory: Path) -> None:
        """Create `directory` and its parents. After a rollback, those that are empty are removed."""
        if not directory.is_dir():
            self.make_directory(directory.parent)
            self._write_records([("created", directory)])
            directory.mkdir()
            sync_directory(directory.parent)

    def make_temporary_path(self, parent: Path) -> Path:
        """Return an unused path in `parent`, which is deleted when the transaction ends."""
        if parent not in self._parents:
            self.make_directory(parent)
            self._write_records([("parent", parent)])
            self._parents.add(parent)
        return parent / f".{self._id}-{next(self._counter)}"

    def stage_path(self, target: Path) -> Path:
        """Return the temporary path at which to create the file or directory that replaces `target`."""
        if target not in self._sources_by_target:
            self.stage_move(self.make_temporary_path(target.parent), target)
        return self._sources_by_target[target]

    def stage_move(self, source: Path, target: Path) -> None:
        """Replace `target` with `source`, which must be a temporary path or inside one."""
        self.stage_removal(target)
        self.make_directory(target.parent)
        self._sources_by_target[target] = source

    def stage_removal(self, path: Path) -> None:
        """Remove `path` if it exists. Links are rejected, because removing one would leave its target's data."""
        if path in self._removals or not os.path.lexists(path):
            return
        for descendant in (path, *path.rglob("*")):
            if is_link(descendant):
                raise UserError(
                    f"{descendant} is a link to {descendant.resolve()}, which dbayes does not change. Replace the link "
                    "with its target, and try again."
                )
            if sys.platform == "win32" and descendant.is_file():
                # Some file systems can move a directory with an open file, but cannot delete it. This fails early.
                rename_path(descendant, descendant)
        self._removals[path] = self.make_temporary_path(path.parent)

    def _write_records(self, records: list[tuple[str, Path] | tuple[str, Path, Path]]) -> None:
        """Append each record to the journal of the innermost root that contains its paths."""
        lines_by_root = defaultdict(list)
        for kind, *paths in records:
            root = max(filter(paths[0].absolute().is_relative_to, self._journal_paths), key=lambda root: root.parts)
            lines_by_root[root].append([kind, *(path.absolute().relative_to(root).as_posix() for path in paths)])
        first_journal_path, *_ = self._journal_paths.values()
        for root, lines in lines_by_root.items():
            journal_path = self._journal_paths[root]
            if journal_path != first_journal_path and not journal_path.exists():
                _append_lines(first_journal_path, [["linked", str(root)]])
            _append_lines(journal_path, lines)

    def _commit(self) -> None:
        moves = [*self._removals.items(), *((source, target) for target, source in self._sources_by_target.items())]
        for source in self._sources_by_target.values():
            sync_tree(source)
        self._write_records([("move", source, target) for source, target in moves])
        for path, temporary_path in self._removals.items():
            # The path is gone if its parent was removed, or if the file system ignores case and it was staged twice.
            if path.exists():
                rename_path(path, temporary_path)
        for target, source in self._sources_by_target.items():
            rename_path(source, target)
        _sync_parents(moves)
        for check in self._checks:
            check()
        first_journal_path, *_ = self._journal_paths.values()
        if first_journal_path.exists():
            _set_state(first_journal_path, _COMMITTED)

    def _finish(self) -> list[str]:
        first_root, *_ = self._journal_paths
        errors = [error for path in _find_journals(first_root, self._id) for error in _recover_journal(path)]
        return errors + [f"{root} was disconnected. Connect it." for root in self._journal_paths if not root.is_dir()]


@contextmanager
def file_transaction(*roots: Path) -> Iterator[FileTransaction]:
    """Lock `roots`, and yield a transaction that is committed on normal exit and rolled back on an exception."""
    with ExitStack() as locks:
        transaction = FileTransaction(locks)
        for root in roots:
            transaction.add_root(root)
        try:
            yield transaction
            transaction._commit()
        finally:
            errors = transaction._finish()
        if errors:
            raise combine_errors(["The change was made, but the data that it replaces are not yet erased.", *errors])


@contextmanager
def lock_and_recover(root: Path, timeout_s: float = DEFAULT_TIMEOUT_S) -> Iterator[list[str]]:
    """Hold the reentrant lock of `root`, and finish or roll back its interrupted transactions.

    Yield an error message for each temporary path that cannot be deleted. A later recovery tries again.
    """
    if is_lock_held(root):
        yield []
        return
    with lock_directory(root, timeout_s):
        yield [error for journal_path in _find_journals(root) for error in _recover_journal(journal_path)]


def recover_transactions(root: Path) -> list[str]:
    """Prepare `root` for reading, and return error messages as `lock_and_recover` does. Without a journal, do nothing.

    A running transaction is awaited only if it has started to rename files.
    """
    if not (journal_paths := _find_journals(root)):
        return []
    is_renaming = True
    with suppress(FileNotFoundError):
        is_renaming = any(_read_journal(path)["move"] for path in journal_paths)
    try:
        with lock_and_recover(root, DEFAULT_TIMEOUT_S if is_renaming else 0) as errors:
            return errors
    except LockTimeoutError:
        if is_renaming:
            raise
        return []


def _find_journals(root: Path, transaction_id: str = "????????") -> list[Path]:
    paths = root.glob(f"{_JOURNAL_PREFIX}{transaction_id}.*")
    return sorted(path for path in paths if path.suffix in (_PENDING, _COMMITTED, _ABORTED))


def _append_lines(journal_path: Path, lines: list[list[str]]) -> None:
    is_new = not journal_path.exists()
    with journal_path.open("ab") as file:
        file.write(b"".join(json.dumps(line).encode() + b"\n" for line in lines))
        file.flush()
        os.fsync(file.fileno())
    if is_new:
        sync_directory(journal_path.parent)


def _read_journal(journal_path: Path) -> defaultdict[str, list[list[Path]]]:
    """Return the paths of each record, by kind. A line that a crash truncated was never acted on, and is ignored."""
    records = defaultdict(list)
    for line in journal_path.read_bytes().splitlines():
        with suppress(ValueError):
            kind, *names = json.loads(line)
            if kind == "linked" or not any(Path(name).anchor or ".." in Path(name).parts for name in names):
                records[kind].append([journal_path.parent / name for name in names])
    return records


def _set_state(journal_path: Path, state: str) -> Path:
    rename_path(journal_path, journal_path.with_suffix(state))
    sync_directory(journal_path.parent)
    return journal_path.with_suffix(state)


def _sync_parents(moves: list[tuple[Path, Path]]) -> None:
    for parent in {path.parent for move in moves for path in move}:
        if parent.is_dir():
            sync_directory(parent)


def _recover_journal(journal_path: Path) -> list[str]:
    """Finish or roll back one transaction. The journal is kept if any error message is returned."""
    records, transaction_id = _read_journal(journal_path), journal_path.stem.removeprefix(_JOURNAL_PREFIX)
    errors = []
    for (root,) in records["linked"]:
        try:
            errors += _recover_linked_root(root, transaction_id, is_committed=journal_path.suffix == _COMMITTED)
        except (OSError, UserError) as error:
            errors.append(f"The interrupted change in {root} cannot be completed: {error}")
    if journal_path.suffix == _PENDING:
        _reverse_moves([(source, target) for source, target in records["move"]], transaction_id)
        journal_path = _set_state(journal_path, _ABORTED)
    for (parent,) in records["parent"]:
        for path in sorted(parent.glob(f".{transaction_id}-*")):
            try:
                delete_tree(path)
            except OSError as error:
                errors.append(
                    f"{path} contains replaced data, and cannot be deleted ({error.strerror}). Close any program that "
                    "has it open, check its permissions, and run the command again."
                )
        if parent.is_dir():
            sync_directory(parent)
    if journal_path.suffix == _ABORTED:
        for (directory,) in reversed(records["created"]):
            with suppress(OSError):
                directory.rmdir()
    if not errors:
        journal_path.unlink()
    return errors


def _recover_linked_root(root: Path, transaction_id: str, is_committed: bool) -> list[str]:
    if not _find_journals(root, transaction_id):
        return []
    with nullcontext() if is_lock_held(root) else lock_directory(root):
        return [
            error
            for path in _find_journals(root, transaction_id)
            for error in _recover_journal(
                _set_state(path, _COMMITTED) if is_committed and path.suffix == _PENDING else path
            )
        ]


def _reverse_moves(moves: list[tuple[Path, Path]], transaction_id: str) -> None:
    for source, target in reversed(moves):
        if target.exists() and not source.exists():
            rename_path(target, source)
        elif target.exists() and is_transaction_file(target.name):
            # The user has recreated `source` since the crash, so both versions are kept.
            rename_path(target, source.with_name(f"{source.name}.earlier-{transaction_id}"))
    _sync_parents(moves)
