"""The decision task's sentences in the Methods paragraph."""

from collections.abc import Iterator

from dbayes.analysis.tables.results import Results
from dbayes.conditions.design.protocol import Protocol
from dbayes.conditions.formatting import format_count, format_list, format_number
from dbayes.conditions.tasks.decision import DecisionSettings


def describe_procedure(protocol: Protocol) -> Iterator[str]:
    task, payment = protocol.decision, protocol.payment
    yield (
        f"In the decision task ({task.trial_count} trials in {format_count(task.blocks, 'block')}), participants held "
        f"a sample of {format_list(task.n_points)} dots on a start square for {task.hold_s:g} s. A boundary appeared "
        f"{task.boundary_mm:g} mm {task.boundary_side} it and changed colour after {task.ready_min_s:g} to "
        f"{task.ready_max_s:g} s, whereupon they moved the sample and pressed."
    )
    if task.reward:
        pairs = format_list(
            [f"{format_number(points)} at {height_mm:g} mm" for height_mm, points in task.reward], "and"
        )
        reward = f"ran in straight lines through {pairs} from the start"
    else:
        reward = f"rose linearly from 0 at the start to {task.max_score:g} at the boundary"
    yield (
        f"One new dot was drawn from the shifted population. Its score {reward}, and was {format_list(task.penalties)} "
        f"beyond the boundary."
    )
    order_phrases = {
        "session": "shuffled within the session",
        "block": "shuffled within each block",
        "none": "in a fixed order",
    }
    yield (
        f"The {format_count(len(task.conditions), 'condition')} had {task.presentations_per_condition} trials each, "
        f"{order_phrases[task.shuffle_within]}."
    )
    yield from _describe_variants(task)
    yield "The outcome was shown after each trial." if task.feedback else "The outcome was not shown."
    yield (
        f"The bonus was {payment.currency}{payment.bonus_per_1000_points:g} per 1,000 points, on top of "
        f"{payment.currency}{payment.hourly_rate:g} an hour."
    )


def _describe_variants(task: DecisionSettings) -> Iterator[str]:
    if task.blocked_by:
        blocked_factor = {"n_points": "sample size", "penalty": "penalty", "condition": "condition"}[task.blocked_by]
        yield f"Each block had only one {blocked_factor}, in an order counterbalanced across participants."
    if task.samples == "twins":
        yield (
            f"Samples came in twins, shown far apart: of {task.twin_candidates} samples with the mean and SD of one "
            "drawn at random, the two whose dot nearest the boundary was most and least extreme."
        )
    if task.samples == "hand_made":
        yield f"The {len(task.hand_made)} samples were chosen by the experimenters."
    if task.passes > 1:
        yield f"Each sample was shown {task.passes} times, each time with a fresh new dot."
    if task.viewing_s:
        yield f"The sample disappeared {task.viewing_s:g} s after its onset, and a cross marked its population's mean."
    if task.deadline_s:
        yield f"A trial without a press within {task.deadline_s:g} s scored 0, and was not analysed."


def describe_analysis(results: Results) -> Iterator[str]:
    if len(results.decision_parameters):
        yield (
            "Decision models were fitted to each participant's set points by maximum likelihood, with Student t noise "
            "(4 df), a 0.5% chance of a slip and, in sessions of 60 trials or more, slow drift as a sum of cosines. "
            "They were compared by log likelihood in 10-fold cross-validation. Reliance on the highest dot was tested "
            "by regressing set points on the distances of the highest and lowest dots from the dots' mean, given that "
            "mean and the dots' SD in each condition."
        )
    yield from describe_influence_method(results)


def describe_influence_method(results: Results) -> Iterator[str]:
    if len(results.influence):
        ridge = results.options.ridge
        resample_noun = "bootstrap resamples" if ridge.bootstrap else "random splits"
        yield (
            "Influence was estimated by ridge regression on the sorted dots (10-fold cross-validation, "
            f"one-standard-error rule, {ridge.resamples} {resample_noun})."
        )
