"""The pipeline of `analyze --as-published`: the authors' conventions, steps and findings."""

from dataclasses import replace

from dbayes.analysis.options import Options
from dbayes.analysis.paper import decision_findings, decision_report, estimation_findings
from dbayes.analysis.stats.information_criteria import InformationCriteriaOptions
from dbayes.analysis.stats.ridge import RidgeOptions
from dbayes.analysis.tasks.base import Pipeline
from dbayes.analysis.tasks.decision import definition as decision
from dbayes.analysis.tasks.decision.fitting import fit_models_by_least_squares
from dbayes.analysis.tasks.decision.influence import describe_influence
from dbayes.analysis.tasks.decision.model_results import declare_prediction_columns, tabulate_decision_parameters
from dbayes.analysis.tasks.decision.models import PAPER_MODELS
from dbayes.analysis.tasks.decision.performance import describe_performance
from dbayes.analysis.tasks.estimation import definition as estimation
from dbayes.analysis.tasks.paper_tests import PAPER_TEST_SECTIONS

AS_PUBLISHED_OPTIONS = Options(
    name="as published",
    criteria=InformationCriteriaOptions(count_noise_parameter=False, divide_sse_by_n=False),
    criteria_per_condition=True,
    equation_7=True,
    step_down_mm=0.0,
    step_up_mm=1.0,
    influence_sample_count=1000,
    ridge=RidgeOptions(standardise=True, bootstrap=True, resamples=500, nearest_to_limit=True),
)
# The paper fits curves to mean estimates, and no model to single estimates.
_ESTIMATION = replace(
    estimation.ESTIMATION,
    models=(),
    fit_models=lambda models, trials: {},
    hypotheses=(),
    make_compared_measures=lambda models, protocols: (),
    steps=(*estimation.DESCRIPTIVE_STEPS, estimation_findings.report_distortion, estimation_findings.report_additivity),
    sections=(estimation.ESTIMATES_SECTION,),
)
_DECISION = replace(
    decision.DECISION,
    models=PAPER_MODELS,
    fit_models=fit_models_by_least_squares,
    hypotheses=(),
    steps=(
        describe_performance,
        tabulate_decision_parameters,
        decision_findings.compare_models,
        describe_influence,
        decision_findings.report_efficiency,
        decision_findings.report_models,
        decision_findings.report_influence,
    ),
    sections=(
        decision.PERFORMANCE_SECTION,
        decision_report.MODELS_SECTION,
        decision.INFLUENCE_SECTION,
        decision.IDEAL_OBSERVER_SECTION,
    ),
    describe_analysis=decision_report.describe_analysis,
)
AS_PUBLISHED_PIPELINE = Pipeline(
    options=AS_PUBLISHED_OPTIONS,
    tasks=(_ESTIMATION, _DECISION),
    cell_steps=(declare_prediction_columns,),
    cell_sections=PAPER_TEST_SECTIONS,
    study_steps=(),
    findings_caveat=(
        "These findings follow the paper's own analyses, which can also arise in people who have none of these effects."
    ),
    software_clause=", with the conventions of Ota and Maloney (2024)",
)
