"""Everything that the estimation task contributes to the analysis."""

from functools import partial

from dbayes.analysis.data.estimation_trials import EstimationTrials
from dbayes.analysis.plotting.model_tables import select_model_tables, select_participant_model_tables
from dbayes.analysis.plotting.section import Section
from dbayes.analysis.plotting.table_layouts import ESTIMATION_PARAMETERS
from dbayes.analysis.tasks.base import TaskAnalysis
from dbayes.analysis.tasks.estimation import hypotheses, methods_text, model_results, report_tables
from dbayes.analysis.tasks.estimation.accuracy import describe_accuracy
from dbayes.analysis.tasks.estimation.additivity import describe_additivity
from dbayes.analysis.tasks.estimation.costs import describe_costs
from dbayes.analysis.tasks.estimation.counting import describe_counting
from dbayes.analysis.tasks.estimation.drift import describe_drift
from dbayes.analysis.tasks.estimation.figures import costs, group, models, participants
from dbayes.analysis.tasks.estimation.fitting import fit_estimation_models
from dbayes.analysis.tasks.estimation.importing import IMPORT_COLUMNS, complete_imported_record
from dbayes.analysis.tasks.estimation.models import MODELS
from dbayes.analysis.tasks.estimation.simulator import EstimationSimulator

DESCRIPTIVE_STEPS = (describe_accuracy, describe_additivity, describe_drift, describe_counting, describe_costs)
ESTIMATES_SECTION = Section(
    "estimation",
    "Estimation",
    [
        group.plot_accuracy_and_additivity,
        group.plot_halves,
        participants.plot_participant_accuracy,
        participants.plot_participant_additivity,
        group.plot_drift,
        group.plot_counting,
        costs.plot_costs,
    ],
    report_tables.select_curve_tables,
    report_tables.select_participant_curve_tables,
)
MODELS_SECTION = Section(
    "estimation-models",
    "Estimation models",
    [models.plot_models, models.plot_estimation_checks],
    partial(select_model_tables, "estimation", ESTIMATION_PARAMETERS),
    partial(select_participant_model_tables, "estimation", ESTIMATION_PARAMETERS),
)

ESTIMATION = TaskAnalysis(
    name="estimation",
    trials_type=EstimationTrials,
    models=MODELS,
    fit_models=fit_estimation_models,
    hypotheses=(
        hypotheses.make_distortion_hypotheses,
        hypotheses.make_additivity_hypotheses,
        hypotheses.make_counting_hypotheses,
        model_results.make_model_hypotheses,
    ),
    make_compared_measures=model_results.make_compared_measures,
    steps=(*DESCRIPTIVE_STEPS, model_results.tabulate_estimation_fits),
    sections=(ESTIMATES_SECTION, MODELS_SECTION),
    describe_procedure=methods_text.describe_procedure,
    describe_analysis=methods_text.describe_analysis,
    simulator=EstimationSimulator,
    import_columns=IMPORT_COLUMNS,
    complete_imported_record=complete_imported_record,
)
