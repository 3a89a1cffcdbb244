"""The summary of an analysis, for the terminal and the top of the report."""

from dbayes.analysis.hypotheses.base import HypothesisResult
from dbayes.analysis.labels import capitalize_first, format_cell_title
from dbayes.analysis.tables.results import Results


def format_scope(results: Results) -> str:
    study = results.full_study
    first_id, *other_ids = study.participants
    subject = f"{len(study.participants)} participants" if other_ids else f"Participant {first_id}"
    kinds = " and ".join(sorted(set(results.participants.kind)))
    tasks = dict.fromkeys(task for data in study.cells for task in data.protocol.tasks)
    included_ids = {task: {key for data in study.cells for key in data.tasks[task].included_trials} for task in tasks}
    counts = ", ".join(f"{task} N = {len(participant_ids)}" for task, participant_ids in included_ids.items())
    return f"{subject} ({kinds}; protocol '{study.design.name}'; {counts}; {results.options.name} analysis)"


def group_findings(results: Results) -> dict[str, list[str]]:
    """Map each heading to its sentences. Findings that span the design cells have the heading ""."""
    sources = {"": results} | {
        format_cell_title(cell_results.study.cell): cell_results for cell_results in results.parts
    }
    sentences = {
        heading: [result.sentence for result in source.get_outputs(HypothesisResult)]
        for heading, source in sources.items()
    }
    return {heading: lines for heading, lines in sentences.items() if lines}


def format_quality_flags(results: Results) -> list[str]:
    return [
        f"{_append_session(participant_id, data.cell.session)}: {result}"
        for data in results.full_study.cells
        for participant_id, session in data.participants.items()
        for result in session.quality
        if result.is_flagged
    ]


def format_notes(results: Results) -> list[str]:
    """Format one line per distinct note, with the participants that it applies to."""
    lines = []
    for (analysis, note), rows in results.notes.groupby(["analysis", "note"], sort=False):
        heading = analysis if "." in analysis else capitalize_first(analysis)
        if subjects := [
            subject for row in rows.fillna("").to_dict("records") if (subject := _format_note_subject(row))
        ]:
            applies_to_all = len(set(subjects)) == len(results.participants) > 3
            heading += " (everyone)" if applies_to_all else f" ({', '.join(subjects)})"
        lines.append(f"{heading}: {note}")
    return lines


def _format_note_subject(note: dict[str, str]) -> str:
    return _append_session(note["participant"] or note.get("group", ""), note.get("session"))


def _append_session(subject: str, session: str | None) -> str:
    return f"{subject} in {session}" if subject and session else subject or session or ""
