"""The types that all hypotheses share."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal, NamedTuple

from dbayes.analysis.measures.base import Measure
from dbayes.analysis.measures.measurements import Measurements
from dbayes.analysis.stats.inference import ALPHA, Interval, TestResult

Verdict = Literal["yes", "no", "unclear"]
Alternative = Literal["greater", "less", "two-sided"]
NO_ESTIMATE = Interval(math.nan, math.nan, math.nan)


class ContrastResult(NamedTuple):
    """One row of contrasts.csv. `term` names the contrast, as in "paid - control", and `label` spells it out.

    `p_adjusted` is corrected over the contrasts of the hypothesis `question`; it is NaN for a descriptive measure.
    """

    question: str
    term: str
    label: str
    measure: Measure
    test: TestResult
    p_adjusted: float = math.nan


@dataclass(frozen=True)
class HypothesisResult:
    """One row of findings.csv, and the contrasts behind it. `n_points` is None if it spans the sample sizes."""

    question: str
    verdict: Verdict
    sentence: str
    effect: Interval = NO_ESTIMATE
    p: float = math.nan
    _: KW_ONLY
    n_points: int | None = None
    contrasts: Sequence[ContrastResult] = ()
    is_tested: bool = True


@dataclass(frozen=True, eq=False)
class Hypothesis(ABC):
    """A question about a study's measures. `name` is its `question` in findings.csv.

    `power` estimates how often the verdict is yes for each hypothesis with `in_power`.
    """

    name: str
    _: KW_ONLY
    n_points: int | None = None
    in_power: bool = True

    @abstractmethod
    def evaluate_measurements(self, measurements: Measurements) -> list[HypothesisResult]:
        """Test the hypothesis. A contrast between more than two levels has one result per pair."""

    def format_remark(self, measurements: Measurements) -> str:
        """Return text that the report appends to the sentence. It does not affect the verdict, so `power` skips it."""
        return ""


def classify_effect(effect: Interval, p: float, sesoi: float | None) -> Verdict:
    """Classify an effect that is expected to be positive.

    The verdict "no" requires an interval below `sesoi`, the smallest effect size of interest; None never gives "no".
    """
    if p < ALPHA and effect.value > 0:
        return "yes"
    return "no" if sesoi is not None and effect.high < sesoi else "unclear"
