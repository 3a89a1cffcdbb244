"""The block orders and session orders that are counterbalanced across participants."""

import math

from dbayes.conditions.design.protocol import Protocol
from dbayes.conditions.tasks.base import make_latin_square
from dbayes.conditions.tasks.estimation import list_estimation_block_orders


def count_block_orders(protocol: Protocol) -> int:
    """Count the block orders, numbered from 1, that counterbalance both tasks."""
    return math.lcm(
        len(list_estimation_block_orders(protocol.estimation)),
        len(make_latin_square(len(protocol.decision.block_types))),
    )


def list_session_orders(design: Protocol) -> list[tuple[str, ...]]:
    """List the permitted sequences of session names: a Latin square, or only the protocol's order if it is fixed."""
    names = tuple(design.sessions)
    if design.session_order == "fixed" or not names:
        return [names]
    return [tuple(names[index] for index in row) for row in make_latin_square(len(names))]
