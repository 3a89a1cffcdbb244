"""Parsing of numbers, and of lists of them, as spreadsheets, Python, R and JavaScript write them.

A parser raises ValueError with a clause that completes "COLUMN is 'FIELD', ...".
"""

import math
import re
from collections.abc import Iterable
from contextlib import suppress

_NUMBER = re.compile(r"[-+−]?[\d.,]*\d[\d.,]*(e[-+]?\d+)?", re.IGNORECASE)
_NUMPY_SCALAR = re.compile(r"(?:np|numpy)\.\w+\(([^()\[\]]*)\)")
_SEQUENCE_CALL = re.compile(r"(?:(?:np\.|numpy\.)?array|c)?\((.*?)(?:,\s*dtype=\w+)?\)", re.DOTALL)


def is_number(field: str) -> bool:
    """Return whether `field` has the syntax of a number with any decimal mark and thousands separator."""
    return bool(_NUMBER.fullmatch(field))


def has_decimal_commas(fields: Iterable[str]) -> bool:
    """Return whether any number in `fields` has a comma that cannot be a thousands or list separator."""
    return any(
        re.fullmatch(r"[-+−]?\d+,\d+(e[-+]?\d+)?", token, re.IGNORECASE)
        and not re.fullmatch(r"[-+−]?[1-9]\d{0,2},\d{3}", token)
        for field in fields
        if "," in field and not field.endswith(("]", ")"))
        for token in re.split(r"[\s;]+", field)
    )


def normalize_number(field: str, uses_decimal_commas: bool) -> str:
    """Convert the minus sign U+2212, which Nordic locales write, and a decimal comma to Python's syntax."""
    if uses_decimal_commas and "." in field and is_number(field):
        raise ValueError(
            "but this file also has commas in numbers, so either mark could be a thousands separator. Save it with "
            "one decimal mark and no thousands separator"
        )
    return field.replace("−", "-").replace(",", "." if uses_decimal_commas else ",")


def parse_number(field: str, uses_decimal_commas: bool = False) -> float:
    """Parse a finite number, or a list of exactly one, which is how PsychoPy logs a mouse position."""
    if field.startswith(("[", "np.", "numpy.")) and field.endswith(("]", ")")):
        first_number, *other_numbers = parse_number_list(field)
        if other_numbers:
            raise ValueError(f"which is a list of {len(other_numbers) + 1} numbers. Keep one number per field")
        return first_number
    return _parse_scalar(field, uses_decimal_commas)


def parse_number_list(field: str, uses_decimal_commas: bool = False) -> list[float]:
    """Parse a non-empty list such as "[1.5, -2]", "[[1.5] [-2.]]", "c(1.5, -2)", "1.5 -2" or "1,5 -2"."""
    source = _NUMPY_SCALAR.sub(r"\1", field)
    if call := _SEQUENCE_CALL.fullmatch(source):
        source = call[1]
    uses_decimal_commas = uses_decimal_commas and source == field and not source.startswith("[")
    items = re.findall(r"[^\s;\[\]]+" if uses_decimal_commas else r"[^\s;,\[\]]+", source)
    if not uses_decimal_commas and "." not in source and re.search(r"\d,\d+[ ;]+-?\d", source):
        raise ValueError("whose commas may be decimal marks or list separators. Use decimal points")
    if 1 < len(re.findall(r"[\[(][^\[\]()]*[\])]", source)) < len(items):
        raise ValueError("which is a list of pairs or rows. Put each coordinate in a column of its own")
    try:
        return [_parse_scalar(item, uses_decimal_commas) for item in items or [field]]
    except NotANumberError:
        raise ValueError("which is not a list of numbers. Write it as [1.5, -2], without units") from None


class NotANumberError(ValueError):
    """The field is text, which may be an undeclared missing-value code."""


def _parse_scalar(field: str, uses_decimal_commas: bool) -> float:
    text = normalize_number(field, uses_decimal_commas)
    with suppress(ValueError):
        if math.isfinite(value := float(text)) and "_" not in text:
            return value
    if re.fullmatch(r"[-+−]?\d{1,3}([.,'’\s]\d{3})+([.,]\d+)?", field):
        raise ValueError(
            "which has a thousands separator or an ambiguous decimal mark. Save the file with decimal points and no "
            "thousands separator"
        )
    raise NotANumberError("which is not a number. Enter only digits, a leading sign and a decimal mark")
