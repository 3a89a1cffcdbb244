"""Format test results in the style of the American Psychological Association (APA)."""

import math

from dbayes.analysis.stats.inference import Interval
from dbayes.conditions.formatting import format_number


def format_without_leading_zero(value: float, number_format: str = ".2f") -> str:
    """Format a statistic that cannot exceed 1, such as p or r, as in ".35"."""
    return format_number(value, number_format).replace("0.", ".", 1)


def format_p(p: float) -> str:
    if p > 0.999:
        return "p > .999"
    return "p < .001" if p < 0.001 else f"p = {format_without_leading_zero(p, '.3f')}"


def format_t_test(t: float, df: float, p: float, participant_count: int | None = None) -> str:
    """Format with an effect size: Cohen's d if `participant_count` is given, otherwise the partial correlation."""
    effect_size = (
        f"d = {format_number(t / math.sqrt(participant_count), '.2f')}"
        if participant_count
        else f"r = {format_without_leading_zero(convert_t_to_r(t, df))}"
    )
    return f"t({_format_df(df)}) = {format_number(t, '.2f')}, {format_p(p)}, {effect_size}"


def format_f_test(f: float, df: float, df_error: float, p: float) -> str:
    effect_size = format_without_leading_zero(f * df / (f * df + df_error))
    return f"F({_format_df(df)}, {_format_df(df_error)}) = {f:.2f}, {format_p(p)}, partial η² = {effect_size}"


def convert_t_to_r(t: float, df: float) -> float:
    return t / math.sqrt(t**2 + df)


def _format_df(df: float) -> str:
    return f"{round(df, 2):g}"


def format_mean(mean: Interval, number_format: str, unit: str = "") -> str:
    value, low, high = (format_number(number, number_format) for number in mean)
    return f"M = {value}{unit}, 95% CI [{low}, {high}]"
