"""Execution of one sitting: pages, practice and trials, starting from the first unlogged trial."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from itertools import groupby

from dbayes.calibration.geometry import get_pen_gain
from dbayes.conditions.errors import UserError
from dbayes.conditions.storage.event_log import read_events
from dbayes.conditions.storage.manifest import EndReason, Sitting
from dbayes.conditions.storage.payment import format_payment
from dbayes.conditions.storage.records import EventRow, TrialRow, compute_total_score
from dbayes.conditions.storage.rig import Rig
from dbayes.conditions.storage.session_reading import Session, format_progress, read_trials
from dbayes.conditions.storage.session_writing import SessionWriter
from dbayes.conditions.storage.software import get_software_versions
from dbayes.conditions.tasks.base import TaskName
from dbayes.experiment.engine.frame_loop import FOCUS_LOST, FrameLoop, FrontEnd, SessionStopped, TrialInterrupted
from dbayes.experiment.engine.markers import MarkerHook, MarkerSender
from dbayes.experiment.engine.pages import Pages
from dbayes.experiment.engine.prompts import Prompts
from dbayes.experiment.engine.recorder import BETWEEN_TRIALS, Recorder, TrialKey
from dbayes.experiment.engine.scene import SceneGenerator, compute_last_flip_s
from dbayes.experiment.engine.task import AnyTask


@dataclass(frozen=True)
class Apparatus:
    """The hardware of a sitting. `overrides` names the failed pre-flight checks that were overridden."""

    front_end: FrontEnd
    rig: Rig
    vsync: bool = False
    overrides: tuple[str, ...] = ()
    # Returns the number of playback failures since the previous call.
    pop_sound_failure_count: Callable[[], int] = lambda: 0
    marker_hooks: Sequence[MarkerHook] = ()
    get_pen_margin_s: Callable[[], float | None] = lambda: None


class SessionRunner:
    def __init__(self, writer: SessionWriter, apparatus: Apparatus) -> None:
        self._writer = writer
        self._apparatus = apparatus
        self._protocol = writer.manifest.protocol
        self._markers = MarkerSender(apparatus.marker_hooks, writer.manifest.participant)
        on_onset = self._markers.send_marker if apparatus.marker_hooks else None
        self._frame_loop = FrameLoop(apparatus.front_end, self._protocol.pen.double_tap_s, on_onset)
        self._pages = Pages(self._protocol, apparatus.rig, apparatus.front_end.frame_s)
        self._prompts = Prompts(self._frame_loop, self._pages, self._protocol.text)
        self._recorder = Recorder(writer, self._frame_loop, self._prompts, self._markers)
        self._rows = self._read_logged_rows(practice=False)
        self._practice_rows = self._read_logged_rows(practice=True)
        self._stimuli = writer.load_stimuli()
        self._previous_events, _notes = read_events(writer.files)
        shown_events = [event for event in self._previous_events if event.event == "shown"]
        self._attempt_counts = Counter((event.task, event.trial, bool(event.practice)) for event in shown_events)

    def run_sitting(self, task_types: list[type[AnyTask]]) -> EndReason:
        text = self._protocol.text
        is_resumed = any(self._rows.values()) or any(self._practice_rows.values())
        self._writer.begin_sitting(self._make_sitting(), self._format_progress())
        self._markers.sitting = self._writer.sitting_number
        end_reason: EndReason = "finished"
        try:
            for template in [text.resumed] if is_resumed else text.welcome:
                self._show_page(partial(self._pages.show_page, template))
            for task_type in task_types:
                self._run_task(task_type)
        except SessionStopped as stop:
            end_reason = stop.end_reason
        self._end_sitting(end_reason)
        if end_reason in ("finished", "quit"):
            self._show_closing_page()
        return end_reason

    def _run_task(self, task_type: type[AnyTask]) -> None:
        for template in self._protocol.get_task(task_type.name).get_instruction_pages(self._protocol.text):
            self._show_page(partial(self._pages.show_page, template))
        rig, frame_s = self._apparatus.rig, self._apparatus.front_end.frame_s
        if not self._rows[task_type.name]:
            practice_task = task_type(self._protocol, rig, frame_s, self._stimuli[task_type.name, True], practice=True)
            self._run_blocks(practice_task, self._practice_rows[task_type.name])
        self._run_blocks(
            task_type(self._protocol, rig, frame_s, self._stimuli[task_type.name, False]), self._rows[task_type.name]
        )

    def _run_blocks(self, task: AnyTask, rows: list[TrialRow]) -> None:
        """Run the trials that are missing from `rows`, and append their rows to it."""
        logged_indices = {row.trial - 1 for row in rows}
        remaining_indices = [index for index in range(len(task.schedule)) if index not in logged_indices]
        for block, indices in groupby(remaining_indices, key=lambda index: int(task.schedule.block[index])):
            if task.practice:
                self._show_page(partial(self._pages.show_practice_intro, task.settings))
            else:
                self._show_page(partial(self._pages.show_block_intro, task.settings, block))
            for index in indices:
                self._run_trial(task, index, rows)

    def _run_trial(self, task: AnyTask, index: int, rows: list[TrialRow]) -> None:
        row = None
        while row is None:
            try:
                row = self._run_attempt(task, index, compute_total_score(rows))
            except TrialInterrupted as interruption:
                self._handle_interruption(interruption)
        if violation := row.find_protocol_violation(self._protocol):
            raise RuntimeError(f"row of trial {row.trial} violates the protocol: {violation}")
        rows.append(row)
        # Write the row before the outcome is shown, so that quitting cannot undo a penalty.
        self._recorder.save_trial(task.name, row)
        if outcome := task.show_outcome(row, compute_total_score(rows)):
            try:
                self._frame_loop.run_scenes(outcome)
            except TrialInterrupted as interruption:
                self._handle_interruption(interruption)
        for _ in range(self._apparatus.pop_sound_failure_count()):
            self._recorder.save_event("sound_failed")

    def _run_attempt(self, task: AnyTask, index: int, total_score: float) -> TrialRow:
        trial_id = (task.name, index + 1, task.practice)
        attempt = self._attempt_counts[trial_id] + 1

        self._markers.set_trial(task.name, index + 1, task.practice, task.get_condition(index))
        # Defer file writes and texture uploads to the blank phase, where they cannot delay a stimulus.
        self._frame_loop.run_scenes(task.show_blank(end_time_s=0))
        blank_end_s = compute_last_flip_s(self._frame_loop.input_state.flip_s, task.settings.blank_s, task.frame_s)
        self._recorder.set_trial(TrialKey(task.name, index + 1, attempt, task.practice))
        self._frame_loop.front_end.preload_drawables(task.get_preload_drawables(total_score))
        self._frame_loop.run_scenes(task.show_blank(end_time_s=blank_end_s))
        self._recorder.save_event("shown")
        self._attempt_counts[trial_id] = attempt

        first_frame_index = len(self._frame_loop.frames)
        response = self._frame_loop.run_scenes(task.collect_response(index, self._frame_loop.input_state, total_score))
        frames = self._frame_loop.frames[first_frame_index:]
        if (press := self._frame_loop.input_state.press) and not response.get("missed"):
            self._markers.send_marker("answered", press.time_s)
        manifest = self._writer.manifest
        identity = {"participant": manifest.participant, **manifest.design_cell._asdict()}
        return task.make_row(index, response, frames, **identity, sitting=self._writer.sitting_number, attempt=attempt)

    def _show_page(self, make_page: Callable[[], SceneGenerator[None]]) -> None:
        """Show a page, restarting it after each pause. `make_page` is a factory because a generator cannot restart."""
        self._recorder.set_trial(BETWEEN_TRIALS)
        self._markers.set_trial(None, None, practice=False, condition={})
        while True:
            try:
                return self._frame_loop.run_scenes(make_page())
            except TrialInterrupted as interruption:
                self._handle_interruption(interruption)

    def _handle_interruption(self, interruption: TrialInterrupted) -> None:
        self._recorder.save_event("focus_lost" if interruption.key == FOCUS_LOST else "paused")
        self._prompts.handle_interruption(interruption.key)

    def _show_closing_page(self) -> None:
        self._frame_loop.on_onset = None  # the logs are closed, and every marker that is sent must be logged
        scored_rows = [row for rows in self._rows.values() for row in rows if row.points is not None]
        is_lab = self._writer.manifest.kind == "lab"
        page = self._pages.show_closing_page(
            compute_total_score(scored_rows) if scored_rows else None, needs_experimenter=is_lab
        )
        with suppress(SessionStopped):
            self._frame_loop.run_scenes(page, interrupt_keys=())

    def _read_logged_rows(self, practice: bool) -> dict[TaskName, list[TrialRow]]:
        rows_by_task = {}
        for task in self._protocol.tasks:
            rows_by_task[task], _notes = read_trials(self._writer.files, self._writer.manifest, task, practice)
        return rows_by_task

    def _format_progress(self) -> str:
        return format_progress(self._protocol, self._rows)

    def _make_sitting(self) -> Sitting:
        apparatus = self._apparatus
        return Sitting(
            started=datetime.now().astimezone().isoformat(timespec="seconds"),
            rig=apparatus.rig,
            software=get_software_versions(),
            frame_s=apparatus.front_end.frame_s,
            vsync=apparatus.vsync,
            pen_gain=get_pen_gain(apparatus.rig, self._protocol.pen.gain),
            pen_margin_s=apparatus.get_pen_margin_s(),
            overrides=apparatus.overrides,
        )

    def _end_sitting(self, end_reason: EndReason) -> None:
        try:
            self._finalize_logs(self._writer, end_reason)
        except OSError as error:
            raise self._save_to_recovery(end_reason, error) from None

    def _finalize_logs(self, writer: SessionWriter, end_reason: EndReason) -> None:
        self._recorder.flush_pending_data(writer)
        writer.end_sitting(
            end_reason, self._frame_loop.input_state.flip_s, self._format_progress(), self._apparatus.get_pen_margin_s()
        )

    def _save_to_recovery(self, end_reason: EndReason, error: OSError) -> UserError:
        """Write the unsaved data to the recovery directory, and return the error to raise.

        The payment is computed from memory, because the participant must be paid before the study is writable again.
        """
        files, manifest = self._writer.files, self._writer.manifest
        try:
            recovery_writer = self._writer.open_recovery_writer()
            self._finalize_logs(recovery_writer, end_reason)
            recovery_message = (
                f"No data are lost: the unsaved rows are in {recovery_writer.files.directory}. When the study "
                "directory is writable again, run on this computer:\n"
                f'  dbayes repair --data "{files.study_directory}"'
            )
        except OSError:
            recovery_message = (
                "No recovery directory is writable either. If the last trial was not saved, --resume repeats it."
            )
        error_event = EventRow(
            sitting=self._writer.sitting_number,
            time_s=self._frame_loop.input_state.flip_s,
            event="cannot_save",
            task=None,
            practice=0,
        )
        session = Session(files, manifest, self._rows, notes=[], events=[*self._previous_events, error_event])
        return UserError(
            f"Cannot write to {files.directory} ({error.strerror}). {recovery_message}\n"
            f"Progress: {session.progress}. Payment: {format_payment(session)}."
        )
