"""Decoding of text files, which are UTF-8. PyYAML decodes YAML files."""

import io
from pathlib import Path

from dbayes.conditions.errors import UserError


def decode_text(content: bytes, path: Path, hint: str = "Save it again with the encoding UTF-8.") -> str:
    """Decode the `content` of `path` as UTF-8, without its byte-order mark and with all line endings as LF.

    Raise a `UserError` that ends in `hint` if `content` is not valid UTF-8.
    """
    try:
        return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig").read()
    except UnicodeDecodeError:
        raise UserError(f"{path}: not UTF-8 text. {hint}") from None
