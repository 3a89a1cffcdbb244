"""The default parameters of simulated participants, from fits to the authors' data."""

from typing import NamedTuple


class Normal(NamedTuple):
    """A parameter's mean, and its SD between participants."""

    mean: float
    sd: float = 0.0


# By model and parameter. The curves' means are the 30-point group fits. Their SDs come from the covariance of each
# participant's 30-point and 5-point fits, which excludes trial noise.
PARAMETERS: dict[str, dict[str, Normal]] = {
    "llo": {"gamma": Normal(0.88, 0.20), "p0": Normal(0.76), "shift": Normal(0.0, 0.10)},
    "tversky_kahneman": {"gamma": Normal(0.92, 0.11)},
    "prelec": {"gamma": Normal(0.96, 0.20)},
    # The means are averages of the two sample sizes' fits. The SDs are approximate.
    "mixture": {"count_weight": Normal(0.38, 0.10)},
    "llo_ideal": {"gamma": Normal(0.95, 0.20), "intercept": Normal(0.13, 0.10)},
    "llo_mixture": {"gamma": Normal(0.93, 0.20), "intercept": Normal(0.13, 0.10), "count_weight": Normal(0.38, 0.10)},
    "normative": {"noise_mm": Normal(13.8, 2.7)},
    "normative_published": {"noise_mm": Normal(13.3, 2.8)},
    "normative_offset": {"noise_mm": Normal(10.9, 1.3)},
    "unknown_mean": {"noise_mm": Normal(10.0, 1.4)},
    "max_point": {"noise_mm": Normal(8.9, 2.5)},
    "blend": {"noise_mm": Normal(7.7, 2.1), "w": Normal(0.62, 0.18)},
}
B = Normal(0.063, 0.060)
ESTIMATE_NOISE = Normal(0.12)
# Each model's constant at these two penalties. A boundary_mm is relative to the true boundary.
PENALTIES = (-500, 0)
CONSTANTS_MM = {
    "normative_offset": (4.0, 1.7),
    "unknown_mean": (5.8, 2.7),
    "max_point": (-11.3, -1.0),
    "blend": (-20.5, -10.0),
}
CONSTANT_SDS_MM = (9.7, 7.1)
CONSTANT_CORRELATION = 0.72
# The correlation of a participant's true values between sessions. It is assumed: the authors ran only one session.
STABILITY = 0.8
