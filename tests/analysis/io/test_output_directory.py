"""Output directories are replaced atomically, and only files that dbayes wrote are affected."""

import codecs
import subprocess
from functools import partial
from pathlib import Path

import pandas as pd
import pytest

from dbayes.analysis import UserError, analyze
from dbayes.analysis.io.output_directory import stage_output_directory
from dbayes.analysis.io.results_files import write_tables
from helpers.crashes import run_until_killed
from helpers.machine import DBAYES_COMMAND

TABLES = ("tables/a.csv", "tables/b.csv", "tables/c.csv")


def write_files(directory, names, text):
    for name in names:
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text, encoding="utf-8")


def replace_outputs(output_directory, names, text, command="analyze"):
    with stage_output_directory(
        output_directory, command, list_optional_names=lambda: ["report.html"]
    ) as staging_directory:
        write_files(staging_directory, names, text)


def read_files(directory):
    files = (path for path in directory.rglob("*") if path.is_file() and not path.name.startswith(".written"))
    return {path.relative_to(directory).as_posix(): path.read_text(encoding="utf-8") for path in files}


def test_only_outputs_of_same_command_are_replaced(tmp_path):
    replace_outputs(tmp_path, [*TABLES, "report.html"], "old")
    replace_outputs(tmp_path, ["tables/power.csv"], "power", command="power")
    write_files(tmp_path, ["tables/mine.csv"], "mine")
    replace_outputs(tmp_path, TABLES, "new")
    assert read_files(tmp_path) == dict.fromkeys(TABLES, "new") | {
        "tables/power.csv": "power",
        "tables/mine.csv": "mine",
    }


@pytest.mark.parametrize("user_file_name", ["report.html", "tables/a.csv"])
def test_name_conflict_with_user_file_aborts_replacement(tmp_path, user_file_name):
    write_files(tmp_path, [user_file_name], "mine")
    with pytest.raises(UserError, match="was not written by 'dbayes analyze'"):
        replace_outputs(tmp_path, [*TABLES, "report.html"], "new")
    assert read_files(tmp_path) == {user_file_name: "mine"}


def test_outputs_are_recognized_without_output_list(tmp_path):
    write_files(tmp_path, [*TABLES[:2], "report.html"], "old")
    replace_outputs(tmp_path, TABLES, "new")
    assert read_files(tmp_path) == dict.fromkeys(TABLES, "new")


@pytest.mark.parametrize("locked_name", [*TABLES, "report.html"])
def test_locked_file_rolls_back_replacement(tmp_path, monkeypatch, locked_name):
    replace_outputs(tmp_path, [*TABLES, "report.html"], "old")
    files_before, rename = read_files(tmp_path), Path.replace

    def rename_unless_locked(source, target):
        if source == tmp_path / locked_name:
            raise PermissionError(13, "in use", str(source))
        return rename(source, target)

    monkeypatch.setattr(Path, "replace", rename_unless_locked)
    with pytest.raises(PermissionError):
        replace_outputs(tmp_path, TABLES, "new")
    assert read_files(tmp_path) == files_before


def test_killed_replacement_is_recovered_by_next_one(tmp_path):
    replace_outputs(tmp_path, [*TABLES, "report.html"], "old")
    for operation_count in range(0, 1000, 3):
        if not run_until_killed(partial(replace_outputs, tmp_path, TABLES, "killed"), operation_count):
            break
        replace_outputs(tmp_path, TABLES, "new")
        assert read_files(tmp_path) == dict.fromkeys(TABLES, "new")
    assert operation_count > 20


@pytest.mark.slow
def test_no_report_preserves_user_report(study, tmp_path):
    write_files(tmp_path / "out", ["report.html"], "mine")
    analyze(study, tmp_path / "out", report=False)
    assert read_files(tmp_path / "out")["report.html"] == "mine" and (tmp_path / "out/tables/findings.csv").exists()


@pytest.mark.slow
def test_results_are_written_after_stdout_closes(study):
    with subprocess.Popen([*DBAYES_COMMAND, "analyze", study, "--no-report"], stdout=subprocess.PIPE) as process:
        process.stdout.close()
    assert (study / "results" / "tables" / "findings.csv").exists()


def test_only_non_ascii_tables_have_byte_order_mark(tmp_path):
    write_tables({"words": pd.DataFrame({"note": ["γ = 5 × 2"]}), "numbers": pd.DataFrame({"n": [1]})}, tmp_path)
    assert (tmp_path / "words.csv").read_bytes().startswith(codecs.BOM_UTF8)
    assert pd.read_csv(tmp_path / "words.csv").note[0] == "γ = 5 × 2"
    assert (tmp_path / "numbers.csv").read_bytes() == b"n\n1\n"
