"""Assignment of the next participant's protocol, group, session order and block order, given the existing sessions."""

import random
from collections import Counter
from typing import NamedTuple

from dbayes.conditions.design.ordering import count_block_orders, list_session_orders
from dbayes.conditions.design.protocol import DesignCell, Protocol
from dbayes.conditions.storage.inventory import Inventory
from dbayes.conditions.storage.manifest import Manifest, SessionKind


def list_lab_protocols(inventory: Inventory) -> list[Protocol]:
    """List the protocol of each lab participant in chronological order, so that the last is the current one.

    Sessions without trials are included only if no session has trials.
    """
    first_sessions = [
        session
        for session in inventory.sessions
        if session.manifest.kind == "lab" and session.manifest.session_number == 1
    ]
    sessions = [session for session in first_sessions if session.files.has_trials] or first_sessions
    sessions.sort(key=lambda session: [sitting.started for sitting in session.manifest.sittings])
    return [session.manifest.study_protocol for session in sessions]


class Assignment(NamedTuple):
    """A participant's group, order of sessions and block order (from 1)."""

    group: str | None
    session_order: tuple[str, ...]
    order: int

    @classmethod
    def from_manifest(cls, manifest: Manifest) -> "Assignment":
        return cls(manifest.group, manifest.session_order, manifest.order)

    @property
    def design_cells(self) -> list[DesignCell]:
        """The design cell of each of the participant's sessions, in chronological order."""
        return [DesignCell(self.group, session) for session in self.session_order] or [DesignCell(self.group)]


class Counterbalancer:
    """An allocator of the least used group and orders, so that a replacement inherits an excluded participant's."""

    def __init__(self, inventory: Inventory, design: Protocol, kind: SessionKind) -> None:
        self._design = design
        self._assignments: list[Assignment] = []
        # A participant who is excluded from this task is not counted, and is therefore replaced.
        primary_task = design.estimation.name if design.estimation in design.task_settings else design.decision.name
        for files, manifest in inventory.sessions:
            if not files.has_trials and manifest.sittings and manifest.sittings[-1].ended:
                continue  # Aborted before the first trial, for example because of a mistyped ID.
            protocol = manifest.study_protocol
            is_same_design = (
                manifest.kind == kind
                and protocol.analysis_settings == design.analysis_settings
                and protocol.factor_settings == design.factor_settings
            )
            is_excluded = any(
                exclusion.excludes_task(manifest.participant, primary_task, manifest.session)
                for exclusion in inventory.exclusions
            )
            if is_same_design and manifest.session_number == 1 and not is_excluded:
                self._assignments.append(Assignment.from_manifest(manifest))

    def assign_participant(
        self, seed: int = 0, group: str | None = None, first_session: str | None = None
    ) -> Assignment:
        """Create and record the next assignment.

        `seed` breaks ties among the smallest groups, so that the experimenter cannot predict the allocation.
        """
        if self._design.groups and group is None:
            group_sizes = Counter(assignment.group for assignment in self._assignments)
            min_size = min(group_sizes[name] for name in self._design.groups)
            group = random.Random(seed).choice([name for name in self._design.groups if group_sizes[name] == min_size])
        candidates = list_session_orders(self._design)
        if first_session:
            fallback_order = (first_session, *(name for name in self._design.sessions if name != first_session))
            candidates = [candidate for candidate in candidates if candidate[0] == first_session] or [fallback_order]
        use_counts = Counter(assignment.session_order for assignment in self._assignments if assignment.group == group)
        session_order = min(candidates, key=lambda candidate: use_counts[candidate])
        self._assignments.append(Assignment(group, session_order, self.find_least_used_order(group, session_order)))
        return self._assignments[-1]

    def find_least_used_order(self, group: str | None, session_order: tuple[str, ...]) -> int:
        """Return the block order (from 1) that is least used with `session_order` in `group`, then in all of it."""
        assignments = [assignment for assignment in self._assignments if assignment.group == group]
        group_counts = Counter(assignment.order for assignment in assignments)
        session_order_counts = Counter(
            assignment.order for assignment in assignments if assignment.session_order == session_order
        )
        orders = range(1, count_block_orders(self._design) + 1)
        # Balancing within each session order first prevents confounding block order with session order.
        return min(orders, key=lambda order: (session_order_counts[order], group_counts[order]))


def get_next_orders(
    inventory: Inventory, protocol: Protocol, kind: SessionKind, participant_count: int = 1
) -> list[int]:
    counterbalancer = Counterbalancer(inventory, protocol, kind)
    return [counterbalancer.assign_participant().order for _ in range(participant_count)]


def make_manifest_fields(
    design: Protocol, assignment: Assignment, session: str | None, session_number: int
) -> dict[str, object]:
    """Build the `Manifest` fields that describe one `session` of `assignment`."""
    return assignment._asdict() | {
        "session": session,
        "session_number": session_number,
        "protocol": design.resolve_cell(DesignCell(assignment.group, session)),
        "design": None if design.is_single_cell else design,
    }
