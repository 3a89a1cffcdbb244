"""Formatting of numbers and lists for display."""

from collections.abc import Iterable


def format_number(value: float, spec: str = ".10g") -> str:
    """Format `value` with a Unicode minus sign (U+2212). Negative zero is formatted as zero."""
    return format(value, f"z{spec}").replace("-", "−")


def format_list(items: Iterable[object], conjunction: str = "or") -> str:
    """Join `items` with commas and a final `conjunction`, as in "3, 12 or 100"."""
    *leading_items, last_item = (format_number(item) if isinstance(item, float) else str(item) for item in items)
    if not leading_items:
        return last_item
    return f"{', '.join(leading_items)} {conjunction} {last_item}"


def format_count(count: int, noun: str) -> str:
    """Format `count` with the singular or plural of `noun`, as in "1 block" and "5 blocks"."""
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"
