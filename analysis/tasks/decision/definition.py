"""Everything that the decision task contributes to the analysis."""

from functools import partial

from dbayes.analysis.data.decision_trials import DecisionTrials
from dbayes.analysis.plotting.model_tables import select_model_tables, select_participant_model_tables
from dbayes.analysis.plotting.section import Section
from dbayes.analysis.plotting.table_layouts import DECISION_PARAMETERS
from dbayes.analysis.tasks.base import TaskAnalysis
from dbayes.analysis.tasks.decision import methods_text, model_results, report_tables
from dbayes.analysis.tasks.decision.after_penalty import describe_after_penalty, format_after_penalty
from dbayes.analysis.tasks.decision.earnings import make_earnings_hypotheses
from dbayes.analysis.tasks.decision.figures import highest_dot, ideal_observer, influence, models, pen, performance
from dbayes.analysis.tasks.decision.fitting import fit_decision_models
from dbayes.analysis.tasks.decision.hypotheses import make_extreme_dot_hypotheses
from dbayes.analysis.tasks.decision.importing import IMPORT_COLUMNS, complete_imported_record
from dbayes.analysis.tasks.decision.influence import describe_influence_of_models
from dbayes.analysis.tasks.decision.model_comparison import compare_information_criteria
from dbayes.analysis.tasks.decision.models import ALTERNATIVE_MODELS, PAPER_MODELS
from dbayes.analysis.tasks.decision.performance import describe_performance
from dbayes.analysis.tasks.decision.repeats import describe_consistency, make_repeat_hypotheses
from dbayes.analysis.tasks.decision.simulator import DecisionSimulator

PERFORMANCE_SECTION = Section(
    "decision",
    "Decisions",
    [
        performance.plot_performance,
        highest_dot.plot_highest_dot,
        performance.plot_set_points_over_trials,
        pen.plot_pen_movements,
        performance.plot_after_penalty,
    ],
    report_tables.select_performance_tables,
    report_tables.select_participant_performance_tables,
    format_after_penalty,
)
MODELS_SECTION = Section(
    "models",
    "Decision models",
    [models.plot_models, models.plot_decision_checks],
    partial(select_model_tables, "decision", DECISION_PARAMETERS),
    partial(select_participant_model_tables, "decision", DECISION_PARAMETERS),
)
INFLUENCE_SECTION = Section(
    "influence",
    "Influence",
    [influence.plot_influence, influence.plot_influence_ratios, influence.plot_model_influence],
    report_tables.select_influence_tables,
    report_tables.select_participant_influence_tables,
)
IDEAL_OBSERVER_SECTION = Section(
    "ideal", "The ideal observer", [ideal_observer.plot_ideal_observer_steps, ideal_observer.plot_ideal_observer_curves]
)

DECISION = TaskAnalysis(
    name="decision",
    trials_type=DecisionTrials,
    models=(*PAPER_MODELS, *ALTERNATIVE_MODELS),
    fit_models=fit_decision_models,
    hypotheses=(
        make_earnings_hypotheses,
        make_extreme_dot_hypotheses,
        make_repeat_hypotheses,
        model_results.make_model_hypotheses,
    ),
    make_compared_measures=model_results.make_compared_measures,
    steps=(
        describe_performance,
        compare_information_criteria,
        describe_consistency,
        model_results.tabulate_decision_parameters,
        model_results.tabulate_cross_validation,
        describe_influence_of_models,
        describe_after_penalty,
    ),
    sections=(PERFORMANCE_SECTION, MODELS_SECTION, INFLUENCE_SECTION, IDEAL_OBSERVER_SECTION),
    describe_procedure=methods_text.describe_procedure,
    describe_analysis=methods_text.describe_analysis,
    simulator=DecisionSimulator,
    import_columns=IMPORT_COLUMNS,
    complete_imported_record=complete_imported_record,
)
