"""Display labels for the identifiers in result tables. An unlisted name has its underscores replaced by spaces."""

from collections.abc import Iterable

from dbayes.conditions.design.protocol import DesignCell

_LABELS = {
    # Decision models
    "normative": "Ideal",
    "normative_published": "Ideal as published",
    "normative_offset": "Ideal + offset",
    "unknown_mean": "Unknown centre",
    "max_point": "Max-Point",
    "blend": "Blend",
    "mean_sd": "Mean + SD",
    "mean_range": "Mean + range",
    "softmax": "Softmax",
    "heavy_tailed": "Heavy tails",
    "assumes_gaussian": "Assumes Gaussian",
    "farthest_point": "Farthest dot",
    "loss_averse": "Loss-averse",
    "fixed_aim": "Fixed aim",
    # Estimation models and curves
    "ideal": "Ideal estimate",
    "ideal_gaussian": "Gaussian estimate",
    "counting": "Counting",
    "mixture": "Mixture",
    "llo_ideal": "LLO of ideal",
    "llo_counting": "LLO of counting",
    "llo_mixture": "LLO of mixture",
    "identity": "No distortion",
    "llo": "LLO",
    "tversky_kahneman": "Tversky–Kahneman",
    "prelec": "Prelec",
    "super_additive": "super-additive",
    "sub_additive": "sub-additive",
    # Parameters
    "boundary_mm": "B",
    "offset_mm": "offset",
    "aim_mm": "aim",
    "noise_mm": "noise SD",
    "sharpness_per_mm": "sharpness a mm",
    "gamma": "γ",
    "count_weight": "weight of counting",
    # Interval configurations
    "S": "whole interval",
    "SU": "upper half",
    "SL": "lower half",
    # Factors and measures
    "n_points": "sample size",
    "set_point_mm": "set point",
    "penalty_trials": "number of new dots beyond the boundary",
    "points_beyond": "number of sample dots beyond the boundary",
}


def get_label(name: str) -> str:
    return _LABELS.get(name, name.replace("_", " "))


def format_labels(names: Iterable[str]) -> str:
    return ", ".join(map(get_label, names))


def capitalize_first(text: str) -> str:
    return text[:1].upper() + text[1:]


def get_unit_suffix(parameter: str) -> str:
    return " mm" if parameter.endswith("_mm") and not parameter.endswith("_per_mm") else ""


def format_cell_title(cell: DesignCell) -> str:
    return capitalize_first(str(cell) or "no group")
