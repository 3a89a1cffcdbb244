"""The measurements of `dbayes test-rig`, and checks that they are adequate for data collection."""

from dataclasses import dataclass, field

from dbayes.calibration.checks.result import CheckResult

TAPS_PER_ROUND = 10
MAX_DROPPED_FRAME_PERCENT = 1
# A leak that would affect a one-hour session exceeds this growth within five minutes.
MAX_MEMORY_GROWTH_MB = 30


@dataclass
class RigTestRound:
    """One round of `TAPS_PER_ROUND` taps. `patch_times_s` has the time of each flip that lit the photodiode patch."""

    tap_times_s: list[float] = field(default_factory=list)
    patch_times_s: list[float] = field(default_factory=list)
    frame_count: int = 0
    dropped_frame_count: int = 0
    memory_mb: float = 0.0


def check_tap_count(rounds: list[RigTestRound]) -> CheckResult:
    tap_counts = [len(test_round.tap_times_s) for test_round in rounds]
    failed_rounds = [str(number) for number, count in enumerate(tap_counts, 1) if count != TAPS_PER_ROUND]
    summary = f"{sum(tap_counts)} were counted of {TAPS_PER_ROUND * len(rounds)} made"
    return CheckResult(
        "taps",
        not failed_rounds,
        f"{summary}; the count was wrong in round {', '.join(failed_rounds)}." if failed_rounds else f"{summary}.",
        "Turn Windows Ink and the double-click distance off, and try again. If the error persists, do not collect "
        "data on this rig.",
    )


def check_dropped_frames(rounds: list[RigTestRound]) -> CheckResult:
    dropped_count = sum(test_round.dropped_frame_count for test_round in rounds)
    total_count = dropped_count + sum(test_round.frame_count for test_round in rounds)
    return CheckResult(
        "frames",
        100 * dropped_count <= MAX_DROPPED_FRAME_PERCENT * total_count,
        f"{dropped_count} of {total_count} were dropped.",
        "Close other programs, pause sync and virus scans, and connect a laptop to mains power.",
    )


def check_memory_growth(rounds: list[RigTestRound]) -> CheckResult:
    first_mb, last_mb = rounds[0].memory_mb, rounds[-1].memory_mb
    return CheckResult(
        "memory",
        last_mb - first_mb <= MAX_MEMORY_GROWTH_MB,
        f"{first_mb:.0f} MB after the first round, and {last_mb:.0f} MB after the last.",
        "Update the graphics driver. If the growth persists, report it as a bug.",
    )
