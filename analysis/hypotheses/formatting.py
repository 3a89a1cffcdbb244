"""Format estimates and tests for the sentences of hypothesis results."""

import math
from collections.abc import Sequence

from dbayes.analysis.stats.apa import format_f_test, format_t_test
from dbayes.analysis.stats.effect_estimate import EffectEstimate
from dbayes.analysis.stats.inference import Interval
from dbayes.conditions.formatting import format_number


def format_estimate(effect: Interval, number_format: str, unit: str = "") -> str:
    """Format as in "178.8 mm [175.0, 182.6]"."""
    value = f"{format_number(effect.value, number_format)}{unit}"
    if math.isnan(effect.low):
        return value
    return f"{value} [{format_number(effect.low, number_format)}, {format_number(effect.high, number_format)}]"


def format_signed_effect(
    effect: Interval, positive_verb: str, negative_verb: str, number_format: str, unit: str = ""
) -> str:
    """Format as in "lowered by 0.02 [0.01, 0.03]", never "raised by −0.02"."""
    if effect.value < 0:
        return f"{negative_verb} {format_estimate(effect.reverse_sign(), number_format, unit)}"
    return f"{positive_verb} {format_estimate(effect, number_format, unit)}"


def format_sample_size(is_group: bool, count: int, trial_noun: str = "trials") -> str:
    """Format a group's participant count, or a single participant's trial count."""
    return f"N = {count}" if is_group else f"one participant, {count} {trial_noun}"


def format_test_summary(
    trial_counts: Sequence[int], estimate: EffectEstimate | None = None, trial_noun: str = "trials"
) -> str:
    """Format the sample size and the test of `estimate` in parentheses. `trial_counts` has one item per participant."""
    is_group = len(trial_counts) > 1
    sample = format_sample_size(is_group, len(trial_counts) if is_group else sum(trial_counts), trial_noun)
    if estimate is None or (test := estimate.test) is None:
        return f"({sample})"
    if len(estimate.values) > 1:
        return f"({sample}; {format_f_test(test.value, test.df, test.df_error or 0, test.p)})"
    return f"({sample}; {format_t_test(estimate.t, estimate.df, test.p, len(trial_counts) if is_group else None)})"
