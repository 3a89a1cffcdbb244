"""Results that several tests share. Tests must not modify them."""

import pytest

from dbayes.analysis import analyze


@pytest.fixture(autouse=True)
def single_core_default(monkeypatch):
    """Start no workers unless a test sets `n_jobs`: they would compete with pytest-xdist's, and hide warnings."""
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")


@pytest.fixture(scope="session")
def simulated_results(_simulated_study_template):
    """The default analysis of the unmodified `study`."""
    return analyze(_simulated_study_template, n_jobs=1)


@pytest.fixture(scope="session")
def authors_results(authors_study):
    return analyze(authors_study, n_jobs=1)


@pytest.fixture
def without_figures(monkeypatch):
    """Write reports without their figures, which take most of the time."""
    monkeypatch.setattr("dbayes.analysis.plotting.figure_files.draw_labeled_figure", lambda plot: None)
