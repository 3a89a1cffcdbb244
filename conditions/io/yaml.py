"""The YAML reader, which reports errors by file and line.

Every scalar is read as a string and converted by the model that validates it. YAML's implicit typing would convert
`010` to 8, `1e-3` to a string and the participant ID `007` to 7.
"""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar, get_args

import yaml
from pydantic import BaseModel, ValidationError

from dbayes.conditions.errors import UserError, combine_errors, format_suggestion

MAX_FILE_SIZE_BYTES = 5_000_000
# Aliases may expand a file to this many values, or to one per character if that is more.
MIN_VALUE_LIMIT = 10_000
MAX_DEPTH = 20
NO_BREAK_SPACE = "\u00a0"
# A # that reads as part of a sentence, as in "Pen #2", "Pen # 2" or "Block # {block}".
_UNINTENDED_COMMENT = re.compile(r" +#(\S| *[{\d])")

Model = TypeVar("Model", bound=BaseModel)
# The mapping keys and list indices from the root of a document to one value.
KeyPath = tuple[str | int, ...]
# Inspects the source of one node, and returns an error message, or None if the node is valid.
NodeValidator = Callable[[yaml.Node, KeyPath], str | None]


@dataclass(frozen=True)
class Document:
    """Parsed YAML as strings, lists and dicts, with the file and line of every key."""

    data: Any
    locations: dict[KeyPath, str]

    def get_location(self, key: KeyPath) -> str:
        """Return the file and line of `key` or, if it is absent, of its nearest ancestor."""
        while key not in self.locations:
            key = key[:-1]
        return self.locations[key]

    def validate_model(self, model: type[Model], missing_key_hint: str = "Add it.") -> Model:
        """Convert the data to `model`, or raise a `UserError` with the location of each invalid value."""
        try:
            return model.model_validate(self.data)
        except ValidationError as error:
            # A misspelt key is also reported as missing; the misspelling is the cause, so it is listed first.
            # Only one missing key is listed, because omitting `extends` makes all keys missing.
            missing_key_errors = [details for details in error.errors() if details["type"] == "missing"]
            other_errors = [details for details in error.errors() if details["type"] != "missing"]
            messages = [
                f"{self.get_location(details['loc'])}: {_format_validation_error(details, model, missing_key_hint)}"
                for details in other_errors + missing_key_errors[:1]
            ]
            raise combine_errors(messages) from None


class _Decoder(yaml.reader.Reader):
    """PyYAML's decoder of UTF-8, and of UTF-16 with a byte-order mark."""

    def check_printable(self, data: str) -> None:
        """Defer this check to the parser, whose error has an offset into the decoded text."""


def read_yaml_text(path: Path) -> str:
    """Return the source of `path`, without its byte-order mark and with all line endings as LF."""
    if path.stat().st_size > MAX_FILE_SIZE_BYTES:
        raise UserError(
            f"{path}: larger than the limit of {MAX_FILE_SIZE_BYTES // 10**6} MB. Check that this is the correct file."
        )
    try:
        text = _Decoder(path.read_bytes()).buffer
    except yaml.reader.ReaderError:
        raise UserError(f"{path}: not UTF-8 text. Save it again with the encoding UTF-8.") from None
    return re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff").removesuffix("\0"))


