"""The types that define a task's analysis, and a pipeline of them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from dbayes.analysis.data.study import DesignCellData
from dbayes.analysis.data.trials import Trials
from dbayes.analysis.fitting.fitted_trials import FittedTrials
from dbayes.analysis.fitting.models import Model, index_models
from dbayes.analysis.fitting.result import FitResult
from dbayes.analysis.hypotheses.base import Hypothesis
from dbayes.analysis.measures.base import Measure
from dbayes.analysis.measures.measurements import Measurements
from dbayes.analysis.options import Options
from dbayes.analysis.parallel import JobRunner
from dbayes.analysis.plotting.section import Section
from dbayes.analysis.tables.results import Results
from dbayes.analysis.tables.rows import Output, Record
from dbayes.analysis.tasks.simulator import TaskSimulator
from dbayes.conditions.design.protocol import Protocol
from dbayes.conditions.tasks.base import TaskName

T = TypeVar("T")


@dataclass(frozen=True)
class CellAnalysis:
    """The input of a step: one design cell's data and fits. `participants` holds them by task and participant ID."""

    data: DesignCellData
    options: Options
    models: Mapping[str, Model]
    participants: Mapping[TaskName, Mapping[str, FittedTrials[Any]]]
    runner: JobRunner = field(default_factory=JobRunner)
    _outputs: dict["Step", list[Output]] = field(default_factory=dict, repr=False)

    def run_step(self, step: "Step") -> list[Output]:
        """Return the outputs of `step`, which runs at most once."""
        if step not in self._outputs:
            self._outputs[step] = list(step(self))
        return self._outputs[step]

    def get_outputs(self, step: "Step", output_type: type[T]) -> list[T]:
        """Return the outputs of `step` that have the type `output_type`."""
        return [output for output in self.run_step(step) if isinstance(output, output_type)]


Step = Callable[[CellAnalysis], Iterable[Output]]


@dataclass(frozen=True)
class TaskAnalysis:
    """Everything that one task contributes to the analysis, in the order of the data flow.

    `fit_models` fits all of the task's models to one participant. `steps` describe a design cell in tables.
    Each item of `hypotheses` makes the hypotheses that a protocol can answer; the report and `power` evaluate them.
    `make_compared_measures` makes the measures that are compared between groups, sessions and sample sizes.
    `import_columns` are those that an imported trial needs beside its dots, with the response last, and
    `complete_imported_record(record, protocol, location)` derives and validates the others.
    """

    name: TaskName
    trials_type: type[Trials]
    models: Sequence[Model]
    fit_models: Callable[[Mapping[str, Any], Any], dict[str, FitResult]]
    hypotheses: Sequence[Callable[[Protocol], Iterable[Hypothesis]]]
    make_compared_measures: Callable[[Mapping[str, Model], Sequence[Protocol]], Iterable[Measure]]
    steps: Sequence[Step]
    sections: Sequence[Section]
    describe_procedure: Callable[[Protocol], Iterable[str]]
    describe_analysis: Callable[[Results], Iterable[str]]
    simulator: type[TaskSimulator]
    import_columns: tuple[str, ...]
    complete_imported_record: Callable[[Record, Protocol, str], None]

    def make_hypotheses(self, protocol: Protocol) -> list[Hypothesis]:
        return [hypothesis for make_hypotheses in self.hypotheses for hypothesis in make_hypotheses(protocol)]


@dataclass(frozen=True)
class Pipeline:
    """A complete analysis: the default one, or the paper's.

    `cell_steps` and `cell_sections` follow the tasks' own in each design cell. `study_steps` span the cells, and get
    the measures that are compared. `findings_caveat` and `software_clause` are for the report.
    """

    options: Options
    tasks: Sequence[TaskAnalysis]
    cell_steps: Sequence[Step]
    cell_sections: Sequence[Section]
    study_steps: Sequence[Callable[[Measurements, Sequence[Measure]], Iterable[Output]]]
    findings_caveat: str
    software_clause: str = ""

    @property
    def sections(self) -> list[Section]:
        """The report's sections for one design cell."""
        return [*(section for task in self.tasks for section in task.sections), *self.cell_sections]

    def get_task(self, name: TaskName) -> TaskAnalysis:
        return next(task for task in self.tasks if task.name == name)

    def collect_models(self, user_models: Iterable[Model] = ()) -> dict[str, Model]:
        """Return the built-in models and `user_models` by name. A user's model replaces a built-in one of its name."""
        built_in = {model.name: model for task in self.tasks for model in task.models}
        reserved = [model for model in built_in.values() if not model.is_replaceable]
        return built_in | index_models([*reserved, *user_models])
