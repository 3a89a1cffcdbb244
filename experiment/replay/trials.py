"""Reconstruction of trials from a logged pen trace."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from dbayes.conditions.errors import UserError
from dbayes.conditions.storage.pen_trace import read_pen_trace
from dbayes.conditions.storage.records import PenRow, TrialRow, compute_total_score
from dbayes.conditions.storage.session_reading import Session
from dbayes.conditions.storage.stimuli import read_stimuli
from dbayes.conditions.tasks.base import TaskName
from dbayes.experiment.engine.pen_log import parse_input_state
from dbayes.experiment.engine.scene import Frame, Scene
from dbayes.experiment.engine.task import AnyTask
from dbayes.experiment.tasks import TASKS


class TimedScene(NamedTuple):
    time_s: float
    scene: Scene


@dataclass(frozen=True)
class Replay:
    """One replayed trial: its logged row, the row recomputed from its pen trace, and its scenes."""

    task: AnyTask
    logged_row: TrialRow
    replayed_row: TrialRow
    scenes: list[TimedScene]

    @property
    def mismatched_columns(self) -> list[str]:
        """The columns in which the two rows differ. Empty logged values are skipped: the log may predate the column."""
        replayed_record = dict(self.replayed_row)
        return [column for column, value in self.logged_row if value is not None and value != replayed_record[column]]


def replay_trials(session: Session, task_name: TaskName, trial_numbers: Iterable[int]) -> Iterator[Replay]:
    manifest, trial_numbers = session.manifest, list(trial_numbers)
    if manifest.seed is None:
        raise UserError(f"Participant {manifest.participant} was imported, and has no pen trace to replay.")
    rows = {row.trial: row for row in session.rows[task_name]}
    trace = read_pen_trace(session.files, task_name, trial_numbers)
    schedule = read_stimuli(session.files, manifest)[task_name, False]
    # Each sitting may have had its own rig and frame rate.
    task_by_sitting = {
        sitting_number: TASKS[task_name](manifest.protocol, sitting.rig, sitting.frame_s, schedule)
        for sitting_number, sitting in enumerate(manifest.sittings, 1)
    }
    for trial in trial_numbers:
        if trial not in rows:
            raise UserError(
                f"Participant {manifest.participant} has no {task_name} trial {trial}; {len(rows)} trials are logged."
            )
        total_score = compute_total_score(row for row in rows.values() if row.trial < trial)
        replay = _replay_trial(
            task_by_sitting[rows[trial].sitting or 1], rows[trial], trace.get(trial, []), total_score
        )
        if replay is None:
            raise UserError(
                f"{session.files.pen} has an incomplete trace for {task_name} trial {trial}. "
                "Restore the file from a backup. If the file is intact, the trial ended with a press on the start "
                "square or before the pen position was known: exclude the trial."
            )
        yield replay


def _replay_trial(task: AnyTask, logged_row: TrialRow, trace: list[PenRow], total_score: float) -> Replay | None:
    """Send `trace` through the trial code. Return None if the trace ends before the response."""
    input_states = [parse_input_state(frame) for frame in trace if frame.phase in task.phases]
    if not input_states:
        return None
    index, frames, scenes = logged_row.trial - 1, [], []
    scene_generator = task.collect_response(index, input_states[0], total_score)
    scene = next(scene_generator)
    for input_state in input_states:
        frames.append(Frame(scene.phase, input_state))
        scenes.append(TimedScene(input_state.flip_s, scene))
        try:
            scene = scene_generator.send(input_state)
        except StopIteration as stop:
            identity = logged_row.model_dump(include={"participant", "group", "session", "sitting", "attempt"})
            replayed_row = task.make_row(index, stop.value, frames, **identity)
            if outcome := task.show_outcome(replayed_row, total_score + compute_total_score([replayed_row])):
                scenes.append(TimedScene(input_state.flip_s + task.frame_s, next(outcome)))
            return Replay(task, logged_row, replayed_row, scenes)
    return None
