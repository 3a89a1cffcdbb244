"""The default pipeline, with the analysis layer's list of tasks."""

from dbayes.analysis.options import DEFAULT_OPTIONS
from dbayes.analysis.tasks.base import Pipeline
from dbayes.analysis.tasks.between_tasks import BETWEEN_TASKS_SECTION, correlate_tasks
from dbayes.analysis.tasks.comparisons import compare_measures
from dbayes.analysis.tasks.decision.definition import DECISION
from dbayes.analysis.tasks.decision.model_results import declare_prediction_columns
from dbayes.analysis.tasks.estimation.definition import ESTIMATION
from dbayes.analysis.tasks.paper_tests import PAPER_TEST_SECTIONS

DEFAULT_PIPELINE = Pipeline(
    options=DEFAULT_OPTIONS,
    tasks=(ESTIMATION, DECISION),
    cell_steps=(declare_prediction_columns, correlate_tasks),
    cell_sections=(BETWEEN_TASKS_SECTION, *PAPER_TEST_SECTIONS),
    study_steps=(compare_measures,),
    findings_caveat=(
        "These findings come from single trials, allowing for slips. The figures and tables that follow the paper "
        "describe the data; they are not tests of these questions."
    ),
)
