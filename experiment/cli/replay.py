"""`dbayes replay`: show a logged trial, or verify a session's logs against its pen trace."""

from pathlib import Path

from dbayes.conditions.errors import UserError, combine_errors
from dbayes.conditions.storage.inventory import read_existing_inventory
from dbayes.conditions.storage.session_reading import Session, read_session
from dbayes.experiment.cli.arguments import parse_task_name
from dbayes.experiment.replay.playback import ReplayTimeline, play_in_window, save_gif, save_strip
from dbayes.experiment.replay.trials import replay_trials
from dbayes.experiment.tasks import TASKS

WRITERS_BY_SUFFIX = {".png": save_strip, ".gif": save_gif}


def run_replay(
    path: Path,
    participant_id: str | None,
    session_name: str | None,
    task: str | None,
    trial: int,
    output_path: Path | None,
    verify: bool,
) -> None:
    session = _select_session(path, participant_id, session_name)
    if verify:
        _verify_session(session)
        return
    protocol = session.manifest.protocol
    default_task = [name for name in TASKS if name in protocol.tasks][-1]
    task_name = parse_task_name(task or default_task, protocol)
    if output_path and output_path.suffix.lower() not in WRITERS_BY_SUFFIX:
        raise UserError(f"--out {output_path}: the file extension must be .png (image strip) or .gif (animation).")
    from dbayes.experiment.replay.model_annotations import make_model_annotations  # the models are slow to import

    (replay,) = replay_trials(session, task_name, [trial])
    timeline = ReplayTimeline(replay, make_model_annotations(session, replay))
    if output_path:
        output_path.parent.mkdir(parents=True, exist_ok=True)
        WRITERS_BY_SUFFIX[output_path.suffix.lower()](timeline, output_path)
        print(f"Saved {output_path}.")
    else:
        print("Press any key in the window to close it.")
        play_in_window(timeline)


def _select_session(path: Path, participant_id: str | None, session_name: str | None) -> Session:
    inventory = read_existing_inventory(path)
    participant_ids = [*inventory.participant_ids, *(files.participant for files in inventory.manifest_errors)]
    if participant_id is None and len(participant_ids) != 1:
        raise UserError(f"{path}: --participant is required (participants: {', '.join(participant_ids) or 'none'}).")
    sessions = inventory.get_sessions(participant_id or participant_ids[0])
    matching_sessions = [stored for stored in sessions if session_name in (None, stored.manifest.session)]
    if len(matching_sessions) != 1:
        session_names = ", ".join(stored.manifest.session or "none" for stored in sessions)
        raise UserError(f"{path}: --session must select exactly one session (sessions: {session_names}).")
    return read_session(*matching_sessions[0])


def _verify_session(session: Session) -> None:
    errors = []
    for task in session.manifest.protocol.tasks:
        for replay in replay_trials(session, task, [row.trial for row in session.rows[task]]):
            if columns := ", ".join(replay.mismatched_columns):
                log_path = session.files.get_trial_log_path(task)
                errors.append(f"{log_path}: trial {replay.logged_row.trial} differs from its pen trace in {columns}.")
    if errors:
        raise combine_errors(errors)
    print(f"The pen trace gives the logged row for all {len(session.all_rows)} trials.")
