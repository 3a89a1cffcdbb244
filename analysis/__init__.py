"""Fit and compare the models of Ota & Maloney (2024). Needs no display and never imports PsychoPy.

Start with `analyze`. The public names are gathered in `api.py`.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dbayes.analysis.api import (
        IntervalSamples,
        Results,
        Samples,
        UserError,
        analyze,
        decision_model,
        estimation_model,
        figure,
        fit_decision_model,
        fit_llo,
        ideal_estimates,
        ideal_set_points,
        influence,
        read_trials,
    )

__all__ = [
    "IntervalSamples",
    "Results",
    "Samples",
    "UserError",
    "analyze",
    "decision_model",
    "estimation_model",
    "figure",
    "fit_decision_model",
    "fit_llo",
    "ideal_estimates",
    "ideal_set_points",
    "influence",
    "read_trials",
]


def __getattr__(name: str) -> object:
    """Import the public names on first use, so that `dbayes run` and `status` need not wait for pandas and SciPy."""
    if name not in __all__:
        raise AttributeError(f"module 'dbayes.analysis' has no attribute '{name}'")
    import dbayes.analysis.api

    return getattr(dbayes.analysis.api, name)
