"""Compare the paper's published values with those recomputed from the authors' trials."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from dbayes.analysis.data.samples import Samples
from dbayes.analysis.tables.results import Results, select_summary_rows
from dbayes.analysis.tasks.decision.ideal_observer import NORMATIVE, NORMATIVE_PUBLISHED
from dbayes.analysis.tasks.decision.influence import select_highest_rank
from dbayes.analysis.tasks.estimation.costs import compute_aiming_cost, compute_choice_cost
from dbayes.analysis.tasks.estimation.distortion import compute_llo_intercept
from dbayes.conditions.design.protocol_files import load_protocol
from dbayes.conditions.io.yaml import read_yaml
from dbayes.conditions.strict_model import StrictModel

PUBLISHED_VALUES_PATH = Path(__file__).parent / "published.yaml"
WORKED_SAMPLE_MM = (-14, -6, 1, 8, 19)
NamedValues = Iterator[tuple[str, float]]


class _PublishedValue(StrictModel):
    value: float
    tolerance: float
    where: str
    reason: str = ""


class _PublishedValues(StrictModel):
    citation: str
    values: dict[str, _PublishedValue]


def compare_with_paper(default_results: Results, published_results: Results) -> pd.DataFrame:
    """Tabulate the published values, followed by recomputed values that the paper's text does not give."""
    published = read_yaml(PUBLISHED_VALUES_PATH).validate_model(_PublishedValues).values
    reproduced = dict(compute_reproduced_values(default_results, published_results))
    rows = []
    for name, entry in published.items():
        verdict = "agrees" if abs(reproduced[name] - entry.value) <= entry.tolerance else "differs"
        rows.append((name, entry.where, entry.value, reproduced[name], verdict, entry.reason))
    for name in reproduced:
        if name not in published:
            rows.append((name, "", math.nan, reproduced[name], "not in the text", ""))
    return pd.DataFrame(rows, columns=["quantity", "where", "paper", "ours", "verdict", "reason"])


def compute_reproduced_values(default_results: Results, published_results: Results) -> NamedValues:
    yield from _get_estimation_values(published_results)
    yield from _compute_cost_values(published_results)
    yield from _compute_decision_values(published_results)
    yield from _compute_model_values(default_results, published_results)
    yield from _compute_worked_example()


def _get_estimation_values(results: Results) -> NamedValues:
    for row in select_summary_rows(results.distortion).itertuples():
        condition = f"{row.n_points} points, {row.configuration}"
        if row.model == "llo":
            yield f"LLO gamma, {condition}", row.gamma
            yield f"LLO p0, {condition}", row.p0
            yield f"LLO evidence ratio, {condition}", row.evidence_ratio
        elif row.model != "identity" and row.configuration == "S":
            yield f"{row.model} gamma, {condition}", row.gamma
    for row in select_summary_rows(results.additivity).itertuples():
        yield f"additivity b, {row.n_points} points", row.b
        yield f"additivity evidence ratio, {row.n_points} points", row.evidence_ratio
    drift = results.anova.set_index(["measure", "effect"]).loc["estimate", "repetition"]
    yield from ((f"repetition {name}", drift[name]) for name in ("f", "df", "df_error", "p", "eta_squared"))


def _compute_cost_values(results: Results) -> NamedValues:
    """Compute the costs from the 30-point fits, rounded as in the paper."""
    fit = select_summary_rows(results.distortion).set_index(["n_points", "configuration", "model"]).loc[30, "S", "llo"]
    gamma, p0 = round(fit.gamma, 2), round(fit.p0, 2)
    b = round(select_summary_rows(results.additivity).set_index("n_points").b[30], 3)
    aiming = compute_aiming_cost(gamma, compute_llo_intercept(gamma, p0))
    choice = compute_choice_cost(gamma, compute_llo_intercept(gamma, p0), b)
    yield from ((f"aiming {name}", value) for name, value in aiming.items())
    yield "aiming believed loss %", 100 * (1 - aiming["believed_points"] / aiming["best_points"])
    yield from ((f"choice {name}", value) for name, value in choice.items())
    for match in ("objective", "subjective"):
        yield (f"choice {match} widening %", 100 * (choice[f"{match}_match_width_mm"] / choice["single_width_mm"] - 1))


