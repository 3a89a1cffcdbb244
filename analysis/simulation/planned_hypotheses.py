"""The hypotheses that `power --contrast`, `--test` and `--width` state."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from dbayes.analysis.data.variables import GROUP
from dbayes.analysis.fitting.models import Model
from dbayes.analysis.hypotheses.comparisons import SESSION, ContrastHypothesis
from dbayes.analysis.measures.base import Measure
from dbayes.analysis.measures.measurements import Measurements
from dbayes.analysis.measures.parameters import make_parameter_measures
from dbayes.analysis.stats.inference import ALPHA, TestResult
from dbayes.analysis.tasks.registry import DEFAULT_PIPELINE
from dbayes.conditions.design.protocol import Protocol
from dbayes.conditions.errors import UserError, format_suggestion

OptionName = Literal["contrast", "test", "width"]
_EXAMPLES = {"contrast": "w", "test": '"w<1"', "width": "w=0.1"}
_OPERATOR_PATTERNS = {"contrast": "", "test": "[<>]", "width": "="}


@dataclass(frozen=True)
class PowerTarget:
    """A hypothesis about one measure, and what counts as success. `operator` and `value` are as in "w<1" or "w=0.1"."""

    hypothesis: ContrastHypothesis
    operator: str
    value: float

    @property
    def measure(self) -> Measure:
        return self.hypothesis.measures[0]

    def count_successes(self, measurements: Measurements) -> Iterator[tuple[str, bool]]:
        """Yield each contrast's name, and whether this study meets the target in it."""
        goal = {"": "", "=": f" to a width of {self.value:g}"}.get(self.operator, f" {self.operator} {self.value:g}")
        for result in self.hypothesis.evaluate_measurements(measurements):
            for contrast in result.contrasts:
                term = f", {contrast.term}" if contrast.term else ""
                yield f"{self.measure.label}{goal}{term}", self._is_success(contrast.test)

    def _is_success(self, test: TestResult) -> bool:
        if self.operator == "=":
            return test.interval.high - test.interval.low <= self.value
        return test.p < ALPHA and (not self.operator or (test.value > 0) == (self.operator == ">"))


def parse_power_targets(
    option: OptionName, text: str, models: Mapping[str, Model], design: Protocol
) -> list[PowerTarget]:
    """Parse one option. A bare parameter is the one that the report compares; `model.parameter` names any other."""
    pattern = rf"(?:(\w+)\.)?(\w+)({_OPERATOR_PATTERNS[option]})" + ("()" if option == "contrast" else r"(-?\d*\.?\d+)")
    if not (match := re.fullmatch(pattern, text.replace(" ", ""))):
        raise UserError(f"--{option} {text}: write it as {_EXAMPLES[option]}, with a decimal point.")
    model_name, parameter, operator, number = match.groups()
    measures = _find_measures(
        f"--{option} {text}", model_name, "boundary_mm" if parameter == "B" else parameter, models, design
    )
    if option == "contrast" and design.is_single_cell:
        raise UserError(
            f"--contrast {text}: the protocol has no groups or sessions. Add them, or use --test or --width."
        )
    value = float(number or 0)
    if option == "test":
        alternative: Literal["greater", "less"] = "greater" if operator == ">" else "less"
        hypotheses = [ContrastHypothesis(text, [item], null_value=value, alternative=alternative) for item in measures]
    else:
        factors = [(GROUP, None), (None, SESSION), (GROUP, SESSION)] if not design.is_single_cell else [(None, None)]
        hypotheses = [
            ContrastHypothesis(text, [measure], between=between, within=within)
            for measure in measures
            for between, within in factors
        ]
    return [PowerTarget(hypothesis, operator, value) for hypothesis in hypotheses]


def _find_measures(
    location: str, model_name: str | None, parameter: str, models: Mapping[str, Model], design: Protocol
) -> list[Measure]:
    """Return the measures of one parameter: one, or for a constant one per penalty."""
    if model_name and model_name not in models:
        raise UserError(f"{location}: there is no model '{model_name}'. {format_suggestion(model_name, models)}")
    protocols = [design.resolve_cell(cell) for cell in design.design_cells]
    compared = [item for task in DEFAULT_PIPELINE.tasks for item in task.make_compared_measures(models, protocols)]
    others = [item for model in models.values() for item in make_parameter_measures(model, protocols, shows_model=True)]
    for candidates in ([measure for measure in compared if not measure.is_descriptive], others):
        matches = [item for item in candidates if item.name == parameter and model_name in (None, item.model_name)]
        if matches:
            break
    else:
        names = dict.fromkeys(measure.name for measure in others if model_name in (None, measure.model_name))
        raise UserError(f"{location}: no model has a parameter '{parameter}'. {format_suggestion(parameter, names)}")
    if any(matches[0].task not in protocol.tasks for protocol in protocols):
        raise UserError(f"{location}: that needs the {matches[0].task} task, in every group and session.")
    return [measure for measure in matches if measure.model_name == matches[0].model_name]
