"""A loss-averse ideal observer, which is one of the paper's alternative accounts."""

import math

import numpy as np
from scipy import interpolate

from dbayes.analysis.data.samples import Samples
from dbayes.analysis.tasks.decision.ideal_observer import NORMATIVE
from dbayes.conditions.arrays import Floats

LOSS_AVERSION_RANGE = (1.0, 32.0)


def compute_loss_averse_set_points(samples: Samples, loss_aversion: float) -> Floats:
    """Compute the ideal set points in mm, shape (trials,), with every penalty multiplied by `loss_aversion`."""

    def make_spline() -> interpolate.CubicSpline:
        """Interpolate the set points between a few factors, because a fit evaluates hundreds."""
        factors = np.geomspace(*LOSS_AVERSION_RANGE, 6)
        set_points_mm = np.empty((len(factors), len(samples)))
        for row, factor in zip(set_points_mm, factors):
            for condition, posterior in NORMATIVE.compute_posteriors(samples).items():
                scaled_condition = condition._replace(penalty=factor * condition.penalty)
                row[samples.conditions[condition]] = NORMATIVE.optimize_for_posterior(
                    samples.protocol, scaled_condition, posterior
                ).set_point_mm
        return interpolate.CubicSpline(np.log(factors), set_points_mm)

    return samples.get_or_compute("loss_averse", make_spline)(math.log(loss_aversion))
