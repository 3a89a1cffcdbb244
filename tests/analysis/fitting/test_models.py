"""User-defined models, through simulation and analysis."""

import numpy as np
import pandas as pd
import pytest

from dbayes.analysis import UserError, analyze, decision_model, estimation_model
from dbayes.analysis.parallel import JobRunner
from dbayes.analysis.simulation.participant_spec import parse_participant_spec
from dbayes.analysis.simulation.simulated_participant import SimulatedParticipant
from dbayes.analysis.tasks.registry import DEFAULT_PIPELINE
from dbayes.experiment.simulation.sessions import simulate_study
from helpers.arrays import simulate_trials
from helpers.designs import PAPER, RIG

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("error::RuntimeWarning")]


@decision_model(constant="boundary_mm", shift_mm=5.0, width_weight=0.0)
def post_penalty_shift(samples, shift_mm, width_weight):
    half_width_mm = np.nanmax(np.abs(samples.x_mm), axis=1)
    return -samples.highest_mm - width_weight * half_width_mm - np.where(samples.previous.was_penalised, shift_mm, 0)


@estimation_model(carry_over=0.1)
def anchored(samples, carry_over):
    return (1 - carry_over) * samples.ideal_share + carry_over * np.nan_to_num(samples.previous.estimate, nan=0.5)


def test_models_of_x_and_previous_trial_are_recovered(tmp_path):
    models = [post_penalty_shift, anchored]
    names = [model.name for model in models]
    settings = ["shift_mm=12", "width_weight=0.3", "boundary_mm=195", "noise_mm=3"]
    settings += ["carry_over=0.3", "estimate_noise=0.05"]
    spec = parse_participant_spec(names, settings, DEFAULT_PIPELINE.collect_models(models), PAPER)
    specs = dict.fromkeys(PAPER.design_cells, spec)
    simulate_study(tmp_path, PAPER, RIG, specs, participant_count=3, seed=0, runner=JobRunner(n_jobs=1))
    results = analyze(tmp_path, models=models)
    assert set(results.held_out.query("is_best").model) == set(names)
    parameters = pd.concat([results.decision_parameters, results.estimation_parameters]).query("level == 'group'")
    means = parameters.groupby("parameter").value.mean()
    assert (means.shift_mm, means.width_weight, means.carry_over) == pytest.approx((12, 0.3, 0.3), rel=0.1)

    # `power` simulates trials without frames, and must get the same behaviour.
    trials = simulate_trials(SimulatedParticipant(spec, PAPER, np.random.default_rng(0)), "decision", seed=0)
    residuals_mm = trials.set_point_mm - post_penalty_shift(trials.samples, shift_mm=12, width_weight=0.3)
    assert np.std(residuals_mm) == pytest.approx(3, abs=0.4)


def test_reserved_model_name_raises_user_error(study):
    @decision_model()
    def set_point(samples):
        return samples.mean_mm

    with pytest.raises(UserError, match="set_point_mm is measured"):
        analyze(study, models=[set_point])


def test_user_model_replaces_built_in_model_of_same_name(study):
    @decision_model(constant="boundary_mm")
    def mean_sd(samples):
        return -samples.highest_mm

    predicted = analyze(study, models=[mean_sd]).set_points
    assert predicted.mean_sd_mm.tolist() == pytest.approx(predicted.max_point_mm.tolist())
