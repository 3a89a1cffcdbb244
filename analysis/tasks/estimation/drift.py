"""Do estimates of the symmetric interval change over repetitions (S1 Fig)?"""

from collections.abc import Iterator
from dataclasses import asdict

import pandas as pd

from dbayes.analysis.data.study import Note
from dbayes.analysis.stats.anova import compute_repeated_measures_anova
from dbayes.analysis.tables.results import Results
from dbayes.analysis.tables.rows import Output
from dbayes.analysis.tasks.base import CellAnalysis
from dbayes.analysis.tasks.estimation.cell_means import make_trial_table

FACTORS = ["n_points", "probability", "repetition"]


def describe_drift(analysis: CellAnalysis) -> Iterator[Output]:
    task, all_trials = analysis.data.protocol.estimation, analysis.data.estimation.all_trials
    if "S" not in task.configurations or task.repetitions < 2:
        yield Note(None, "drift", "Skipped: it needs the symmetric interval, judged at least twice.")
        return
    trials = make_trial_table(all_trials).query("configuration == 'S'")
    trials = trials.assign(repetition=trials.groupby(["participant", "n_points", "probability"]).cumcount() + 1)
    levels = [task.n_points, sorted(task.probabilities), range(1, task.repetitions + 1)]
    # One row per participant, and one column per scheduled trial.
    estimates = trials.pivot(index="participant", columns=FACTORS, values="estimate")
    estimates = estimates.reindex(index=list(all_trials), columns=pd.MultiIndex.from_product(levels, names=FACTORS))
    complete = estimates.dropna()
    for participant_id in estimates.index.difference(complete.index, sort=False):
        yield Note(participant_id, "drift", "Left out: not every symmetric trial was done.")
    if len(complete) > 0:
        means = pd.DataFrame({"estimate": complete.mean(), "sem": complete.sem(), "n": len(complete)})
        yield Results.drift.make_rows(means.reset_index())
    if len(complete) > 1:
        by_factor = complete.to_numpy().reshape(len(complete), *map(len, levels))
        for effect in compute_repeated_measures_anova(by_factor, FACTORS):
            yield Results.anova.make_row(measure="estimate", **asdict(effect))
