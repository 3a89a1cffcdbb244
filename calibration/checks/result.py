"""The result of a check, and the handling of failures and overrides."""

from collections.abc import Iterable
from dataclasses import dataclass

from dbayes.conditions.errors import UserError, format_suggestion

OVERRIDABLE_CHECKS = ("resolution", "vsync", "refresh", "fit", "sound", "space")


@dataclass(frozen=True)
class CheckResult:
    """The outcome of one check. `message` states the measurement, and `hint` the remedy if the check failed."""

    name: str
    passed: bool
    message: str
    hint: str = ""

    def __str__(self) -> str:
        if self.passed:
            return f"ok   {self.name}: {self.message}"
        return f"FAIL {self.name}: {self.message} {self.hint}"


def parse_overrides(names: Iterable[str]) -> tuple[str, ...]:
    """Split and validate the values of --override, each of which may be a comma-separated list."""
    overrides = tuple(name.strip() for argument in names for name in argument.split(","))
    for name in overrides:
        if name not in OVERRIDABLE_CHECKS:
            raise UserError(
                f"--override {name}: not a check that can be overridden. {format_suggestion(name, OVERRIDABLE_CHECKS)}"
            )
    return overrides


def enforce_checks(checks: Iterable[CheckResult], overrides: tuple[str, ...] | None = None) -> tuple[str, ...]:
    """Raise a `UserError` if a failed check is not in `overrides`. Return the names of the overridden failures.

    `overrides` is None for a command that has no --override option.
    """
    failed_checks = [check for check in checks if not check.passed]
    blocking_checks = [check for check in failed_checks if check.name not in (overrides or ())]
    if blocking_checks:
        lines = [str(check) for check in blocking_checks]
        names = dict.fromkeys(check.name for check in blocking_checks)
        if overrides is not None and set(names) <= set(OVERRIDABLE_CHECKS):
            flags = " ".join(f"--override {name}" for name in names)
            lines.append(f"To continue anyway, add {flags}. Overrides are stored and shown in the report.")
        raise UserError("Nothing was started.\n" + "\n".join(lines))
    return tuple(dict.fromkeys(check.name for check in failed_checks))
