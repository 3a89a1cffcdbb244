"""Partition a study's sessions into pools that may be analysed together."""

from collections import defaultdict
from pathlib import Path

from dbayes.conditions.design.protocol import find_differing_keys
from dbayes.conditions.errors import UserError
from dbayes.conditions.storage.paths import StoredSession

SessionPool = list[StoredSession]
MAX_LISTED_KEY_COUNT = 10


def select_sessions(
    path: Path, all_sessions: SessionPool, pool_name: str | None, name_prefix: str, pool: bool
) -> tuple[SessionPool, list[str]]:
    """Return one pool of sessions, and notes on the others.

    `pool_name` selects a pool, as `name_prefix` and its number from 1. With `pool`, all sessions of one design form a
    single pool.
    """
    sessions_by_settings: defaultdict[object, SessionPool] = defaultdict(list)
    for session in all_sessions:
        protocol = session.manifest.study_protocol
        settings = (
            protocol.analysis_settings | protocol.factor_settings
            if pool
            else protocol.participant_facing_settings | {"kind": session.manifest.kind}
        )
        sessions_by_settings[tuple(sorted(settings.items()))].append(session)
    pools = {f"{name_prefix}{number}": sessions for number, sessions in enumerate(sessions_by_settings.values(), 1)}

    selected = _select_default_pool(list(pools.values())) if pool_name is None else pools.get(pool_name)
    if selected is None:
        listing = "\n".join(
            f"  --group {name}: {_describe_pool(sessions, all_sessions)}" for name, sessions in pools.items()
        )
        raise UserError(
            f"{path}: sessions of different kinds or designs are not pooled. Choose a group:\n{listing}\n"
            "(--pool joins sessions that differ only in kind, pay, wording, looks, sound or the order of the tasks.)"
        )
    notes = [
        f"Left out, to be analysed with --group {name}: {_describe_pool(sessions, selected)}."
        for name, sessions in pools.items()
        if sessions is not selected
    ]
    kinds = sorted({session.manifest.kind for session in selected})
    if len(kinds) > 1:
        notes.append(f"Sessions of these kinds are pooled: {', '.join(kinds)}.")
    if keys := find_differing_keys(session.manifest.study_protocol for session in selected):
        notes.append(f"Sessions are pooled although they differ in {', '.join(keys)}.")
    return selected, notes


def _select_default_pool(pools: list[SessionPool]) -> SessionPool | None:
    """Prefer pools with real participants, and then pools with trials. Return None unless exactly one remains."""
    if real_pools := [
        sessions for sessions in pools if any(session.manifest.kind in ("lab", "imported") for session in sessions)
    ]:
        pools = real_pools
    if started_pools := [sessions for sessions in pools if any(session.files.has_trials for session in sessions)]:
        pools = started_pools
    return pools[0] if len(pools) == 1 else None


def _describe_pool(sessions: SessionPool, reference: SessionPool) -> str:
    manifest = sessions[0].manifest
    participant_ids = ", ".join(dict.fromkeys(session.manifest.participant for session in sessions))
    description = f"{manifest.kind} sessions of protocol '{manifest.protocol.name}' ({participant_ids})"
    keys = find_differing_keys([manifest.study_protocol, reference[0].manifest.study_protocol])
    if len(keys) > MAX_LISTED_KEY_COUNT:
        keys = [*keys[:MAX_LISTED_KEY_COUNT], f"and {len(keys) - MAX_LISTED_KEY_COUNT} more"]
    return f"{description}; differs in {', '.join(keys)}" if keys else description
