"""The hypotheses about estimates: distortion, super-additivity and counting.

It is unknown whether a noisy observer's mean or median response is on target, and whether "accurate" should mean the
true probability or the ideal observer's estimate. Each effect is therefore estimated under each specification, and is
claimed only if it holds under all of them.
"""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from scipy.special import logit

from dbayes.analysis.data.estimation_trials import EstimationTrials
from dbayes.analysis.data.requirements import MIN_LEVEL_COUNT
from dbayes.analysis.data.samples import IntervalSamples
from dbayes.analysis.hypotheses.base import Hypothesis, Verdict, classify_effect
from dbayes.analysis.hypotheses.formatting import format_estimate, format_signed_effect
from dbayes.analysis.hypotheses.mean import Decision, MeanHypothesis
from dbayes.analysis.measures.measurements import Measurements
from dbayes.analysis.measures.regression import ROBUST, RegressionMeasure
from dbayes.analysis.options import DEFAULT_OPTIONS
from dbayes.analysis.sigma_posterior import compute_gaussian_interval_probability
from dbayes.analysis.stats.effect_estimate import EffectEstimate, compute_enclosing_interval, select_least_significant
from dbayes.analysis.stats.inference import ALPHA
from dbayes.analysis.stats.regression import Regression, RegressionBatch
from dbayes.analysis.tasks.estimation.additivity import fit_additivity, select_summary_fits
from dbayes.analysis.tasks.estimation.distortion import CLIP
from dbayes.conditions.arrays import Floats
from dbayes.conditions.design.protocol import Protocol

# The smallest effect sizes of interest. An interval within them gives the verdict "no".
SHIFT_SESOI, FLATTENING_SESOI = 0.02, 0.1
EXCESS_SESOI = 0.04
COUNT_WEIGHT_SESOI = 0.1
# With twice this spacing between its knots, a spline cannot follow responses that are rounded to quarters.
KNOT_SPACING = 0.05
# Responses are censored at 0 and 1, which by itself makes two halves exceed their whole by 0.01 to 0.02.
MIN_SURPLUS = 0.03
_REQUIREMENT = "enough answers that vary"


def make_distortion_hypotheses(protocol: Protocol) -> Iterator[Hypothesis]:
    """Do estimates differ in level or slope from the ideal observer's on the same dots?"""
    # As in Fig 5A, only the symmetric interval is used if the design has it. The halves are a separate hypothesis.
    uses_wholes = "S" in protocol.estimation.configurations
    estimators = [(RegressionBatch.fit_least_squares, RegressionBatch.fit_median)] * 2
    for n_points in protocol.estimation.n_points:
        regressions = partial(_make_distortion_regressions, n_points, uses_wholes)
        subject = f"Estimates of {'whole' if uses_wholes else 'half'} intervals from {n_points} dots"
        yield MeanHypothesis(
            "distorted",
            RegressionMeasure("distortion", "estimation", regressions, 1, estimators),
            n_points=n_points,
            decision_rule=partial(_decide_distortion, subject),
            untestable_sentence=(
                f"Distortion cannot be tested for {n_points} dots: that needs {_REQUIREMENT}, at several probabilities."
            ),
        )


def _make_distortion_regressions(n_points: int, uses_wholes: bool, all_trials: EstimationTrials) -> list[Regression]:
    """Regress the errors from the ideal observer, and from the true probability, on a shift and a flattening."""
    if (trials := _select_sample_size(all_trials, n_points)) is None:
        return []
    mask = trials.samples.is_half != uses_wholes
    probabilities = trials.probability[mask]
    if len(set(probabilities)) < MIN_LEVEL_COUNT:
        return []
    predictors = np.column_stack([np.ones(len(probabilities)), probabilities.mean() - probabilities])
    return [
        Regression((trials.estimate - benchmark)[mask], predictors, np.empty((len(probabilities), 0)))
        for benchmark in (trials.samples.ideal_share, trials.probability)
    ]


