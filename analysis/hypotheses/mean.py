"""Hypotheses about the mean of one measure in one design cell."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import NamedTuple

from dbayes.analysis.hypotheses.base import Alternative, Hypothesis, HypothesisResult, Verdict, classify_effect
from dbayes.analysis.hypotheses.formatting import format_estimate, format_test_summary
from dbayes.analysis.labels import capitalize_first
from dbayes.analysis.measures.base import Measure
from dbayes.analysis.measures.measurements import Measurements
from dbayes.analysis.stats.effect_estimate import EffectEstimate
from dbayes.analysis.stats.inference import Interval
from dbayes.conditions.formatting import format_list


class Decision(NamedTuple):
    """The outcome of a decision rule. `claim` has no full stop, because the test of `reported_estimate` follows it."""

    verdict: Verdict
    claim: str
    effect: Interval
    p: float
    reported_estimate: EffectEstimate


@dataclass(frozen=True, eq=False)
class MeanHypothesis(Hypothesis):
    """Is the mean of `measure` greater than, less than or different from `null_value`?

    `templates` has a claim for each verdict, without a full stop, in which `{estimate}` stands for the mean and its
    interval. `sesoi` is the smallest difference from `null_value` that would matter; it allows the verdict "no".
    A measure with several components or specifications needs a `decision_rule`, which gets one estimate per
    specification and replaces `null_value`, `alternative`, `sesoi` and `templates`.
    """

    measure: Measure
    _: KW_ONLY
    null_value: float = 0.0
    alternative: Alternative = "greater"
    sesoi: float | None = None
    templates: Mapping[Verdict, str] = field(default_factory=dict)
    decision_rule: Callable[[Sequence[EffectEstimate]], Decision] | None = None
    untestable_sentence: str = ""
    lists_untested: bool = True
    remark: Callable[[Measurements], str] | None = None

    def evaluate_measurements(self, measurements: Measurements) -> list[HypothesisResult]:
        values = measurements.get_values(self.measure)
        estimates = values.estimate_effects()
        if not estimates:
            default = f"{capitalize_first(self.measure.label)} cannot be tested: too few trials have a value."
            sentence = self.untestable_sentence or default
            return [HypothesisResult(self.name, "unclear", sentence, n_points=self.n_points, is_tested=False)]
        decision = (self.decision_rule or self._apply_t_test)(estimates)
        sentence = f"{decision.claim} {format_test_summary(values.trial_counts, decision.reported_estimate)}."
        if values.missing_ids and self.lists_untested:
            sentence += f" Not tested, for want of suitable trials: {format_list(values.missing_ids, 'and')}."
        verdict, effect = decision.verdict, decision.effect
        return [HypothesisResult(self.name, verdict, sentence, effect, decision.p, n_points=self.n_points)]

    def format_remark(self, measurements: Measurements) -> str:
        return self.remark(measurements) if self.remark else ""

    def _apply_t_test(self, estimates: Sequence[EffectEstimate]) -> Decision:
        """Test two-sided; a directional `alternative` also requires the difference to have that sign."""
        (estimate,) = estimates
        difference = replace(estimate, values=estimate.values - self.null_value)
        interval = difference.compute_interval()
        is_negative = self.alternative == "less" or (self.alternative == "two-sided" and interval.value < 0)
        verdict = classify_effect(interval.reverse_sign() if is_negative else interval, difference.p, self.sesoi)
        mean = estimate.compute_interval()
        text = format_estimate(mean, self.measure.number_format, self.measure.unit_suffix)
        template = self.templates.get(verdict) or self._make_default_template(verdict)
        return Decision(verdict, template.format(estimate=text), mean, difference.p, difference)

    def _make_default_template(self, verdict: Verdict) -> str:
        relation = {"greater": "above", "less": "below", "two-sided": "different from"}[self.alternative]
        qualifier = {"yes": "is", "no": "is little or not at all", "unclear": "is not clearly"}[verdict]
        return f"{capitalize_first(self.measure.label)} {qualifier} {relation} {self.null_value:g}: {{estimate}}"
