"""Protocol files: lookup by name or path, resolution of the `extends` chain, and serialization."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from dbayes.conditions.design.protocol import Protocol, deep_merge, derive_custom_trial_conditions
from dbayes.conditions.design.validation import validate_design
from dbayes.conditions.design.yaml_lint import lint_yaml_node
from dbayes.conditions.errors import UserError, format_suggestion
from dbayes.conditions.io.yaml import MAX_FILE_SIZE_BYTES, Document, KeyPath, read_yaml
from dbayes.conditions.stimuli.custom_trials import read_custom_trials
from dbayes.conditions.tasks.base import MAX_TRIAL_COUNT

BUNDLED_PROTOCOL_DIRECTORY = Path(__file__).parent.parent / "protocols"
MAX_EXTENDS_DEPTH = 10


def list_bundled_protocols() -> list[str]:
    return sorted(path.stem for path in BUNDLED_PROTOCOL_DIRECTORY.glob("*.yaml"))


def load_protocol(source: str | Path) -> Protocol:
    """Load and validate a protocol. `source` is a bundled name, such as "paper", or the path of a YAML file."""
    path = _find_protocol_file(str(source), Path(), "")
    document = _resolve_extends(path, ())
    with suppress(ValidationError):  # `validate_model` reports an invalid inline custom trial with its location.
        document = Document(derive_custom_trial_conditions(document.data), document.locations)
    protocol = document.validate_model(Protocol, "Add it, or start the file with 'extends: paper'.")
    validate_design(protocol, document)
    # A study's protocol file and every manifest contain the custom trials. YAML's indentation needs the margin.
    if (size_bytes := len(protocol.model_dump_json())) > (max_size_bytes := 0.8 * MAX_FILE_SIZE_BYTES):
        raise UserError(
            f"{path}: with its trial files, the protocol takes {size_bytes / 1e6:.1f} MB, over the limit of "
            f"{max_size_bytes / 1e6:g} MB. Use fewer trials, or round their dots to 0.01 mm."
        )
    return protocol


def format_protocol_yaml(protocol: Protocol) -> str:
    """Serialize `protocol` as its differences from `paper`. The file loads from any directory."""
    settings = protocol.model_dump(mode="json")
    if protocol.display.font and Path(protocol.display.font).is_file():
        settings["display"]["font"] = str(Path(protocol.display.font).resolve())
    overrides = _compute_overrides(load_protocol("paper").model_dump(mode="json"), settings)
    data = {"extends": "paper", "name": protocol.name} | overrides
    header_comment = "# This study's protocol. After changing it, run: dbayes check --preview\n"
    return header_comment + yaml.safe_dump(data, sort_keys=False, allow_unicode=True, width=1000)


def _compute_overrides(base: Any, target: Any) -> Any:
    """Compute the overrides for which `deep_merge(base, overrides) == target`."""
    if isinstance(base, dict) and isinstance(target, dict):
        return {
            key: _compute_overrides(base.get(key), value) for key, value in target.items() if value != base.get(key)
        }
    return target


def _find_protocol_file(source: str, directory: Path, error_prefix: str) -> Path:
    if source in list_bundled_protocols():
        return BUNDLED_PROTOCOL_DIRECTORY / f"{source}.yaml"
    for path in (directory / source, directory / f"{source}.yaml"):
        if path.is_file():
            return path
    raise UserError(
        f"{error_prefix}there is no protocol file '{directory / source}' and no bundled protocol of that name. "
        + format_suggestion(source, list_bundled_protocols())
    )


def _resolve_extends(path: Path, descendant_paths: tuple[Path, ...]) -> Document:
    """Read `path` and merge it over its ancestors. `descendant_paths` are the files that extend it."""
    document = read_yaml(path, lint_yaml_node, text_keys=["text"])
    if not isinstance(document.data, dict):
        raise UserError(f"{path}: a protocol must consist of 'key: value' lines. Start with 'extends: paper'.")
    # `name` is never inherited, so that a modified design is not logged as "paper".
    settings = {"name": path.stem} | _inline_trial_files(document.data, path.parent, document.locations, prefix=())
    parent_name = settings.pop("extends", None)
    if parent_name is None:
        return Document(settings, document.locations)
    error_prefix = f"{document.get_location(('extends',))}: "
    chain = (*descendant_paths, path)
    parent_path = _find_protocol_file(str(parent_name), path.parent, error_prefix)
    if any(parent_path.samefile(visited_path) for visited_path in chain) or len(chain) > MAX_EXTENDS_DEPTH:
        raise UserError(
            f"{error_prefix}'extends' is circular or more than {MAX_EXTENDS_DEPTH} levels deep "
            f"({' → '.join(file.name for file in (*chain, parent_path))}). Extend 'paper' instead."
        )
    parent = _resolve_extends(parent_path, chain)
    # The locations of list items are not inherited, because this file may replace the list. Nor are those in a bundled
    # protocol, which is valid: an error there is caused by the user's file.
    inherited_locations = {
        key: location
        for key, location in parent.locations.items()
        if not any(isinstance(component, int) for component in key) and parent_path.parent != BUNDLED_PROTOCOL_DIRECTORY
    }
    return Document(deep_merge(parent.data, settings), inherited_locations | document.locations)


def _inline_trial_files(
    settings: dict[str, Any], directory: Path, locations: dict[KeyPath, str], prefix: KeyPath
) -> dict[str, Any]:
    """Replace each CSV path in `decision.samples` with its trials, so that they are stored with every session.

    The location of each trial is added to `locations`, under the key `prefix`.
    """
    task = settings.get("decision")
    source = task.get("samples") if isinstance(task, dict) else None
    if isinstance(source, str) and source not in ("random", "twins", "hand_made"):
        if not (directory / source).is_file():
            raise UserError(
                f"{locations[*prefix, 'decision', 'samples']}: there is no file {directory / source}. "
                "decision.samples must be random, twins, or a CSV file in the protocol's directory."
            )
        trials = []
        for index, (location, trial) in enumerate(read_custom_trials(directory / source, MAX_TRIAL_COUNT)):
            locations[*prefix, "decision", "hand_made", index] = location
            trials.append(trial)
        settings = deep_merge(settings, {"decision": {"samples": "hand_made", "hand_made": trials}})
    for factor in ("groups", "sessions"):
        levels = settings.get(factor)
        for name, overrides in levels.items() if isinstance(levels, dict) else ():
            if isinstance(overrides, dict):
                inlined_overrides = _inline_trial_files(overrides, directory, locations, (factor, name))
                settings = deep_merge(settings, {factor: {name: inlined_overrides}})
    return settings
