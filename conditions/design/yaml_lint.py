"""Detection of YAML that is syntactically valid, but would not be parsed as the protocol's author intended."""

import re
import unicodedata

import yaml

from dbayes.conditions.io.yaml import KeyPath


def lint_yaml_node(node: yaml.Node, key: KeyPath) -> str | None:
    """Return the cause and remedy of a probable typing error in `node`, or None if there is none."""
    if isinstance(node, yaml.SequenceNode) and node.flow_style:
        return _find_thousands_separator_error(_get_source(node))
    if not isinstance(node, yaml.ScalarNode):
        return None
    if control_characters := [char for char in node.value if unicodedata.category(char) == "Cc" and char != "\n"]:
        description = "a tab" if control_characters[0] == "\t" else "a control character"
        if node.style == '"' and "\\" in _get_source(node):
            return f"in double quotes, a backslash and the next letter are parsed as {description}. Use single quotes"
        return f"the value contains {description}, which cannot be displayed. Use spaces"
    if node.style:
        return None
    if re.fullmatch("[“”„‘’].*[“”‘’]", node.value):
        return "the curly quotes would be parsed as part of the value. Use straight quotes"
    return None


def _find_thousands_separator_error(source: str) -> str | None:
    """Detect a thousands separator in a flow sequence, as in [5, 1,000] or [1,000]. [5,100] is two numbers."""
    for number in re.findall(r"\d+,\d{3}\b(?!\.)", source):
        if ",0" in number or ", " in source:
            return (
                f"{number} would be parsed as two numbers. Write {number.replace(',', '')}, or add a space after the "
                "comma"
            )
    return None


def _get_source(node: yaml.Node) -> str:
    return str(node.start_mark.buffer)[node.start_mark.pointer : node.end_mark.pointer]
