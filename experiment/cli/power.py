"""`dbayes power`: plan a study."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TypeVar

from dbayes.analysis.fitting.models import load_models
from dbayes.analysis.io.output_directory import stage_output_directory
from dbayes.analysis.io.results_files import write_tables
from dbayes.analysis.parallel import JobRunner
from dbayes.analysis.plotting.figure_files import render_figures
from dbayes.analysis.simulation.default_parameters import STABILITY
from dbayes.analysis.simulation.figures import plot_confusion, plot_power, plot_recovery
from dbayes.analysis.simulation.participant_spec import (
    ParticipantSpec,
    SpecsByCell,
    keep_default_sds,
    parse_participant_specs,
)
from dbayes.analysis.simulation.planned_hypotheses import OptionName, PowerTarget, parse_power_targets
from dbayes.analysis.simulation.power import estimate_built_in_power, estimate_target_power
from dbayes.analysis.simulation.power_results import PowerResults
from dbayes.analysis.tasks.registry import DEFAULT_PIPELINE
from dbayes.conditions.design.protocol import DesignCell
from dbayes.conditions.design.protocol_files import load_protocol
from dbayes.conditions.errors import UserError
from dbayes.experiment.cli.terminal import print_list, track_progress

Number = TypeVar("Number", int, float)
_PLOT_FUNCTIONS = {"power": plot_power, "recovery": plot_recovery, "confusion": plot_confusion}


def estimate_power(
    protocol_source: str,
    sizes_text: str,
    scales_text: str,
    study_count: int,
    observers: list[str],
    settings: list[str],
    models_file: Path | None,
    seed: int,
    output_directory: Path,
    target_options: dict[OptionName, list[str]],
    n_jobs: int | None,
) -> None:
    design, models = load_protocol(protocol_source), DEFAULT_PIPELINE.collect_models(load_models(models_file))
    sizes = _parse_numbers("--participants", sizes_text, int, 3, 1000)
    scales = _parse_numbers("--scale", scales_text, float, 0.01, 100)
    specs = parse_participant_specs(observers, settings, models, design)
    if not any(target_options.values()) and not design.is_single_cell:
        target_options = {"contrast": _list_scoped_parameters(settings)}
    targets = [
        target
        for option, texts in target_options.items()
        for text in texts
        for target in parse_power_targets(option, text, models, design)
    ]
    with JobRunner(n_jobs, track_progress) as runner:
        if targets:
            specs = keep_default_sds(specs)
            results = estimate_target_power(design, specs, targets, sizes, scales, study_count, seed, runner)
        else:
            spec = specs[DesignCell()]
            results = estimate_built_in_power(design, spec, models, sizes, scales, study_count, seed, runner)
        try:
            _print_summary(results, specs[design.design_cells[0]])
            print_list("These participants were simulated:", list(_describe_assumptions(specs, targets)))
        finally:  # even if stdout is closed, as with "| head"
            _write_results(results, output_directory, runner)
    print(f"\nTables and figures: {output_directory}")


def _list_scoped_parameters(settings: list[str]) -> list[str]:
    """List the parameters that are set for one group or session, which are what the study is about."""
    names = [setting.rpartition(":")[2].partition("=")[0].strip() for setting in settings if ":" in setting]
    if not names:
        raise UserError(
            "This protocol has groups or sessions. Say what differs, as in: --param NAME:w=0.4 --contrast w"
        )
    return list(dict.fromkeys(name.removesuffix("_sd") for name in names))


def _describe_assumptions(specs: SpecsByCell, targets: list[PowerTarget]) -> Iterator[str]:
    """State the between-participant SDs, on which power for a difference depends."""
    for name in dict.fromkeys(target.measure.name for target in targets):
        for cell, spec in specs.items():
            if name in spec.default_parameters:
                mean, sd = spec.get_distribution(name)
                yield f"{str(cell) or 'everyone'}: {name} {mean:g}, with a between-participant SD of {sd:g} ({name}_sd)"
    first_cell, spec = next(iter(specs.items()))
    if first_cell.session:
        stability = spec.overrides.get("stability", STABILITY)
        yield f"A participant's values correlate by {stability:g} between sessions (stability)"


def _print_summary(results: PowerResults, spec: ParticipantSpec) -> None:
    rates = results.power.pivot(index=["test", "trials"], columns="participants", values="power")
    print(
        f"Power in {results.study_count} simulated studies of protocol '{results.protocol.name}' "
        f"({spec.estimator.name} and {spec.decider.name} participants)\n"
    )
    print(rates.to_string(float_format="{:.0%}".format))
    if len(confusion := results.confusion_matrix):
        trial_count = results.reference_trial_count
        print(f"\nWhich model best predicts one participant's decisions, in a session of {trial_count} trials\n")
        print(confusion.to_string(float_format="{:.0%}".format))
    print(f"\nCosts\n\n{results.costs.dropna(axis=1).to_string(index=False, float_format='{:.1f}'.format)}")
    print_list("Recommendation", results.format_recommendation())


def _write_results(results: PowerResults, output_directory: Path, runner: JobRunner) -> None:
    with stage_output_directory(output_directory, "power") as staging_directory:
        write_tables(results.tables, staging_directory / "tables")
        recommendation = "\n".join(results.format_recommendation()) + "\n"
        (staging_directory / "recommendation.txt").write_text(recommendation, encoding="utf-8")
        plots = [partial(plot, results) for plot in _PLOT_FUNCTIONS.values()]
        for name, files in zip(_PLOT_FUNCTIONS, render_figures(plots, runner)):
            if files:
                files.write_files(staging_directory / "figures" / name)


def _parse_numbers(
    option: str, text: str, parse_number: Callable[[str], Number], lower_bound: float, upper_bound: float
) -> list[Number]:
    try:
        numbers = sorted({parse_number(item) for item in text.split(",")})
    except ValueError:
        numbers = []
    if not numbers or not all(lower_bound <= number <= upper_bound for number in numbers):
        raise UserError(f"{option} {text}: give numbers from {lower_bound} to {upper_bound}, separated by commas.")
    return numbers
