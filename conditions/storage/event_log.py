"""The reader for a session's event log. No result depends on it, so corruption is reported as a note, not an error."""

import re

from dbayes.conditions.errors import UserError
from dbayes.conditions.storage.log_reading import read_log
from dbayes.conditions.storage.paths import SessionFiles
from dbayes.conditions.storage.records import EventRow


def read_events(files: SessionFiles, name_filter: str = "") -> tuple[list[EventRow], list[str]]:
    """Return the readable events whose name contains `name_filter`, and notes about unreadable rows."""
    # Lines with null bytes are skipped, because a power cut can leave a zero-filled block in a file.
    line_filter = re.compile(rf"^(?!.*\0).*{name_filter}")
    try:
        rows = read_log(files.events, EventRow, line_filter).rows
    except UserError as error:
        return [], [f"The events log is not used: {error}"]
    if files.events.exists() and b"\0" in files.events.read_bytes():
        return rows, [f"{files.events.name} has corrupt rows (null bytes), which are skipped. No trial is affected."]
    return rows, []
