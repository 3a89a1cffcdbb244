"""The estimation task's sentences in the Methods paragraph."""

from collections.abc import Iterator

from dbayes.analysis.tables.results import Results
from dbayes.conditions.design.protocol import Protocol
from dbayes.conditions.formatting import format_count, format_list

_INTERVALS = {
    "S": "an interval symmetric about the mean",
    "SU": "the upper half of a symmetric interval",
    "SL": "the lower half of a symmetric interval",
}


def describe_procedure(protocol: Protocol) -> Iterator[str]:
    task = protocol.estimation
    yield (
        f"In the estimation task ({task.trial_count} trials in {format_count(task.blocks, 'block')}), two lines "
        "appeared "
        f"{task.preview_s:g} s after a sample of {format_list(task.n_points)} dots, and participants estimated the "
        "probability that a new dot would fall between them."
    )
    yield (
        f"The lines marked {format_list(_INTERVALS[name] for name in task.configurations)}; the symmetric interval "
        "held a "
        f"probability of {format_list(task.probabilities)}. Each combination was judged "
        f"{format_count(task.repetitions, 'time')}, in random order."
    )
    if len(task.configurations) > 1:
        yield "Each block had one configuration of lines, in an order counterbalanced across participants."
    if task.viewing_s:
        yield f"The dots disappeared {task.viewing_s:g} s after their onset."
    if task.deadline_s:
        yield f"Trials without an estimate within {task.deadline_s:g} s were not analysed."
    if task.feedback:
        yield f"{task.feedback_points} new dots then appeared for {task.feedback_s:g} s."
    else:
        yield "No feedback was given."


def describe_analysis(results: Results) -> Iterator[str]:
    if len(results.distortion):
        yield "The linear-in-log-odds (LLO) curve was fitted by least squares to the log odds of the mean estimates."
    if len(results.estimation_parameters):
        yield (
            "Estimation models were fitted to each participant's single trials for each sample size, by maximum "
            "likelihood with Student t noise (4 df) in 1% bins, censored at 0 and 1, and a 0.5% chance of a slip. "
            "They were compared by log likelihood in 5-fold cross-validation. Distortion and super-additivity were "
            "claimed only if they held against both the ideal observer on the same dots and the true probability, and "
            "distortion for both the mean and the median answer. Super-additivity had to hold both in all and beyond a "
            "flexible curve that was common to halves and wholes."
        )
