"""Formatting of a participant's payment."""

from dbayes.conditions.design.reward import compute_wage
from dbayes.conditions.design.text_formatter import TextFormatter
from dbayes.conditions.storage.session_reading import Session


def format_payment(session: Session) -> str:
    """Format the total payment, followed by its wage and bonus components."""
    protocol = session.manifest.protocol
    format_money = TextFormatter(protocol).format_money
    if session.manifest.is_external:
        return "not known"
    if not session.manifest.sittings:  # An imported session has no recorded duration, and therefore no wage.
        return f"{format_money(session.bonus)} bonus"
    wage = compute_wage(protocol.payment, session.duration_s)
    breakdown = f"{format_money(wage)} for {session.duration_s / 60:.0f} min + {format_money(session.bonus)} bonus"
    return f"{format_money(wage + session.bonus)} ({breakdown})"
