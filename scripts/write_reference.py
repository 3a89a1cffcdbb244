"""Generate the manual's two reference pages from the pydantic models. A test checks that they are up to date."""

import re
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from dbayes.analysis.tables.results import TABLES
from dbayes.conditions.design.protocol import Protocol
from dbayes.conditions.design.protocol_files import BUNDLED_PROTOCOL_DIRECTORY
from dbayes.conditions.storage.manifest import Manifest
from dbayes.conditions.storage.records import DecisionRow, EstimationRow, EventRow, MarkerRow, PenRow, Row, TrialRow
from dbayes.conditions.storage.rig import Rig, Tablet

DOCS_DIRECTORY = Path(__file__).parent.parent / "docs"
NOTICE = "<!-- Made by scripts/write_reference.py. Change the models or paper.yaml, then run it. -->\n"


def format_table(headers: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [headers, ["---"] * len(headers), *rows]) + "\n"


def format_allowed_values(schema: dict[str, Any]) -> str:
    if "anyOf" in schema:
        return ", or ".join(map(format_allowed_values, schema["anyOf"]))
    if "enum" in schema:
        return " / ".join(schema["enum"])
    if "prefixItems" in schema:
        return "[number, number]"
    if schema["type"] == "array":
        return f"list of: {format_allowed_values(schema['items'])}"
    operators = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤"}
    bounds = ", ".join(f"{operator} {schema[key]:.10g}" for key, operator in operators.items() if key in schema)
    type_labels = {
        "string": "text",
        "boolean": "true / false",
        "integer": "whole number",
        "object": "names and changes",
    }
    return f"{type_labels.get(schema['type'], schema['type'])} {bounds}".strip()


def format_protocol_reference() -> str:
    """Format the protocol reference. Types and bounds come from the models; values and descriptions from paper.yaml."""
    schema, path = Protocol.model_json_schema(), [""] * 3
    sections: dict[str, list[list[str]]] = {}
    for line in (BUNDLED_PROTOCOL_DIRECTORY / "paper.yaml").read_text(encoding="utf-8").splitlines():
        if not (match := re.fullmatch(r"( {0,4})(\w+):(.*?)(?: +# (.*))?", line)):
            continue
        depth, node = len(match[1]) // 2, schema
        path[depth] = match[2]
        for key in path[: depth + 1]:
            node = node.get("properties", {}).get(key, {})
            node = schema["$defs"][node["$ref"].rpartition("/")[2]] if "$ref" in node else node
        if node and "properties" not in node:
            value = "" if path[0] == "text" else f"`{match[3].strip()}`"
            row = [
                f"`{'.'.join(path[: depth + 1])}`",
                value,
                format_allowed_values(node).replace("hand_made", "a file"),
                match[4],
            ]
            sections.setdefault(path[0] if depth else "The whole study", []).append(row)
    intro = (
        "# Protocol reference\n\nEvery key, with its value in [`paper`](../conditions/protocols/paper.yaml), which "
        "also holds the sentences.\n[Designing a study](designing.md) shows how to change them. `extends` names the "
        "protocol to start from,\nand `name` labels the protocol (by default, with its file's name). *(ours)* marks a "
        "choice on which the paper is silent.\n"
    )
    headers = ["Key", "In `paper`", "Allowed", "Meaning"]
    return NOTICE + intro + "".join(f"\n## {name}\n\n{format_table(headers, rows)}" for name, rows in sections.items())


def format_field_table(model: type[BaseModel], excluded_fields: Any = ()) -> str:
    fields: dict[str, Any] = {name: field for name, field in model.model_fields.items() if name not in excluded_fields}
    if not issubclass(model, Row):
        return format_table(["Key", "Meaning"], [[f"`{name}`", field.description] for name, field in fields.items()])
    rows = [[f"`{name}`", model.get_unit(name), field.description] for name, field in fields.items()]
    return format_table(["Column", "Unit", "Meaning"], rows)


def format_data_dictionary() -> str:
    results = [
        [f"`{spec.name}.csv`", spec.description, " ".join(f"`{name}`" for name in spec.columns)] for spec in TABLES
    ]
    sections = {
        "Both trial logs": format_field_table(TrialRow),
        "The estimation log also has": format_field_table(EstimationRow, TrialRow.model_fields),
        "The decision log also has": format_field_table(DecisionRow, TrialRow.model_fields),
        "The pen trace": "One row a frame.\n\n" + format_field_table(PenRow),
        "The events log": format_field_table(EventRow),
        "The markers log": format_field_table(MarkerRow),
        "The manifest": format_field_table(Manifest),
        "A rig profile": f"{format_field_table(Rig)}\nUnder `tablet`:\n\n{format_field_table(Tablet)}",
        "Result tables": (
            "`level` is `participant` or `group`. `n` counts a participant's trials or a group's participants.\n"
            "`low` and `high` bound a 95 % interval. An empty cell is a value that the data do not give.\n\n"
            + format_table(["Table", "Holds", "Columns"], results)
        ),
    }
    intro = "# Data dictionary\n\n[Study folders](study-folders.md) says where these files are and how they are read.\n"
    return NOTICE + intro + "".join(f"\n## {title}\n\n{body}" for title, body in sections.items())


PAGES = {
    DOCS_DIRECTORY / "protocol-reference.md": format_protocol_reference,
    DOCS_DIRECTORY / "data-dictionary.md": format_data_dictionary,
}

if __name__ == "__main__":
    for page, format_page in PAGES.items():
        page.write_text(format_page(), encoding="utf-8", newline="\n")
