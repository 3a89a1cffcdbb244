"""Print the summary of an analysis."""

from dbayes.analysis.report.summary import format_notes, format_quality_flags, format_scope, group_findings
from dbayes.analysis.tables.results import Results
from dbayes.experiment.cli.terminal import print_list

MAX_LINE_COUNT = 8


def print_summary(results: Results) -> None:
    print(format_scope(results))
    print_list("Quality flags", _truncate_lines(format_quality_flags(results), "quality.csv"))
    for heading, sentences in group_findings(results).items():
        print_list(heading or "Findings (95% intervals in brackets)", sentences)
    print_list("Skipped, excluded or irregular", _truncate_lines(format_notes(results), "notes.csv"))
    print(flush=True)


def _truncate_lines(lines: list[str], table_file_name: str) -> list[str]:
    if len(lines) <= MAX_LINE_COUNT:
        return lines
    return [*lines[:MAX_LINE_COUNT], f"... and {len(lines) - MAX_LINE_COUNT} more in tables/{table_file_name}."]
