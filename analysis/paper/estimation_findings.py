"""The estimation task's findings by the paper's own analyses."""

import math
from collections.abc import Iterator

from dbayes.analysis.hypotheses.base import HypothesisResult, Verdict
from dbayes.analysis.hypotheses.formatting import format_estimate, format_sample_size
from dbayes.analysis.labels import get_label
from dbayes.analysis.stats.apa import format_p
from dbayes.analysis.stats.inference import ALPHA
from dbayes.analysis.tasks.base import CellAnalysis
from dbayes.analysis.tasks.estimation.accuracy import get_summary_llo_fits, is_p0_identified
from dbayes.analysis.tasks.estimation.additivity import describe_additivity, select_summary_fits


def report_distortion(analysis: CellAnalysis) -> Iterator[HypothesisResult]:
    fits = get_summary_llo_fits(analysis)
    # S if the design has it, because it sorts first.
    configuration = min((fit.series.configuration for fit in fits), default="")
    for fit in (fit for fit in fits if fit.series.configuration == configuration):
        verdict: Verdict = "yes" if fit.p < ALPHA else "unclear"
        predicate = "depart from" if fit.p < ALPHA else "show no clear departure from"
        gamma, p0, n_points = fit.parameters["gamma"], fit.parameters["p0"], fit.series.n_points
        crossover = f"p₀ = {format_estimate(p0, '.2f')}" if is_p0_identified(p0) else "p₀ not identified"
        sample = format_sample_size(fit.series.participant_id is None, fit.n)
        sentence = (
            f"Estimates from {n_points} dots ({get_label(configuration)}) {predicate} the true probability: "
            f"LLO γ = {format_estimate(gamma, '.2f')}, {crossover} "
            f"({sample if math.isnan(fit.p) else f'{sample}; {format_p(fit.p)}'})."
        )
        yield HypothesisResult("distorted", verdict, sentence, gamma, fit.p, n_points=n_points)


def report_additivity(analysis: CellAnalysis) -> Iterator[HypothesisResult]:
    for n_points, fit in select_summary_fits(analysis.run_step(describe_additivity)).items():
        verdict: Verdict
        if fit.b.low > 0:
            verdict, predicate = "yes", "are super-additive"
        elif fit.b.high < 0:
            verdict, predicate = "no", "are sub-additive"
        else:
            verdict, predicate = "unclear", "show no clear failure of additivity"
        sample = format_sample_size(fit.participant_id is None, fit.n)
        sentence = f"Estimates from {n_points} dots {predicate}: b = {format_estimate(fit.b, '.3f')} ({sample})."
        yield HypothesisResult("super_additive", verdict, sentence, fit.b, n_points=n_points)
