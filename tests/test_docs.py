"""The manual's commands and code examples run, and its reference pages match the models."""

import re
import runpy
import shlex
import subprocess
import sys

import pytest
import typer

from dbayes.conditions.design.protocol_files import load_protocol
from dbayes.conditions.storage.exclusions import read_exclusions
from dbayes.experiment.cli.app import app
from helpers.machine import ROOT

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
PAPER_DATA_PLACEHOLDER = "Analysis-Data-Folder"
REFERENCE_PAGES = runpy.run_path(str(ROOT / "scripts" / "write_reference.py"))["PAGES"]


def find_code_blocks(page):
    return re.findall(r"```(\w+)\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def find_headless_commands(language, code):
    """Return the argument lists of a code block's dbayes commands, except those that open a window."""
    lines = re.findall(r"^dbayes (.*)", code, re.MULTILINE) if language == "sh" else []
    return [arguments for line in lines if not requires_window(arguments := shlex.split(line, comments=True))]


def requires_window(arguments):
    return arguments[0] in ("pilot", "run", "calibrate") or (
        arguments[0] == "replay" and not {"--out", "--verify"} & set(arguments)
    )


def has_headless_example(page):
    return any(
        language == "python" or find_headless_commands(language, code) for language, code in find_code_blocks(page)
    )


@pytest.mark.parametrize("page", list(filter(has_headless_example, PAGES)), ids=lambda page: page.name)
def test_manual_examples_run(page, study, tmp_path, run_cli_subprocess, request):
    """Run a page's examples in subprocesses, as a user does. The window tests run the commands that open a window."""
    study = study.rename(tmp_path / "study")
    for language, code in find_code_blocks(page):
        if name := re.match(r"# (\S+\.(py|yaml))\n", code):
            (tmp_path / name[1]).write_text(code, encoding="utf-8")
            if name[1] == "exclusions.yaml":
                (study / name[1]).write_text(code.replace("P07", "sim001"), encoding="utf-8")
                assert len(read_exclusions(study)) == 1
        elif language == "python":
            subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
        for arguments in find_headless_commands(language, code):
            if PAPER_DATA_PLACEHOLDER in arguments:
                arguments[arguments.index(PAPER_DATA_PLACEHOLDER)] = request.getfixturevalue("authors_data_directory")
            assert run_cli_subprocess(*arguments)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_documented_commands_options_and_links_exist(page):
    text, commands = page.read_text(encoding="utf-8"), typer.main.get_command(app).commands
    for name, argument_text in re.findall(
        r"(?:^|`|uv run )dbayes ([a-z][a-z-]*)([^`#\n]*)(?:[`#]|(?<![.,])$)", text, re.MULTILINE
    ):
        if name in commands or f"`dbayes {name}" in text:
            known_options = {
                option for parameter in commands[name].params for option in parameter.opts + parameter.secondary_opts
            }
            assert set(re.findall(r"--[a-z-]+", argument_text)) <= known_options
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        linked_path = page.parent / (target or page.name)
        assert linked_path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked_path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in {heading.lower().replace(" ", "-").replace("'", "") for heading in headings}


@pytest.mark.parametrize("page", REFERENCE_PAGES, ids=lambda page: page.name)
def test_reference_pages_are_up_to_date(page):
    assert page.read_text(encoding="utf-8") == REFERENCE_PAGES[page](), "run scripts/write_reference.py"


def test_reference_lists_every_protocol_key():
    def flatten_keys(settings, prefix=""):
        for name, value in settings.items():
            yield from flatten_keys(value, f"{prefix}{name}.") if isinstance(value, dict) else [prefix + name]

    text = (ROOT / "docs" / "protocol-reference.md").read_text(encoding="utf-8")
    assert [
        key
        for key in flatten_keys(load_protocol("paper").model_dump(exclude={"decision": {"hand_made"}}))
        if f"`{key}`" not in text
    ] == []
