"""Automated checks of the rules in CONTRIBUTING.md."""

import ast
import doctest
import tomllib

import pytest

import dbayes.analysis
from dbayes.conditions.storage.records import TRIAL_ROW_TYPES
from helpers.machine import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
PACKAGE_DIRECTORIES = PROJECT["tool"]["setuptools"]["package-dir"].values()
SOURCE_PATHS = [path for directory in PACKAGE_DIRECTORIES for path in (ROOT / directory).rglob("*.py")]


def test_every_package_is_listed_in_pyproject():
    packages = {".".join(("dbayes", *path.parent.relative_to(ROOT).parts)) for path in SOURCE_PATHS}
    assert packages == set(PROJECT["tool"]["setuptools"]["packages"])


def test_source_never_compares_task_names():
    comparisons = [
        f"{path}, line {node.lineno}"
        for path in SOURCE_PATHS
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Compare)
        for operand in (node.left, *node.comparators)
        if isinstance(operand, ast.Constant) and operand.value in TRIAL_ROW_TYPES
    ]
    assert comparisons == []


def test_citation_and_changelog_match_project_version():
    version = PROJECT["project"]["version"]
    assert f"version: {version}\n" in (ROOT / "CITATION.cff").read_text(encoding="utf-8")
    assert f"## {version}\n" in (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")


@pytest.mark.slow
@pytest.mark.parametrize("name", dbayes.analysis.__all__)
def test_public_name_has_passing_doctest(name, study, monkeypatch):
    monkeypatch.chdir(study.rename(study.with_name("study")).parent)
    example = doctest.DocTestParser().get_doctest(getattr(dbayes.analysis, name).__doc__, {}, name, None, 0)
    result = doctest.DocTestRunner().run(example)
    assert result.attempted and not result.failed