def _compute_decision_values(results: Results) -> NamedValues:
    for _, row in results.anova[results.anova.measure.isin(["set_point_mm", "penalty_trials"])].iterrows():
        for name in ("f", "p", "eta_squared", "sum_squares"):
            yield f"{row.measure} ANOVA, {row.effect}: {name}", row[name]
    by_condition = results.performance.groupby(["n_points", "penalty"], sort=False)
    efficiency = 100 * by_condition.efficiency.mean()
    yield from ((f"efficiency %, {n} points, {penalty:g}", value) for (n, penalty), value in efficiency.items())
    yield "efficiency %, mean", efficiency.mean()
    tests = results.tests[results.tests.test == "score minus normative"].set_index(["n_points", "penalty"]).sort_index()
    significant_tests = tests[tests.p_bonferroni < 0.05]
    effect_sizes = (by_condition.expected_score.mean() - by_condition.score.mean()) / np.sqrt(
        (by_condition.expected_score.var(ddof=0) + by_condition.score.var(ddof=0)) / 2
    )
    yield "conditions scoring below the ideal", len(significant_tests)
    yield "smallest t among them", significant_tests.value.abs().min()
    yield "largest p among them", significant_tests.p.max()
    yield "smallest d among them", effect_sizes[significant_tests.index].min()
    yield from ((f"bonus {name}", results.participants.bonus.agg(name)) for name in ("mean", "min", "max"))
    for penalty, boundaries in results.max_point.groupby("penalty", sort=False).boundary_mm:
        yield from ((f"Max-Point boundary {name}, {penalty:g}", boundaries.agg(name)) for name in ("mean", "std"))


def _compute_model_values(default_results: Results, published_results: Results) -> NamedValues:
    for (n, penalty), trials in published_results.set_points.groupby(["n_points", "penalty"], sort=False):
        for name in ("set_point_mm", "normative_mm", "normative_published_mm"):
            yield f"mean {name}, {n} points, {penalty:g}", trials[name].mean()
    table = published_results.model_comparison.set_index("model")
    for model in ("normative_published", "max_point"):
        yield from ((f"{name} of {model}, as published", table[name][model]) for name in ("aicc", "bic"))
    yield "evidence ratio of max_point, as published", table.evidence_ratio["max_point"]
    for row in default_results.model_comparison[
        default_results.model_comparison.model.isin(published_results.models)
    ].itertuples():
        yield f"aicc of {row.model}, default", row.aicc
        if row.model != "max_point":
            yield f"max_point beats {row.model} in", row.beaten_by_max_point
    blend_weights = published_results.decision_parameters.query("level == 'participant' and parameter == 'w'").value
    yield from ((f"blend w {name}", blend_weights.agg(name)) for name in ("mean", "std"))
    for results in (default_results, published_results):
        for row in select_highest_rank(select_summary_rows(results.influence)).itertuples():
            condition = f"{row.n_points} points, {row.penalty:g}, {results.options.name}"
            yield f"highest point's influence, {condition}", row.measured
            yield f"highest point's normative influence, {condition}", row.normative
            yield f"highest point's influence ratio, {condition}", row.ratio


def _compute_worked_example() -> NamedValues:
    penalties = np.array([0.0, -500.0])
    for observer, protocol in ((NORMATIVE, "paper"), (NORMATIVE, "paper-as-run"), (NORMATIVE_PUBLISHED, "paper")):
        samples = Samples(np.array([WORKED_SAMPLE_MM] * 2, dtype=float), penalties, load_protocol(protocol))
        for penalty, set_point_mm in zip(penalties, observer.compute_set_points(samples)):
            yield f"worked sample, {observer.name} under {protocol}, {penalty:g}", set_point_mm
