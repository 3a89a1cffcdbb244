"""Detect one participant's trials that were imported under two IDs, or as two sessions."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from dbayes.conditions.formatting import format_list
from dbayes.conditions.storage.records import TrialRow

# The dots and the response of a task's first answered trials.
Fingerprint = tuple[tuple[float, ...], ...]
_TRIAL_COUNT = 10
# With shared stimuli, two people who hardly vary their response can agree by chance.
_MIN_DISTINCT_RESPONSE_COUNT = 4


def compute_fingerprint(rows: Sequence[TrialRow]) -> Fingerprint:
    """Return the fingerprint of one task's `rows`, which is empty if they are too few or too uniform."""
    answered_rows = islice((row for row in rows if not row.missed), _TRIAL_COUNT)
    fingerprint = tuple((getattr(row, row.response_column), *row.sample_y_mm) for row in answered_rows)
    return fingerprint if len({response for response, *_ in fingerprint}) >= _MIN_DISTINCT_RESPONSE_COUNT else ()


def describe_duplicates(fingerprints: Iterable[tuple[str, str | None, Fingerprint]]) -> Iterator[str]:
    """Name the sessions that share a fingerprint. Each item is a participant ID, a session and a fingerprint."""
    labels_by_fingerprint = defaultdict(list)
    for participant_id, session, fingerprint in fingerprints:
        if fingerprint:
            labels_by_fingerprint[fingerprint].append(f"{participant_id} in {session}" if session else participant_id)
    for labels in dict.fromkeys(tuple(labels) for labels in labels_by_fingerprint.values() if len(labels) > 1):
        yield (
            f"{format_list(labels, 'and')} begin with the same dots and the same responses, so one person's trials "
            "may be counted more than once. List each copy in exclusions.yaml."
        )
