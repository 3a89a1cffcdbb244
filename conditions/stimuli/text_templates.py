"""The templates of all participant-facing text, and the placeholders that each may contain."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field

from dbayes.conditions.errors import format_suggestion
from dbayes.conditions.strict_model import Levels, StrictModel

MAX_TEMPLATE_LENGTH = 3000
PLACEHOLDER_PATTERN = re.compile(r"\{(?P<name>[^{}]*)\}")
PROTOCOL_PLACEHOLDERS = (
    "estimation_trials", "estimation_blocks", "estimation_points", "feedback_points",
    "decision_trials", "decision_blocks", "decision_points", "penalties", "boundary_mm", "max_score",
    "hold_s", "hourly_rate", "bonus_rate",
)  # fmt: skip


def _make_template_validator(
    *extra_placeholders: str, shared_placeholders: tuple[str, ...] = PROTOCOL_PLACEHOLDERS
) -> AfterValidator:
    allowed_names = (*extra_placeholders, *shared_placeholders)

    def validate_template(template: str) -> str:
        if len(template) > MAX_TEMPLATE_LENGTH:
            raise ValueError(
                f"the text has {len(template)} characters, over the limit of {MAX_TEMPLATE_LENGTH}; split it into pages"
            )
        for name in PLACEHOLDER_PATTERN.findall(template):
            if name not in allowed_names:
                raise ValueError(
                    f"{{{name}}} is not a valid placeholder here. {format_suggestion(name, allowed_names).rstrip('.')}"
                )
        return template.strip()

    return AfterValidator(validate_template)


Template = Annotated[str, _make_template_validator()]
ValueTemplate = Annotated[str, _make_template_validator("value")]


# Replacements that adapt the default English instructions to settings that differ from the paper's.
CUSTOM_REWARD_REPLACEMENTS = {
    "The higher it lands, the more you earn: from 0 points at the square to {max_score} points at the green line.": (
        "The red curve shows what it earns at each height: {max_score} points at best."
    )
}
BOUNDARY_BELOW_REPLACEMENTS = {"The higher it lands": "The lower it lands", "above the line": "below the line"}
DEADLINE_REPLACEMENTS = {"There is no time limit. ": ""}


def replace_phrases(pages: tuple[str, ...], replacements: dict[str, str]) -> tuple[str, ...]:
    for old, new in replacements.items():
        pages = tuple(page.replace(old, new) for page in pages)
    return pages


class TextTemplates(StrictModel):
    welcome: Levels[Template]
    estimation_instructions: Levels[Template]
    estimation_feedback_instructions: Template
    decision_instructions: Levels[Template]
    decision_feedback_instructions: Template
    viewing_instructions: Annotated[str, _make_template_validator("seconds")] = "The dots disappear after {seconds} s."
    deadline_instructions: Annotated[str, _make_template_validator("seconds")] = (
        "Once you see green, you have {seconds} s to answer."
    )
    practice: Annotated[str, _make_template_validator("trials")]
    first_block: Annotated[str, _make_template_validator("block", "blocks", "trials")]
    next_block: Annotated[str, _make_template_validator("block", "blocks", "trials")]
    resumed: Template
    continue_prompt: Template
    estimation_question: Template
    percent: ValueTemplate
    hold_prompt: Template
    too_early: Template
    too_slow: Template = "Too slow"
    penalty: ValueTemplate
    trial_score: ValueTemplate
    total_score: ValueTemplate
    practice_label: Template
    pilot_label: Template
    paused: Template
    focus_lost: Template = "Another window came to the front. Click here first."
    confirm_quit: Template
    cannot_save: Annotated[str, _make_template_validator("cause")]
    closing: Template
    closing_bonus: Annotated[str, _make_template_validator("score", "bonus")]
    closing_prompt: Template
    money: Annotated[str, _make_template_validator("value", "currency", shared_placeholders=())]
    either: str
    decimal_mark: str = Field(min_length=1, max_length=1)