def _decide_distortion(subject: str, estimates: Sequence[EffectEstimate]) -> Decision:
    shift, flattening = compute_enclosing_interval(estimates, 0), compute_enclosing_interval(estimates, 1)
    reported = select_least_significant(estimates)
    verdict: Verdict
    if reported.p < ALPHA:
        verdict, claim = "yes", "are distorted beyond the ideal observer's on the same dots"
    elif max(-shift.low, shift.high) < SHIFT_SESOI and max(-flattening.low, flattening.high) < FLATTENING_SESOI:
        verdict, claim = "no", "have, on average, about the level and slope of the ideal observer's on the same dots"
    else:
        verdict, claim = "unclear", "show no clear distortion"
    level = format_signed_effect(shift, "raised by", "lowered by", ".3f")
    slope = format_signed_effect(flattening, "flattened by", "steepened by", ".2f")
    return Decision(verdict, f"{subject} {claim}: they are {level} and {slope}", shift, reported.p, reported)


def make_additivity_hypotheses(protocol: Protocol) -> Iterator[Hypothesis]:
    """Is a half interval judged likelier than a whole one of the same probability, and do halves sum to too much?

    Any curve that raises small probabilities makes the halves sum to too much, so the first condition is needed.
    An observer who uses the distance between the lines meets the first but is additive, so the second is needed too.
    """
    # Noise biases halves and wholes alike, so one estimator suffices given a curve. The sum is a sum of means.
    estimators = [ROBUST, ROBUST, (RegressionBatch.fit_least_squares,)]
    for n_points in protocol.estimation.n_points:
        yield MeanHypothesis(
            "super_additive",
            RegressionMeasure("excess", "estimation", partial(_make_additivity_regressions, n_points), 1, estimators),
            n_points=n_points,
            decision_rule=partial(_decide_additivity, n_points),
            untestable_sentence=(
                f"Additivity cannot be tested for {n_points} dots: that needs {_REQUIREMENT}, for halves and wholes "
                "that overlap."
            ),
            remark=partial(_format_published_excess, n_points),
        )


def _make_additivity_regressions(n_points: int, all_trials: EstimationTrials) -> list[Regression]:
    if (trials := _select_sample_size(all_trials, n_points)) is None:
        return []
    is_half = trials.samples.is_half
    # Unless the probabilities of halves and wholes overlap, curvature is confounded with an excess.
    if is_half.all() or not is_half.any() or trials.probability[is_half].max() < trials.probability[~is_half].min():
        return []
    half_indicator, ideal = np.where(is_half, 0.5, 0.0)[:, None], trials.samples.ideal_share
    # Wholes above the range of the halves carry no information about the excess under a flexible curve.
    in_range = ideal <= ideal[is_half].max()
    return [
        Regression(trials.estimate, half_indicator, _make_curve_basis(trials.probability)),
        Regression(trials.estimate[in_range], half_indicator[in_range], _make_spline_basis(ideal[in_range])),
        # The true probabilities are additive, so two halves exceed their whole by as much as their errors do.
        Regression(trials.estimate - trials.probability, half_indicator, 1 - half_indicator),
    ]


def _decide_additivity(n_points: int, estimates: Sequence[EffectEstimate]) -> Decision:
    *given_curve, total = estimates
    excess, reported = compute_enclosing_interval(given_curve), select_least_significant(given_curve)
    verdict, surplus = classify_effect(excess, reported.p, EXCESS_SESOI), total.compute_interval()
    if verdict == "yes" and not (total.p < ALPHA and surplus.value > MIN_SURPLUS):
        claim = (
            f"Estimates from {n_points} dots are higher for halves than for wholes of the same probability, but not "
            f"clearly super-additive beyond noise: two halves minus their whole is {format_estimate(surplus, '.3f')}"
        )
        return Decision("no" if surplus.high < EXCESS_SESOI else "unclear", claim, surplus, total.p, total)
    if verdict == "yes" and total.p > reported.p:  # a claim is reported with its least significant test
        reported = total
    predicate = {
        "yes": "are super-additive beyond what their curve and noise imply",
        "no": "add up to no more than their curve and noise imply",
        "unclear": "show no clear super-additivity beyond their curve and noise",
    }[verdict]
    claim = f"Estimates from {n_points} dots {predicate}: the excess is {format_estimate(excess, '.3f')}"
    return Decision(verdict, claim, excess, reported.p, reported)


