"""Tabulate the participants of an analysis, and the quality of their data."""

from collections.abc import Iterator

from dbayes.analysis.data.study import DesignCellData, Note
from dbayes.analysis.tables.results import Results
from dbayes.analysis.tables.rows import Output


def tabulate_participants(data: DesignCellData) -> Iterator[Output]:
    for participant_id, session in data.participants.items():
        yield Results.participants.make_row(
            participant=participant_id,
            kind=session.manifest.kind,
            order=session.manifest.order,
            excluded_from=" ".join(session.excluded_from),
            total_score=session.total_score,
            bonus=session.bonus,
            duration_min=session.duration_s / 60 if session.duration_s else None,
            **{f"{task}_trials": count for task, count in session.completed_trial_counts.items()},
        )
        for result in session.quality:
            key = {"participant": participant_id, "task": result.task, "n": result.n}
            yield Results.quality.make_row(**key, **result.metric._asdict(), flagged=result.is_flagged)
    yield from data.notes
    for task, task_data in data.tasks.items():
        if task not in data.protocol.tasks:
            continue
        if not task_data.all_trials:
            yield Note(None, f"{task} task", "Skipped: nobody has usable trials in this task.")
        elif len(task_data.all_trials) == 1:
            yield Note(None, f"{task} task", "No group results: they need two participants in this task.")