def read_yaml(
    path: Path, validate_node: NodeValidator = lambda node, key: None, text_keys: Collection[str] = ()
) -> Document:
    """Parse `path`, calling `validate_node` on every value. The data of an empty file is None.

    Values under any of `text_keys` are free text, which is rejected if a # seems to truncate it unintentionally.
    """

    def validate_source(node: yaml.Node, key: KeyPath) -> str | None:
        is_plain_text = isinstance(node, yaml.ScalarNode) and not node.style and any(name in key for name in text_keys)
        if is_plain_text and node.value and _UNINTENDED_COMMENT.match(text, node.end_mark.index):
            return (
                f"# starts a comment, so the value would end at '{node.value}'. Put the entire text in straight quotes"
            )
        return validate_node(node, key)

    text = read_yaml_text(path)
    try:
        root = yaml.compose(text, Loader=yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        line_number = error.problem_mark.line + 1 if error.problem_mark else 1
        raise UserError(
            f"{path}, line {line_number}: not valid YAML ({error.problem}). {_get_syntax_hint(error)}"
        ) from None
    except yaml.reader.ReaderError as error:
        line_number = text.count("\n", 0, error.position) + 1
        raise UserError(
            f"{path}, line {line_number}: contains the non-printable character U+{error.character:04X}, which is "
            "common in text pasted from Word. Retype that line, and save the file as UTF-8."
        ) from None
    except RecursionError:
        raise UserError(f"{path}: nested more than {MAX_DEPTH} levels deep. Remove the extra levels.") from None
    locations: dict[KeyPath, str] = {(): str(path)}
    return Document(None if root is None else _convert_node(root, (), path, locations, validate_source), locations)


def _get_syntax_hint(error: yaml.MarkedYAMLError) -> str:
    if error.context == "while scanning a double-quoted scalar":
        return "In double quotes, a backslash starts an escape sequence. Use single quotes."
    if (mark := error.problem_mark) and mark.buffer:
        line = mark.buffer.splitlines()[mark.line]
        if re.match(r"\s*(-|\w+:)\s+\{\w+\}", line):
            return "Put text that starts with { in straight quotes."
    return (
        "Indent with spaces, not tabs or no-break spaces; put a space after each colon; put text that contains a "
        "colon in straight quotes."
    )


def _convert_node(
    node: yaml.Node, key: KeyPath, path: Path, locations: dict[KeyPath, str], validate_node: NodeValidator
) -> Any:
    """Convert `node` to strings, lists and dicts, and add the location of each descendant to `locations`."""
    max_value_count = max(MIN_VALUE_LIMIT, len(node.start_mark.buffer or ""))
    if len(key) > MAX_DEPTH or len(locations) > max_value_count:
        raise UserError(
            f"{_format_location(path, node)}: more than {max_value_count} values or {MAX_DEPTH} levels after "
            "expanding aliases (*name). Replace the aliases with their values."
        )
    if message := validate_node(node, key):
        raise UserError(f"{_format_location(path, node)}: {_format_key(key)}: {message}.")
    if isinstance(node, yaml.ScalarNode):
        if node.style is None and node.value.lower() in ("", "~", "null"):
            return None
        # Numbers pasted from a PDF or a word processor have a Unicode minus sign or an en dash.
        return re.sub(r"^[−–](?=[\d.]+$)", "-", node.value)
    if isinstance(node, yaml.SequenceNode):
        items = []
        for index, item_node in enumerate(node.value):
            locations[*key, index] = _format_location(path, item_node)
            items.append(_convert_node(item_node, (*key, index), path, locations, validate_node))
        return items
    mapping = {}
    for key_node, value_node in node.value:
        name = key_node.value.strip() if isinstance(key_node, yaml.ScalarNode) else "?"
        location = _format_location(path, key_node)
        if key == () and str(key_node.value).startswith(NO_BREAK_SPACE):
            raise UserError(
                f"{location}: '{name}' is indented with no-break spaces, which are common in text pasted from a web "
                "page or an e-mail. Replace them with ordinary spaces."
            )
        if name in mapping:
            raise UserError(f"{location}: duplicate key '{name}' (first at {locations[*key, name]}). Remove one.")
        locations[*key, name] = location
        mapping[name] = _convert_node(value_node, (*key, name), path, locations, validate_node)
    return mapping


def _format_location(path: Path, node: yaml.Node) -> str:
    return f"{path}, line {node.start_mark.line + 1}"


def _format_key(key: KeyPath) -> str:
    return ".".join(component for component in key if isinstance(component, str)) or "the file"


def _format_validation_error(details: Mapping[str, Any], model: type[BaseModel], missing_key_hint: str) -> str:
    """Format the cause and remedy of one entry of `ValidationError.errors()`."""
    key, value, error_type = details["loc"], details["input"], details["type"]
    name = _format_key(key)
    if error_type == "extra_forbidden":
        return f"unknown key '{name}'. {format_suggestion(key[-1], _list_allowed_keys(model, key[:-1]))}"
    if error_type == "missing":
        return f"'{name}' is missing. {missing_key_hint}"
    if value is None and not key:
        return "the file is empty. Restore it from a backup, or recreate it."
    if value is None:
        return f"{name} is empty. Specify a value (in quotes, if it starts with #) or remove the line."
    if error_type == "value_error":
        cause = details["ctx"]["error"]
        return f"{name}: {cause}." if key else f"{cause}."
    if error_type == "model_type":
        return f"{name} must contain 'key: value' lines, with a space after each colon."
    if error_type == "string_type" and isinstance(value, dict):
        return f"{name} must be text. Put text that contains a colon, or starts with {{, in straight quotes."
    hint = "Correct the value."
    if error_type in ("float_parsing", "int_parsing"):
        hint = "Write numbers with a decimal point and no unit or separator, and lists as [1, 2]."
    return f"{name} is {str(value)[:60]!r}. {details['msg']}. {hint}"


def _list_allowed_keys(model: type[BaseModel], parent_key: KeyPath) -> list[str]:
    for component in parent_key:
        if isinstance(component, str):
            model = _find_nested_model(model.model_fields[component].annotation)
    return list(model.model_fields)


def _find_nested_model(annotation: Any) -> type[BaseModel]:
    """Return the model class in an annotation such as `Tablet`, `Tablet | None` or `tuple[Exclusion, ...]`."""
    candidates = (annotation, *get_args(annotation))
    return next(
        candidate for candidate in candidates if isinstance(candidate, type) and issubclass(candidate, BaseModel)
    )
