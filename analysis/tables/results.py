"""The result of an analysis, and the schemas of its tables."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from html import escape
from typing import TypeVar

import pandas as pd

from dbayes.analysis.data.study import DesignCellData, Study
from dbayes.analysis.fitting.models import Model
from dbayes.analysis.options import Options
from dbayes.analysis.tables.rows import Output, TableSchema

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Results:
    """The results of `analyze`. Each result table is an attribute, and a pandas DataFrame.

    In a table, `level` is "participant" or "group", and `n` counts a participant's trials or a group's participants.

    Attributes
    ----------
    tables : dict of DataFrames
        Every table by name. docs/data-dictionary.md lists their columns.
    study : DesignCellData
        The sessions that were analysed, and their protocol. With groups or sessions, those of `parts[0]`.
    parts : list of Results
        One per design cell, if the study has groups or sessions. The tables then also have `group` and `session`.
    options : Options
        The conventions that were followed.
    models : dict
        The models that were fitted, by name.

    Examples
    --------
    >>> from dbayes.analysis import analyze
    >>> results = analyze("study")
    >>> results.max_point is results.tables["max_point"]
    True
    """

    study: DesignCellData = field(repr=False)
    options: Options
    models: dict[str, Model] = field(repr=False)
    tables: dict[str, pd.DataFrame] = field(repr=False)
    full_study: Study = field(repr=False)
    outputs: Sequence[Output] = field(repr=False)
    parts: list["Results"] = field(default_factory=list, repr=False)

    findings = TableSchema(
        "Each question, its verdict (`yes`, `no` or `unclear`) and its sentence in the report",
        "question n_points verdict estimate low high p sentence",
    )
    contrasts = TableSchema(
        "Each comparison and reliability. `p_holm` is corrected over one `question`; rows without it are only listed",
        "question term model parameter penalty estimate low high df p p_holm n",
    )
    compared = TableSchema(
        "The values that `contrasts` compares", "participant group session model parameter penalty value"
    )
    participants = TableSchema(
        "Who is in the analysis",
        "participant kind order estimation_trials decision_trials excluded_from total_score bonus duration_min",
    )
    quality = TableSchema(
        "Each quality measure, and its limits", "participant task measure value unit lowest highest flagged n"
    )
    notes = TableSchema("What was skipped, excluded or irregular, and why", "participant analysis note")
    outliers = TableSchema(
        "Probable slips: responses far from what that participant's best model predicts",
        "participant task trial n_points response predicted model",
    )
    trial_fits = TableSchema(
        "Every response beside the prediction of that participant's best model, drift included",
        "participant task trial n_points response predicted is_slip model",
    )
    held_out = TableSchema(
        "Each model's log likelihood on trials that it was not fitted to; a group's is the mean of its participants'",
        "level participant task model log_likelihood behind_best behind_best_low behind_best_high is_best best_for n",
    )
    estimation_parameters = TableSchema(
        "Every estimation model's parameters", "level participant model parameter n_points value low high n"
    )
    estimates = TableSchema("Mean estimates", "level participant n_points configuration probability estimate sem n")
    distortion = TableSchema(
        "Distortion fits; the evidence ratio and `p` are against `identity`",
        "level participant n_points configuration model gamma gamma_low gamma_high p0 p0_low p0_high "
        "intercept intercept_low intercept_high aicc evidence_ratio p n note",
    )
    additivity = TableSchema(
        "The excess b of Eq 5; the evidence ratio is against b = 0",
        "level participant n_points b b_low b_high evidence_ratio best_model aicc_additive aicc_super_additive "
        "aicc_sub_additive n",
    )
    drift = TableSchema("Mean symmetric estimates by repetition", "n_points probability repetition estimate n sem")
    counting = TableSchema(
        "Distance of symmetric estimates from the counted share, a Gaussian fitted to the sample, and the truth",
        "participant n_points rmse_counting rmse_gaussian rmse_truth share_matching_count n",
    )
    costs = TableSchema("The two motor tasks of Fig 6 under the fitted distortion", "n_points quantity value")
    performance = TableSchema(
        "Decision means by condition",
        "participant n_points penalty set_point_mm normative_mm score expected_score efficiency penalty_trials "
        "points_beyond trend_mm_per_trial median_rt_s median_movement_s n set_point_sem_mm score_sem",
    )
    set_points = TableSchema(
        "Each decision trial, with `<model>_mm` for each model's prediction",
        "participant trial n_points penalty set_point_mm highest_point_mm",
        extra_suffix="_mm",
    )
    consistency = TableSchema(
        "The correlation between passes of one sample, and the SD of what does not repeat",
        "participant consistency noise_mm n",
    )
    max_point = TableSchema(
        "The Max-Point boundary B", "participant penalty boundary_mm boundary_low_mm boundary_high_mm n"
    )
    decision_parameters = TableSchema(
        "Every decision model's parameters", "level participant model parameter penalty value low high n"
    )
    decision_models = TableSchema(
        "Each model's least-squares fit to each participant", "participant model aicc bic held_out_rmse_mm n"
    )
    model_comparison = TableSchema(
        "Means of those fits, and random-effects selection; the evidence ratio is against the ideal observer",
        "model aicc bic held_out_rmse_mm evidence_ratio best_for beaten_by_max_point frequency exceedance "
        "protected_exceedance n",
    )
    influence = TableSchema(
        "The weight of each dot; rank 1 is the lowest",
        "level participant n_points penalty rank measured measured_low measured_high normative normative_regressed "
        "ratio ratio_low ratio_high unshrunk unshrunk_low unshrunk_high ridge_lambda n",
    )
    model_influence = TableSchema(
        "The mean weight of each dot in each fitted model's predictions, found and shrunk just as the measured one is",
        "model n_points penalty rank predicted n",
    )
    after_penalty = TableSchema(
        "How far set points move, `lag` trials after a new dot landed beyond the boundary under this `penalty`",
        "penalty lag shift_mm low high t df p n",
    )
    between_tasks = TableSchema(
        "Rank correlations between each participant's parameters in the two tasks",
        "estimation decision r low high p p_holm n",
    )
    anova = TableSchema(
        "Repeated-measures ANOVAs, Greenhouse–Geisser corrected",
        "measure effect f df df_error epsilon p sum_squares eta_squared partial_eta_squared n",
    )
    tests = TableSchema(
        "Group tests, with participants as the unit",
        "test n_points configuration penalty estimate low high statistic value df df_error p p_bonferroni d n",
    )

    @property
    def cell_results(self) -> list["Results"]:
        """The results of each design cell. A study without groups or sessions is a single cell."""
        return self.parts or [self]

    def get_outputs(self, output_type: type[T]) -> list[T]:
        """Return the typed results that the tables were made from. With `parts`, only those that span the parts."""
        return [output for output in self.outputs if isinstance(output, output_type)]

    def _repr_html_(self) -> str:
        """Render the findings and the list of tables for a notebook."""
        findings = "".join(f"<li>{escape(sentence)}</li>" for sentence in self.findings.sentence)
        tables = "".join(
            f"<tr><td><code>.{table.name}</code></td><td>{row_count}</td><td>{escape(table.description)}</td></tr>"
            for table in TABLES
            if (row_count := len(self.tables[table.name]))
        )
        header = "<tr><th>Table</th><th>Rows</th><th>What it holds</th></tr>"
        participant_count = len(self.full_study.participants)
        return f"<p>Findings (N = {participant_count})</p><ul>{findings}</ul><table>{header}{tables}</table>"

    def select_included_decisions(self, table: pd.DataFrame) -> pd.DataFrame:
        """Select the rows of the participants who count in the decision task's group results."""
        return table[table.participant.isin(self.study.decision.included_trials)]


TABLES = [attribute for attribute in vars(Results).values() if isinstance(attribute, TableSchema)]


def select_summary_rows(table: pd.DataFrame) -> pd.DataFrame:
    """Select the group's rows or, if `table` has only one participant, all rows."""
    if table.participant.nunique() > 1:
        return table[table.level == "group"]
    return table
