"""Does one of a task's models predict held-out trials better than all the others?"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

from dbayes.analysis.fitting.cross_validation import ModelRanking, select_comparable_fits
from dbayes.analysis.fitting.result import FitResult, Parameter, compute_group_parameters
from dbayes.analysis.hypotheses.base import Hypothesis, HypothesisResult
from dbayes.analysis.hypotheses.formatting import format_estimate, format_test_summary
from dbayes.analysis.labels import get_label
from dbayes.analysis.measures.measurements import Measurements
from dbayes.analysis.stats.inference import ALPHA, Interval
from dbayes.conditions.formatting import format_list
from dbayes.conditions.tasks.base import TaskName

MAX_NAMED_MODEL_COUNT = 3


@dataclass(frozen=True, eq=False)
class BestModelHypothesis(Hypothesis):
    """Compares the cross-validated fits of `task`. The models in `excluded_models` cannot be the best."""

    task: TaskName
    format_parameters: Callable[[Mapping[Parameter, Interval]], str]
    excluded_models: Collection[str] = ()

    def evaluate_measurements(self, measurements: Measurements) -> list[HypothesisResult]:
        fits = {key: participant.fits for key, participant in measurements.get_participants(self.task).items()}
        candidates = {name for by_model in fits.values() for name in by_model}.difference(self.excluded_models)
        comparable = list(select_comparable_fits(fits, candidates).values())
        ranking = ModelRanking.from_fits(comparable, candidates) if comparable else None
        if ranking is None or candidates.isdisjoint(ranking.margins):
            sentence = f"The {self.task} models cannot be compared: that needs enough answers that vary."
            return [HypothesisResult(self.name, "unclear", sentence, is_tested=False)]
        best_fits = [by_model[ranking.best] for by_model in fits.values() if ranking.best in by_model]
        parameters = self.format_parameters(summarize_parameters(best_fits))
        return [self._describe_ranking(ranking, f" In {get_label(ranking.best)}, {parameters}." if parameters else "")]

    def _describe_ranking(self, ranking: ModelRanking, parameter_sentence: str) -> HypothesisResult:
        p_values = {name: margin.p for name, margin in ranking.margins.items() if name in ranking.candidates}
        ranked = sorted(p_values, key=lambda name: ranking.log_likelihoods[name], reverse=True)
        tied = [name for name in ranked if p_values[name] >= ALPHA]
        runner_up, least_significant = (tied or ranked)[0], max(p_values, key=lambda name: p_values[name])
        margin, p = ranking.margins[runner_up].compute_interval(), p_values[least_significant]

        def format_test(name: str) -> str:
            return format_test_summary(ranking.trial_counts, ranking.margins[name])

        details = (
            f"leads {get_label(runner_up)} by {format_estimate(margin, '.1f')} in held-out log likelihood "
            f"{format_test(runner_up)}."
        )
        if least_significant != runner_up:
            details += f" Its least clear lead is over {get_label(least_significant)} {format_test(least_significant)}."
        best, prefix = get_label(ranking.best), f"Of the {self.task} models,"
        if p < ALPHA:
            sentence = f"{prefix} {best} predicts best: it {details}{parameter_sentence}"
            return HypothesisResult(self.name, "yes", sentence, margin, p)
        labels = [get_label(name) for name in tied]
        if len(labels) > MAX_NAMED_MODEL_COUNT:
            labels = [*labels[: MAX_NAMED_MODEL_COUNT - 1], f"{len(labels) - MAX_NAMED_MODEL_COUNT + 1} others"]
        sentence = f"{prefix} {format_list([best, *labels], 'and')} are too close to call: {best} {details}"
        return HypothesisResult(self.name, "unclear", sentence + parameter_sentence, margin, p)


def summarize_parameters(fits: list[FitResult]) -> dict[Parameter, Interval]:
    """Return one model's parameters: the means over participants, or a single participant's own intervals."""
    if len(fits) == 1:
        return fits[0].intervals
    return {parameter: mean for parameter, (mean, _) in compute_group_parameters(fits).items()}
