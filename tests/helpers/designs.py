"""Protocols and stimuli that several test modules share."""

from dbayes.analysis import Samples
from dbayes.calibration.profiles import load_rig
from dbayes.conditions.design.protocol import Protocol, deep_merge
from dbayes.conditions.design.protocol_files import load_protocol
from dbayes.conditions.design.schedule import generate_decision_schedule

PAPER_AS_RUN = load_protocol("paper-as-run")
RIG = load_rig("paper")
PAPER = load_protocol("paper")
DECISION_SCHEDULE = generate_decision_schedule(PAPER, 3)
SAMPLES = Samples(DECISION_SCHEDULE.y_mm, DECISION_SCHEDULE.penalty, PAPER)

FAST_PROTOCOL_YAML = """
extends: paper
timing: {read_s: 0, break_min_s: 0}
pen: {double_tap_s: 0}
estimation: {blank_s: 0, preview_s: 0.05, feedback_s: 0.05, practice_trials: 0}
decision: {blank_s: 0, hold_s: 0.05, ready_min_s: 0.05, ready_max_s: 0.05, feedback_s: 0.05, practice_trials: 0}
"""


def make_paper_variant(**overrides):
    return Protocol.model_validate(deep_merge(PAPER.model_dump(), overrides))
