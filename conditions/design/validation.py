"""Cross-field validation of a protocol file. Stored protocols are exempt, so that they always load."""

from collections.abc import Iterator
from typing import Any

from dbayes.conditions.design.protocol import DesignCell, Protocol
from dbayes.conditions.errors import combine_errors
from dbayes.conditions.io.yaml import Document, KeyPath

# Limited because each sample size, condition and design cell adds panels and fits to the report.
MAX_SAMPLE_SIZE_COUNT, MAX_CONDITION_COUNT, MAX_DESIGN_CELL_COUNT = 8, 24, 12
_STUDY_LEVEL_KEYS = ("name", "extends", "groups", "sessions", "session_order")

# The invalid key, and a message with the cause and the remedy.
ValidationIssue = tuple[KeyPath, str]


def validate_design(protocol: Protocol, document: Document) -> None:
    """Raise a `UserError`, with locations from `document`, if the factors or any design cell are invalid."""
    messages = [f"{document.get_location(key)}: {message}." for key, message in _find_factor_issues(protocol)]
    for cell in [] if messages else protocol.design_cells:
        cell_document = _make_cell_document(protocol, cell, document)
        cell_protocol = protocol if protocol.is_single_cell else cell_document.validate_model(Protocol)
        issues = (*_find_size_issues(cell_protocol), *_find_custom_trial_issues(cell_protocol))
        messages += [f"{cell_document.get_location(key)}: {message}." for key, message in issues]
    if messages:
        raise combine_errors(list(dict.fromkeys(messages)))


def _make_cell_document(protocol: Protocol, cell: DesignCell, document: Document) -> Document:
    """Build the document of `cell`, in which an overridden key has the location of its override."""
    locations = dict(document.locations)
    for prefix in (("groups", cell.group), ("sessions", cell.session)):
        locations |= {key[2:]: location for key, location in document.locations.items() if key[:2] == prefix}
    return Document(protocol.get_cell_settings(cell), locations)


def _find_factor_issues(protocol: Protocol) -> Iterator[ValidationIssue]:
    cell_count = len(protocol.design_cells)
    if cell_count > MAX_DESIGN_CELL_COUNT:
        message = f"groups × sessions is {cell_count}, over the limit of {MAX_DESIGN_CELL_COUNT}"
        yield ("groups" if protocol.groups else "sessions",), f"{message}; remove groups or sessions"
    lowercase_names: set[str] = set()
    for factor, levels in (("groups", protocol.groups), ("sessions", protocol.sessions)):
        if len(levels) == 1:
            yield (factor,), f"{factor} has only one entry. Add a second, with {{}} if it overrides no settings"
        for name, overrides in levels.items():
            for key in set(overrides).intersection(_STUDY_LEVEL_KEYS):
                message = f"'{key}' applies to the whole study and cannot be set in {factor}.{name}"
                yield (factor, name, key), f"{message}. Move it to the top level, without indentation"
            if name.lower() in lowercase_names:
                yield (factor, name), f"two groups or sessions are named '{name.lower()}', ignoring case. Rename one"
            lowercase_names.add(name.lower())
    for group, group_overrides in protocol.groups.items():
        for session, session_overrides in protocol.sessions.items():
            for key_path in set(_list_leaf_keys(group_overrides)).intersection(_list_leaf_keys(session_overrides)):
                message = f"group {group} and session {session} both set {'.'.join(key_path)}"
                yield ("sessions", session, *key_path), f"{message}, so one would be overridden. Set it in only one"


def _list_leaf_keys(overrides: dict[str, Any], prefix: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    for key, value in overrides.items():
        yield from _list_leaf_keys(value, (*prefix, key)) if isinstance(value, dict) else [(*prefix, key)]


def _find_size_issues(protocol: Protocol) -> Iterator[ValidationIssue]:
    for task in protocol.task_settings:
        if len(task.n_points) > MAX_SAMPLE_SIZE_COUNT:
            message = f"{task.name}.n_points has {len(task.n_points)} sample sizes"
            yield (task.name, "n_points"), f"{message}; specify at most {MAX_SAMPLE_SIZE_COUNT}"
    condition_count = len(protocol.decision.conditions)
    if condition_count > MAX_CONDITION_COUNT:
        message = f"n_points × penalties is {condition_count}, over the limit of {MAX_CONDITION_COUNT} conditions"
        yield ("decision", "penalties"), f"{message}; remove sample sizes or penalties"


def _find_custom_trial_issues(protocol: Protocol) -> Iterator[ValidationIssue]:
    if protocol.decision.samples != "hand_made":
        return
    min_mm, max_mm = protocol.population.sigma_min_mm, protocol.population.sigma_max_mm
    limit_mm = min(protocol.population.sample_limit_mm, 5 * max_mm)
    for index, trial in enumerate(protocol.decision.hand_made):
        key, max_distance_mm = ("decision", "hand_made", index), max(map(abs, trial.sample_y_mm))
        if max_distance_mm > limit_mm:
            message = f"sample_y_mm has a dot {max_distance_mm:g} mm from the population mean"
            yield key, f"{message}. Move it to within {limit_mm:.3g} mm"
        if trial.sigma_mm and not min_mm <= trial.sigma_mm <= max_mm:
            message = f"sigma_mm is {trial.sigma_mm:g}. Specify a value from {min_mm:g} to {max_mm:g}"
            yield key, f"{message}, or change population.sigma_min_mm and sigma_max_mm"
