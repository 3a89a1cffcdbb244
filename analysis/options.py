"""Numerical conventions on which our defaults and the authors' differ. docs/methods.md gives the reasons."""

from dataclasses import dataclass, field

from dbayes.analysis.stats.information_criteria import InformationCriteriaOptions
from dbayes.analysis.stats.ridge import RidgeOptions


@dataclass(frozen=True)
class Options:
    name: str = "default"
    # AICc and BIC
    criteria: InformationCriteriaOptions = field(default_factory=InformationCriteriaOptions)
    criteria_per_condition: bool = False
    # Whether the ideal observer behind efficiency and normative influence uses the paper's Eq 7 as its likelihood
    equation_7: bool = False
    # Influence: the finite-difference steps, the number of simulated samples, and the ridge regression
    step_down_mm: float = 0.5
    step_up_mm: float = 0.5
    influence_sample_count: int = 4000
    ridge: RidgeOptions = field(default_factory=RidgeOptions)
    seed: int = 2024


DEFAULT_OPTIONS = Options()
