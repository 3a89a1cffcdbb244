"""The in-process command runner fails a test on internal errors, warnings and unexpected exit codes."""

import warnings

import pytest

from dbayes.experiment.cli import check


def test_internal_error_is_reraised_although_failure_is_expected(run_cli, monkeypatch):
    monkeypatch.setattr(check, "check_protocol", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        run_cli("check", fails=True)


def test_warning_fails_the_test(run_cli, monkeypatch):
    monkeypatch.setattr(check, "check_protocol", lambda *_: warnings.warn("overflow", RuntimeWarning, stacklevel=1))
    with pytest.raises(AssertionError, match="overflow"):
        run_cli("check")


@pytest.mark.parametrize(("arguments", "fails"), [(["--version"], True), (["check", "unknown"], False)])
def test_unexpected_exit_code_fails_the_test(run_cli, arguments, fails):
    with pytest.raises(AssertionError):
        run_cli(*arguments, fails=fails)
