"""A transaction has all of its effects or none, whatever interrupts it."""

import errno
import os
import shutil
import stat
import subprocess
import sys
import threading
from functools import partial
from itertools import count
from pathlib import Path

import filelock
import pytest

from dbayes.conditions.errors import UserError
from dbayes.conditions.storage import file_operations
from dbayes.conditions.storage.locking import lock_directory
from dbayes.conditions.storage.transaction import file_transaction, recover_transactions
from helpers.crashes import run_until_killed

OLD_FILES = {"a/list": "old", "a/data/P1/log": "1", "a/data/P2/log": "2", "b/list": "old", "b/data/P1/log": "1"}
NEW_FILES = {"a/list": "new", "a/data/P2/log": "2", "a/new/P3/log": "3", "b/list": "new", "b/new/P3/log": "3"}


@pytest.fixture(autouse=True)
def disable_delays(monkeypatch):
    monkeypatch.setattr(file_operations, "_RENAME_RETRY_DELAY_S", 0)
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)


def write_old_files(directory):
    for name, text in OLD_FILES.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text, encoding="utf-8")
    return directory


def read_files(directory):
    paths = (path for path in directory.rglob("*") if path.is_file() and not path.name.endswith(".lock"))
    return {path.relative_to(directory).as_posix(): path.read_text(encoding="utf-8") for path in paths}


def change_files(directory, check=lambda: None):
    with file_transaction(directory / "a", directory / "b") as transaction:
        for root in (directory / "a", directory / "b"):
            transaction.stage_path(root / "list").write_text("new", encoding="utf-8")
            transaction.stage_removal(root / "data" / "P1")
            staging_directory = transaction.stage_path(root / "new" / "P3")
            staging_directory.mkdir()
            (staging_directory / "log").write_text("3", encoding="utf-8")
        transaction.add_check(check)


def generate_crashed_directories(parent):
    """Yield a directory for each operation at which `change_files` can be killed."""
    for operation_count in count():
        directory = write_old_files(parent / str(operation_count))
        if not run_until_killed(partial(change_files, directory), operation_count):
            return
        yield directory


def test_kill_at_every_operation_of_commit_and_recovery_gives_old_or_new_files(tmp_path):
    outcomes = []
    for directory in generate_crashed_directories(tmp_path):
        for operation_count in count():
            if not run_until_killed(partial(recover_transactions, directory / "a"), operation_count):
                break
        outcomes.append([OLD_FILES, NEW_FILES].index(read_files(directory)))
    assert outcomes == sorted(outcomes) and outcomes.count(0) > 20 and outcomes.count(1) > 5


def test_each_root_recovers_alone_under_another_path(tmp_path):
    for directory in generate_crashed_directories(tmp_path):
        for name in "ab":
            root = (directory / name).rename(directory / f"moved {name}")
            recover_transactions(root)
            expected = [{key[2:]: files[key] for key in files if key[0] == name} for files in (OLD_FILES, NEW_FILES)]
            assert read_files(root) in expected


def test_rollback_keeps_file_that_user_recreated(tmp_path):
    directory = next(path for path in generate_crashed_directories(tmp_path) if not (path / "a" / "list").exists())
    (directory / "a" / "list").write_text("retyped", encoding="utf-8")
    recover_transactions(directory / "a")
    assert [path.read_bytes() for path in sorted(directory.glob("a/list*"))] == [b"retyped", b"old"]


@pytest.mark.parametrize("error_type", [KeyboardInterrupt, UserError])
def test_failed_check_rolls_back(tmp_path, error_type):
    def fail_check():
        assert NEW_FILES.items() <= read_files(tmp_path).items()
        raise error_type

    with pytest.raises(error_type):
        change_files(write_old_files(tmp_path), fail_check)
    assert read_files(tmp_path) == OLD_FILES and not (tmp_path / "a" / "new").exists()


def test_undeletable_data_is_an_error_until_it_is_deleted(tmp_path, monkeypatch):
    def fail_deletion(path):
        raise OSError(errno.EBUSY, "in use")

    with monkeypatch.context() as patch:
        patch.setattr(shutil, "rmtree", fail_deletion)
        with pytest.raises(UserError, match="not yet erased"):
            change_files(write_old_files(tmp_path))
        assert len(recover_transactions(tmp_path / "a")) == 2
    assert recover_transactions(tmp_path / "a") == [] and read_files(tmp_path) == NEW_FILES


def test_read_only_files_are_deleted(tmp_path):
    for path in write_old_files(tmp_path).rglob("l*"):
        path.chmod(stat.S_IREAD)
    change_files(tmp_path)
    assert read_files(tmp_path) == NEW_FILES


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc, and fsync of directories")
def test_new_data_and_journal_are_synced_before_old_data_is_moved_or_deleted(tmp_path, monkeypatch):
    events, original_replace, original_rmtree = [], Path.replace, shutil.rmtree
    monkeypatch.setattr(os, "fsync", lambda number: events.append(Path(f"/proc/self/fd/{number}").resolve()))
    monkeypatch.setattr(Path, "replace", lambda *paths: events.append("rename") or original_replace(*paths))
    monkeypatch.setattr(shutil, "rmtree", lambda path: events.append("delete") or original_rmtree(path))
    change_files(write_old_files(tmp_path))
    synced_before_rename = events[: events.index("rename")]
    assert [path.name for path in synced_before_rename].count("log") == 2
    assert all(path.parent in synced_before_rename for path in synced_before_rename if path.name == "log")
    assert synced_before_rename[-1].suffix == ".pending"
    synced_before_deletion = events[events.index("rename") : events.index("delete")]
    assert {tmp_path / name for name in ("a", "a/data", "a/new", "b", "b/data", "b/new")} <= set(synced_before_deletion)


def test_reader_does_not_recover_running_transaction(tmp_path):
    with file_transaction(write_old_files(tmp_path) / "a") as transaction:
        transaction.stage_path(tmp_path / "a" / "list").write_text("new", encoding="utf-8")
        reader = threading.Thread(target=recover_transactions, args=[tmp_path / "a"])
        reader.start()
        reader.join()
    assert read_files(tmp_path) == OLD_FILES | {"a/list": "new"}


def test_process_that_is_really_killed_is_rolled_back(tmp_path):
    code = (
        "import sys; from pathlib import Path; from dbayes.conditions.storage.transaction import file_transaction\n"
        "with file_transaction(root := Path(sys.argv[1])) as transaction:\n"
        "    transaction.stage_removal(root / 'data'); transaction.add_check(lambda: print(flush=True) or input())"
    )
    command = [sys.executable, "-c", code, write_old_files(tmp_path) / "a"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        assert not (tmp_path / "a" / "data").exists()
        process.kill()
        process.wait()
    recover_transactions(tmp_path / "a")
    assert read_files(tmp_path) == OLD_FILES


def test_file_system_without_locks_still_excludes_second_writer(tmp_path, monkeypatch):
    def fail_lock(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(filelock.FileLock, "_acquire", fail_lock)
    change_files(write_old_files(tmp_path))
    assert read_files(tmp_path) == NEW_FILES
    with lock_directory(tmp_path), pytest.raises(UserError, match="Another dbayes process"):  # noqa: SIM117
        with lock_directory(tmp_path, timeout_s=0):
            pass
