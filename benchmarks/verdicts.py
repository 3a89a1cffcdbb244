"""Measure the rate of each yes verdict in simulated studies of 17 participants. Usage: verdicts.py [STUDY_COUNT]"""

import sys
from collections import Counter
from functools import partial
from pathlib import Path

from dbayes.analysis.parallel import JobRunner

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from helpers.scenarios import SCENARIOS

# The tests use the seeds below this.
FIRST_SEED = 1000


def print_rates(scenario, study_count, runner):
    jobs = [partial(scenario.get_positive_findings, FIRST_SEED + index) for index in range(study_count)]
    counts = Counter(finding for findings in runner.run_jobs(jobs, scenario.name, study_count) for finding in findings)
    labels = dict.fromkeys(scenario.true_findings, "true") | dict.fromkeys(scenario.false_findings, "false")
    print(scenario.name)
    for finding in sorted({*labels, *counts}, key=str):
        rate = counts[finding] / study_count
        print(f"  {labels.get(finding, 'other'):6}{finding[0]} {finding[1] or ''}: {rate:.1%}", flush=True)


def main(study_count):
    with JobRunner(n_jobs=-1) as runner:
        for scenario in SCENARIOS:
            print_rates(scenario, study_count, runner)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 200)
