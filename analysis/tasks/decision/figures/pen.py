"""Pen trajectories and movement times in the decision task."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from dbayes.analysis.data.decision_trials import DecisionTrials
from dbayes.analysis.plotting.figure_spec import define_figure
from dbayes.analysis.plotting.style import (
    GREY,
    add_legend_above,
    get_penalty_colours,
    make_panels,
    make_penalty_handles,
)
from dbayes.analysis.tables.results import Results
from dbayes.analysis.tasks.decision.figures.performance import plot_by_condition
from dbayes.conditions.errors import UserError
from dbayes.conditions.storage.paths import SessionFiles
from dbayes.conditions.storage.pen_trace import read_pen_trace
from dbayes.conditions.tasks.decision import Condition

MAX_PARTICIPANT_COUNT, MAX_TRAJECTORY_COUNT = 6, 48


class _Trajectory(NamedTuple):
    """One trial's pen trajectory. Time is from the go signal, and position from the start square."""

    condition: Condition
    time_s: list[float]
    x_mm: list[float]
    y_mm: list[float]


@define_figure(
    "figP_pen",
    "Pen movements",
    "A: paths from the green signal to the press, for a spread of trials from up to six participants. "
    "B: the pen's height over time on the same trials. C: each participant's median time from first movement "
    "to press, and the means with 95% intervals.",
)
def plot_pen_movements(results: Results) -> Figure | None:
    data, task = results.study, results.study.protocol.decision
    traced_ids = [
        participant_id
        for participant_id in data.decision.included_trials
        if data.participants[participant_id].files.pen.exists()
    ]
    traced_ids = traced_ids[:MAX_PARTICIPANT_COUNT]
    if not traced_ids:
        return None
    figure, (path_axes, time_axes, duration_axes) = make_panels(3, 3, height=2.6)
    colours = get_penalty_colours(task)
    corrupt_file_names = []
    for participant_id in traced_ids:
        files = data.participants[participant_id].files
        try:
            trajectories = list(
                _read_trajectories(
                    files, data.decision.included_trials[participant_id], MAX_TRAJECTORY_COUNT // len(traced_ids)
                )
            )
        except UserError:  # no result depends on the trace
            corrupt_file_names.append(files.pen.name)
            continue
        for trajectory in trajectories:
            path_axes.plot(trajectory.x_mm, trajectory.y_mm, color=colours[trajectory.condition.penalty], linewidth=0.6)
            time_axes.plot(
                trajectory.time_s, trajectory.y_mm, color=colours[trajectory.condition.penalty], linewidth=0.6
            )
    if corrupt_file_names:
        figure.supxlabel(
            "\n".join(f"{name} is damaged, and left out." for name in corrupt_file_names), fontsize="small"
        )
    for axes in (path_axes, time_axes):
        axes.axhline(task.boundary_mm, color=GREY, linestyle="--")
        axes.set_ylabel("Height above the start (mm)")
    x_limit_mm = max(40, *np.abs(path_axes.get_xlim()))
    path_axes.set(title="Paths", xlabel="Sideways from the start (mm)", xlim=(-x_limit_mm, x_limit_mm))
    time_axes.set(title="Time course", xlabel="Time from the green signal (s)")
    plot_by_condition(duration_axes, results.select_included_decisions(results.performance), "median_movement_s", task)
    _, max_duration_s = duration_axes.get_ylim()
    duration_axes.set(title="Movement time", ylabel="Median (s)", ylim=(0, 1.1 * max_duration_s))
    add_legend_above(figure, make_penalty_handles(task))
    return figure


def _read_trajectories(files: SessionFiles, trials: DecisionTrials, max_count: int) -> Iterator[_Trajectory]:
    """Read the trajectories of up to `max_count` trials that are evenly spaced over the session."""
    indices = np.unique(np.linspace(0, len(trials.trial) - 1, max_count).astype(int))
    trace = read_pen_trace(files, "decision", trials.trial[indices].tolist(), phase="respond")
    for index in indices:
        frames = trace.get(int(trials.trial[index]))
        if not frames or frames[-1].press_y_mm is None:
            continue
        start_y_mm = frames[-1].press_y_mm - float(trials.set_point_mm[index])
        yield _Trajectory(
            Condition(int(trials.samples.n_points[index]), float(trials.samples.penalty[index])),
            time_s=[frame.flip_s - frames[0].flip_s for frame in frames],
            x_mm=[frame.pen_x_mm or 0.0 for frame in frames],
            y_mm=[(frame.pen_y_mm or 0.0) - start_y_mm for frame in frames],
        )
