"""Time each function of the Python API, excluding imports. Usage: library.py STUDY_DIRECTORY..."""

import sys
import time

from dbayes import analysis


def time_call(function, *arguments, **options):
    start = time.perf_counter()
    result = function(*arguments, **options)
    print(f"  {function.__name__:20}{time.perf_counter() - start:8.3f} s", flush=True)
    return result


def time_api_functions(study_directory):
    decisions, estimates = (
        time_call(analysis.read_trials, study_directory, "decision"),
        analysis.read_trials(study_directory, "estimation"),
    )
    print(f"  of {len(decisions)} decisions and {len(estimates)} estimates, as if they were one participant's")
    arrays = decisions.sample_y_mm, decisions.penalty, decisions.set_point_mm
    time_call(analysis.ideal_set_points, *arrays[:2])
    time_call(analysis.ideal_estimates, estimates.sample_y_mm, estimates.lower_mm, estimates.upper_mm)
    time_call(analysis.fit_llo, estimates.probability, estimates.estimate)
    time_call(analysis.fit_decision_model, "blend", *arrays)
    time_call(analysis.influence, *arrays)
    time_call(analysis.figure, time_call(analysis.analyze, decisions, protocol="paper"), "highest_dot")


if __name__ == "__main__":
    for name in sys.argv[1:]:
        print(name)
        time_api_functions(name)
