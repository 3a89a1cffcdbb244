"""The exception that is shown to users without a traceback, and functions that build its message."""

from collections.abc import Iterable
from difflib import get_close_matches


class UserError(Exception):
    """An error that the user can fix. The message gives the location, the cause and the remedy.

    Examples
    --------
    >>> from dbayes.analysis import UserError, analyze
    >>> try:
    ...     analyze("nowhere")
    ... except UserError as error:
    ...     print(error)
    nowhere: no such directory. Specify the study directory (which contains 'data') or one participant's directory.
    """

    exit_code = 1


def format_suggestion(name: str, known_names: Iterable[str]) -> str:
    """Format the hint for an unknown `name`: its closest match in `known_names`, or all of them if none is close."""
    choices = list(known_names)
    matches = get_close_matches(name.lower(), choices, n=1)
    return f"Did you mean '{matches[0]}'?" if matches else f"Use one of: {', '.join(choices)}."


def combine_errors(messages: list[str], max_count: int = 8) -> UserError:
    """Combine `messages` into one error, one per line, and truncate after `max_count` of them."""
    if len(messages) > max_count:
        messages = [*messages[:max_count], f"... and {len(messages) - max_count} more."]
    return UserError("\n".join(messages))
