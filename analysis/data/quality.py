"""Quality metrics of a session, fast enough to compute before the participant leaves."""

import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from dbayes.analysis.data import TRIAL_TYPES
from dbayes.analysis.data.trials import QualityMetric, compute_percentage
from dbayes.conditions.design.duration import estimate_trial_duration_s
from dbayes.conditions.design.protocol import Protocol
from dbayes.conditions.storage.records import TrialRow
from dbayes.conditions.storage.session_reading import Session
from dbayes.conditions.tasks import TaskSettings
from dbayes.conditions.tasks.base import TaskName

# A metric from fewer trials is computed but never flagged.
MIN_FLAGGED_TRIAL_COUNT = 10
FAST_RESPONSE_S = 0.3
_FAILURE_EVENT_LABELS = {
    "sound_failed": "sounds that failed to play",
    "marker_failed": "trials with a marker that failed",
}


@dataclass(frozen=True)
class QualityResult:
    """A metric that was computed from `n` trials of one task."""

    task: TaskName
    metric: QualityMetric
    n: int

    @property
    def is_flagged(self) -> bool:
        metric = self.metric
        is_low = metric.lowest is not None and metric.value < metric.lowest
        is_high = metric.highest is not None and metric.value > metric.highest
        return (is_low or is_high) and self.n >= MIN_FLAGGED_TRIAL_COUNT

    def __str__(self) -> str:
        return f"{self.task}: {self.metric.measure} {self.metric.value:z.3g} {self.metric.unit}".rstrip()


def assess_quality(session: Session) -> list[QualityResult]:
    protocol, results = session.manifest.protocol, []
    for task in protocol.task_settings:
        if rows := session.rows[task.name]:
            has_responses = not all(row.missed for row in rows)
            response_metrics = (
                TRIAL_TYPES[task.name].from_rows(rows, protocol).compute_quality_metrics() if has_responses else ()
            )
            metrics = [*response_metrics, *_compute_recording_metrics(rows, protocol, task)]
            for event, label in _FAILURE_EVENT_LABELS.items():
                if failure_count := session.count_events(event, task.name):
                    metrics.append(QualityMetric(label, failure_count, highest=0))
            if task.deadline_s:
                missed_percentage = compute_percentage([bool(row.missed) for row in rows])
                metrics.append(QualityMetric("missed deadlines", missed_percentage, "%", highest=10))
            for metric in metrics:
                results.append(QualityResult(task.name, metric, len(rows)))
    return results


def list_quality_flags(session: Session) -> list[str]:
    return [str(result) for result in assess_quality(session) if result.is_flagged]


def _compute_recording_metrics(
    rows: Sequence[TrialRow], protocol: Protocol, task: TaskSettings
) -> Iterator[QualityMetric]:
    if times_s := [row.rt_s for row in rows if row.rt_s is not None]:
        yield QualityMetric(
            f"responses faster than {FAST_RESPONSE_S} s",
            compute_percentage([rt < FAST_RESPONSE_S for rt in times_s]),
            "%",
            highest=20,
        )
    timed_rows = [row for row in rows if row.frames]
    if not timed_rows:  # imported data have no record of frames
        return
    jump_percentage = compute_percentage([bool(row.pen_jumps) for row in timed_rows])
    yield QualityMetric("trials with a pen jump", jump_percentage, "%", highest=10)

    off_screen_percentage = compute_percentage([bool(row.dots_off_screen) for row in timed_rows])
    yield QualityMetric("trials with a dot off screen", off_screen_percentage, "%", highest=25)

    dropped_count, shown_count = (
        sum(row.dropped_frames or 0 for row in timed_rows),
        sum(row.frames or 0 for row in timed_rows),
    )
    yield QualityMetric("dropped frames", 100 * dropped_count / (dropped_count + shown_count), "%", highest=1)

    frame_s = 1 / protocol.display.refresh_hz
    mistimed_percentage = compute_percentage([abs(row.timed_error_s or 0) > 1.1 * frame_s for row in timed_rows])
    yield QualityMetric("timed waits off by more than a frame", mistimed_percentage, "%", highest=5)

    repeated_rows = [row for row in timed_rows if row.attempt and row.attempt > 1]
    yield QualityMetric("trials shown again after an interruption", len(repeated_rows), highest=10)

    durations_s = [
        next_row.onset_s - row.onset_s
        for row, next_row in pairwise(timed_rows)
        if row.sitting == next_row.sitting and row.onset_s and next_row.onset_s
    ]
    expected_s = estimate_trial_duration_s(protocol, task)
    if durations_s and expected_s:
        ratio = statistics.median(durations_s) / expected_s
        yield QualityMetric("median trial length, real ÷ planned", ratio, lowest=0.4, highest=2.5)
