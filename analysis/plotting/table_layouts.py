"""The columns and formats of the report's tables. The CSV files have all columns."""

import pandas as pd

from dbayes.analysis.labels import get_label, get_unit_suffix
from dbayes.analysis.plotting.text_tables import (
    Row,
    TableLayout,
    format_cell_number,
    make_interval_column,
    make_label_column,
    make_number_column,
    make_p_column,
    make_ratio_column,
    make_text_column,
)


def _format_parameter(row: Row) -> str:
    return get_label(row["parameter"]) + (" (mm)" if get_unit_suffix(row["parameter"]) else "")


def _format_expected_range(row: Row) -> str:
    lower_bound, upper_bound = format_cell_number(row["lowest"], "g"), format_cell_number(row["highest"], "g")
    if pd.isna(row["lowest"]):
        return f"≤ {upper_bound}"
    if pd.isna(row["highest"]):
        return f"≥ {lower_bound}"
    return f"{lower_bound} to {upper_bound}"


QUALITY = TableLayout(
    "Quality measures",
    {
        "Task": make_text_column("task"),
        "Measure": make_text_column("measure"),
        "Value": lambda row: f"{format_cell_number(round(row['value'], 2), 'g')} {row['unit']}",
        "Expected": _format_expected_range,
        "Flag": lambda row: "FLAG" if row["flagged"] else "",
        "N": make_text_column("n"),
    },
)
DISTORTION = TableLayout(
    "The paper's curves through the mean estimates, with the evidence ratio against the diagonal",
    {
        "Dots": make_text_column("n_points"),
        "Lines": make_label_column("configuration"),
        "Model": make_label_column("model"),
        "γ": make_interval_column("gamma", ".2f"),
        "p₀": make_interval_column("p0", ".2f"),
        "Intercept": make_interval_column("intercept", ".2f"),
        "AICc": make_number_column("aicc", ".1f"),
        "Evidence ratio": make_ratio_column("evidence_ratio"),
        "N": make_text_column("n"),
    },
)
ADDITIVITY = TableLayout(
    "The paper's additivity, with the evidence ratio against b = 0",
    {
        "Dots": make_text_column("n_points"),
        "b": make_interval_column("b", ".3f"),
        "Best model": make_label_column("best_model"),
        "Evidence ratio": make_ratio_column("evidence_ratio"),
        "N": make_text_column("n"),
    },
)
PERFORMANCE = TableLayout(
    "Decisions. Each participant's response time is a median. Trials beyond: the new dot crossed the boundary",
    {
        "Dots": make_text_column("n_points"),
        "Penalty": make_number_column("penalty", "g"),
        "Set point (mm)": make_interval_column("set_point_mm", ".1f"),
        "Ideal (mm)": make_interval_column("normative_mm", ".1f"),
        "Efficiency (%)": make_interval_column("efficiency", ".0f"),
        "Trials beyond": make_interval_column("penalty_trials", ".1f"),
        "Response time (s)": make_interval_column("median_rt_s", ".2f"),
        "N": make_text_column("n"),
    },
)
_MODEL_SCORES = {
    "Model": make_label_column("model"),
    "AICc": make_number_column("aicc", ".1f"),
    "BIC": make_number_column("bic", ".1f"),
    "Held-out RMSE (mm)": make_number_column("held_out_rmse_mm", ".2f"),
}
DECISION_MODELS = TableLayout("Decision models; lower is better", {**_MODEL_SCORES, "N": make_text_column("n")})
MODEL_COMPARISON = TableLayout(
    "Means over participants. PXP is the protected probability that a model is the most common",
    {
        **_MODEL_SCORES,
        "Evidence ratio": make_ratio_column("evidence_ratio"),
        "Best for": make_text_column("best_for"),
        "PXP": make_number_column("protected_exceedance", ".3f"),
        "N": make_text_column("n"),
    },
)
HELD_OUT = TableLayout(
    "How far each model lies behind the best, in held-out log likelihood a participant",
    {
        "Model": make_label_column("model"),
        "Behind the best": make_interval_column("behind_best", ".1f"),
        "Best for": make_text_column("best_for"),
        "N": make_text_column("n"),
    },
)
ESTIMATION_PARAMETERS = TableLayout(
    "Parameters of the estimation models",
    {
        "Model": make_label_column("model"),
        "Parameter": _format_parameter,
        "Dots": make_text_column("n_points"),
        "Value": make_interval_column("value", ".2f", "low", "high"),
        "N": make_text_column("n"),
    },
)
OUTLIERS = TableLayout(
    "Probable slips",
    {
        "Task": make_text_column("task"),
        "Trial": make_text_column("trial"),
        "Response": make_number_column("response", ".3g"),
        "Predicted": make_number_column("predicted", ".3g"),
    },
)
DECISION_PARAMETERS = TableLayout(
    "Parameters of the decision models",
    {
        "Model": make_label_column("model"),
        "Parameter": _format_parameter,
        "Penalty": make_number_column("penalty", "g"),
        "Value": make_interval_column("value", ".2f", "low", "high"),
        "N": make_text_column("n"),
    },
)
INFLUENCE = TableLayout(
    "The highest dot's influence (mm per mm). Unshrunk weights are ordinary least squares",
    {
        "Dots": make_text_column("n_points"),
        "Penalty": make_number_column("penalty", "g"),
        "Measured": make_interval_column("measured", ".3f"),
        "Ideal": make_number_column("normative", ".3f"),
        "Ratio": make_interval_column("ratio", ".1f"),
        "Unshrunk": make_interval_column("unshrunk", ".2f"),
        "N": make_text_column("n"),
    },
)
CONTRASTS = TableLayout(
    "Differences, slopes and reliabilities. Holm's p is corrected over the tests of one question",
    {
        "Comparison": make_text_column("term"),
        "Measure": make_text_column("measure"),
        "Estimate": make_interval_column("estimate", ".3f", "low", "high"),
        "Test, with Holm's p": make_text_column("test"),
        "Raw p": make_p_column("p"),
        "N": make_text_column("n"),
    },
)
CONSISTENCY = TableLayout(
    "Passes of the same sample",
    {
        "Correlation": make_number_column("consistency", ".2f"),
        "SD of the rest (mm)": make_number_column("noise_mm", ".1f"),
        "N": make_text_column("n"),
    },
)
