"""Substitution of a protocol's values into its text templates."""

from dbayes.conditions.design.protocol import Protocol
from dbayes.conditions.formatting import format_list, format_number
from dbayes.conditions.stimuli.text_templates import PLACEHOLDER_PATTERN


class TextFormatter:
    """A formatter of participant-facing text, with the protocol's decimal mark, currency and conjunction."""

    def __init__(self, protocol: Protocol) -> None:
        self._protocol = protocol
        estimation, decision = protocol.estimation, protocol.decision
        self._values: dict[str, object] = {
            "estimation_trials": str(estimation.trial_count),
            "estimation_blocks": str(estimation.blocks),
            "estimation_points": self._format_levels(estimation.n_points),
            "feedback_points": str(estimation.feedback_points),
            "decision_trials": str(decision.trial_count),
            "decision_blocks": str(decision.blocks),
            "decision_points": self._format_levels(decision.n_points),
            "penalties": self._format_levels(decision.penalties),
            "boundary_mm": self.format_number(decision.boundary_mm),
            "max_score": self.format_number(decision.max_score),
            "hold_s": self.format_number(decision.hold_s),
            "hourly_rate": self.format_money(protocol.payment.hourly_rate),
            "bonus_rate": self.format_money(protocol.payment.bonus_per_1000_points),
        }

    def format_text(self, template: str, **extra_values: object) -> str:
        """Substitute the protocol's values and the screen-specific `extra_values` into `template`."""
        return _substitute_placeholders(template, self._values | extra_values)

    def format_number(self, value: float, decimals: int | None = None) -> str:
        digits = format_number(value) if decimals is None else format_number(value, f".{decimals}f")
        return digits.replace(".", self._protocol.text.decimal_mark)

    def format_money(self, amount: float) -> str:
        payment = self._protocol.payment
        return _substitute_placeholders(
            self._protocol.text.money,
            {"currency": payment.currency, "value": self.format_number(amount, payment.decimals)},
        )

    def _format_levels(self, levels: tuple[float, ...]) -> str:
        return format_list(map(self.format_number, levels), self._protocol.text.either)


def _substitute_placeholders(template: str, values: dict[str, object]) -> str:
    return PLACEHOLDER_PATTERN.sub(lambda match: str(values[match["name"]]), template)
