"""The summary, backup and analysis that follow a sitting."""

import sys
from pathlib import Path

from dbayes.analysis.data.quality import list_quality_flags
from dbayes.conditions.formatting import format_count
from dbayes.conditions.storage.paths import SessionFiles, read_manifest
from dbayes.conditions.storage.payment import format_payment
from dbayes.conditions.storage.psych_ds import update_dataset_description
from dbayes.conditions.storage.session_reading import read_session
from dbayes.experiment.cli.command_log import log
from dbayes.experiment.cli.maintenance import back_up_if_configured
from dbayes.experiment.cli.terminal import print_list


def format_resume_command(files: SessionFiles, session: str | None) -> str:
    command = f'dbayes run --participant {files.participant} --data "{files.study_directory}" --resume'
    return f"{command} --session {session}" if session else command


def finalize_sitting(files: SessionFiles) -> Path | None:
    """Print the summary, update the backup and analyse the session.

    Return the report's path, or None if none was written. The logs are already closed, so a failure here cannot corrupt
    them.
    """
    session = read_session(files, read_manifest(files.manifest))
    is_lab = session.manifest.kind == "lab"
    print(f"Saved in {files.directory}: {session.progress}.")
    if is_lab:
        print_list("About the logs:", session.notes)
        print(f"{'Payment so far' if session.unfinished_tasks else 'Payment'}: {format_payment(session)}.")
        quality_flags = list_quality_flags(session)
        print_list("Quality flags; ask the participant about these before they leave:", quality_flags)
        print("" if quality_flags else "Quality: nothing is flagged.")
        if session.unfinished_tasks:
            print(f"To resume, run the same ID again, or run: {format_resume_command(files, session.manifest.session)}")
        elif remaining_session_count := len(session.manifest.session_order[files.session_number :]):
            print(
                f"They have {format_count(remaining_session_count, 'session')} still to come. Run the same ID again "
                "then."
            )
    update_dataset_description(files.study_directory)
    back_up_if_configured(files.study_directory)
    if not session.all_rows:
        return None
    try:
        from dbayes.experiment.cli.analyze import run_analysis

        return run_analysis(files.directory, quiet=is_lab)
    except Exception as error:
        log.exception("The analysis after the sitting failed")
        print(
            f'The data are saved, but the analysis failed: {error}\nTo retry: dbayes analyze "{files.directory}"',
            file=sys.stderr,
        )
        return None