def _format_published_excess(n_points: int, measurements: Measurements) -> str:
    all_trials = {key: participant.trials for key, participant in measurements.get_participants("estimation").items()}
    task = measurements.protocols[measurements.cell].estimation
    fits = select_summary_fits(fit_additivity(all_trials, task, DEFAULT_OPTIONS.criteria) if all_trials else ())
    if n_points not in fits:
        return ""
    return f"The paper's b, which includes the curve, is {format_estimate(fits[n_points].b, '.3f')}."


def make_counting_hypotheses(protocol: Protocol) -> Iterator[Hypothesis]:
    """Does the proportion of dots between the lines affect estimates, given the dots' centre and spread?"""
    for n_points in protocol.estimation.n_points:
        subject, effect = f"Estimates from {n_points} dots", "the count's weight is {estimate}"
        yield MeanHypothesis(
            "counts_dots",
            RegressionMeasure("count_effect", "estimation", partial(_make_counting_regressions, n_points), 1),
            n_points=n_points,
            sesoi=COUNT_WEIGHT_SESOI,
            templates={
                "yes": f"{subject} follow the count of dots between the lines: {effect}",
                "no": f"{subject} owe little or nothing to counting dots: {effect}",
                "unclear": f"{subject} show no clear sign of counting dots: {effect}",
            },
            untestable_sentence=f"Counting cannot be tested for {n_points} dots: that needs {_REQUIREMENT}.",
        )


def _make_counting_regressions(n_points: int, all_trials: EstimationTrials) -> list[Regression]:
    if (trials := _select_sample_size(all_trials, n_points)) is None:
        return []
    samples = trials.samples
    lower_mm, upper_mm = samples.lower_mm, samples.upper_mm
    nuisance_regressors = [
        _make_curve_basis(samples.ideal_share),
        trials.probability,
        samples.is_half,
        *(
            compute_gaussian_interval_probability(sigma_mm, lower_mm, upper_mm)
            for sigma_mm in _estimate_sigmas(samples)
        ),
        compute_gaussian_interval_probability(samples.sd_mm, lower_mm - samples.mean_mm, upper_mm - samples.mean_mm),
    ]
    return [Regression(trials.estimate, samples.counted_share[:, None], np.column_stack(nuisance_regressors))]


def _estimate_sigmas(samples: IntervalSamples) -> list[Floats]:
    """Estimate σ in mm from the RMS, the mean and the maximum of the dots' distances from the population mean."""
    distances_mm = np.abs(samples.y_mm).clip(min=1e-6)
    rms_mm = np.sqrt(np.nanmean(distances_mm**2, axis=1))
    unscaled_mm = (np.nanmean(distances_mm, axis=1), np.nanmax(distances_mm, axis=1))
    return [rms_mm, *(spread_mm * rms_mm.mean() / spread_mm.mean() for spread_mm in unscaled_mm)]


def _select_sample_size(all_trials: EstimationTrials, n_points: int) -> EstimationTrials | None:
    trials = all_trials.by_sample_size.get(n_points)
    return None if trials is None or trials.is_constant else trials


def _make_curve_basis(probabilities: Floats) -> Floats:
    """Make a basis, shape (trials, 4), that approximates LLO and the other usual curves, with or without lapses."""
    p = probabilities.clip(CLIP, 1 - CLIP)
    return np.column_stack([np.ones(len(p)), p, p * (1 - p), p * (1 - p) * logit(p)])


def _make_spline_basis(probabilities: Floats) -> Floats:
    """Make a linear spline basis, shape (trials, knots), without the knots that no trial is near."""
    knots = np.arange(0, probabilities.max() + KNOT_SPACING, KNOT_SPACING)
    basis = (1 - np.abs(probabilities[:, None] - knots) / KNOT_SPACING).clip(min=0)
    return basis[:, basis.any(axis=0)]
