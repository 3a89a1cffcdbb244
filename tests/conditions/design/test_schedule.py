"""Trial counts, balance and stimulus distributions of schedules, and the reward function."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from dbayes.conditions.design.duration import estimate_session_duration_s
from dbayes.conditions.design.protocol_files import load_protocol
from dbayes.conditions.design.reward import compute_bonus, compute_score
from dbayes.conditions.design.schedule import generate_decision_schedule, generate_estimation_schedule
from dbayes.conditions.tasks.estimation import list_estimation_block_orders
from helpers.designs import PAPER, PAPER_AS_RUN

SEEDS = st.integers(0, 2**31)


@given(SEEDS, st.integers(1, 6))
def test_estimation_blocks_are_balanced(seed, order):
    schedule = generate_estimation_schedule(PAPER, seed, order=order)
    assert schedule.block.tolist() == np.repeat(range(1, 7), 45).tolist()
    assert schedule.n_points.tolist() == [30] * 135 + [5] * 135
    assert (~np.isnan(schedule.y_mm)).sum(axis=1).tolist() == schedule.n_points.tolist()
    assert schedule.feedback_y_mm.shape == (270, 10)
    for block in range(1, 7):
        (name,) = set(schedule.configuration[schedule.block == block])
        counts = Counter(np.round(schedule.probability[schedule.block == block] * (10 if name == "S" else 20), 9))
        assert counts == dict.fromkeys(range(1, 10), 5)
    interval_probability = stats.norm.cdf(schedule.upper_mm / schedule.sigma_mm) - stats.norm.cdf(
        schedule.lower_mm / schedule.sigma_mm
    )
    assert interval_probability == pytest.approx(schedule.probability, abs=1e-5)
    assert (
        not schedule.lower_mm[schedule.configuration == "SU"].any()
        and not schedule.upper_mm[schedule.configuration == "SL"].any()
    )


@given(SEEDS)
def test_decision_blocks_are_balanced(seed):
    for protocol, segment_count in ((PAPER, 1), (PAPER_AS_RUN, 5)):
        schedule = generate_decision_schedule(protocol, seed)
        assert schedule.block.tolist() == np.repeat(range(1, 6), 40).tolist()
        for indices in np.split(np.arange(200), segment_count):
            counts = Counter(zip(schedule.n_points[indices], schedule.penalty[indices]))
            assert counts == dict.fromkeys([(5, 0), (5, -500), (30, 0), (30, -500)], 50 // segment_count)
        assert (np.diff(schedule.n_points) != 0).sum() > 60


@pytest.mark.parametrize("protocol", [PAPER, PAPER_AS_RUN])
def test_configurations_are_counterbalanced_over_positions(protocol):
    block_orders = list_estimation_block_orders(protocol.estimation)
    assert len(set(map(tuple, block_orders))) == 6
    for blocks_at_position in zip(*block_orders):
        assert Counter(block.configuration for block in blocks_at_position) == {"S": 2, "SU": 2, "SL": 2}
    for blocks in block_orders:
        configurations = [block.configuration for block in blocks]
        assert (configurations[:3] == configurations[3:]) == (protocol is PAPER)


def compute_uniformity_p_value(sigma_mm, exponent):
    """Test whether `sigma_mm ** exponent` is uniform, for σ from 10 to 20 mm (Kolmogorov-Smirnov)."""
    return stats.kstest(sigma_mm**exponent, stats.uniform(10**exponent, 20**exponent - 10**exponent).cdf).pvalue


@pytest.mark.parametrize(("protocol", "exponent", "horizontal_ratio"), [(PAPER, 2, 2**-0.5), (PAPER_AS_RUN, 1, 0.5)])
def test_stimuli_follow_specified_distributions(protocol, exponent, horizontal_ratio):
    population = protocol.population.model_copy(update={"sigma_list": "own"})
    schedules = [protocol.decision.generate_schedule(population, seed) for seed in range(10)]
    sigma_mm, x_mm, y_mm, feedback_y_mm, ready_s = (
        np.concatenate([getattr(schedule, name) for schedule in schedules])
        for name in ("sigma_mm", "x_mm", "y_mm", "feedback_y_mm", "ready_s")
    )
    assert compute_uniformity_p_value(sigma_mm, exponent) > 0.01
    assert compute_uniformity_p_value(sigma_mm, 3 - exponent) < 1e-6
    assert stats.kstest(ready_s, stats.uniform(0.4, 0.4).cdf).pvalue > 0.01
    for coordinates_mm in (x_mm / horizontal_ratio, y_mm, feedback_y_mm):
        z = coordinates_mm / sigma_mm[:, None]
        assert stats.kstest(z[~np.isnan(z)], "norm").pvalue > 0.01
    assert abs(np.corrcoef(x_mm[:, 0], y_mm[:, 0])[0, 1]) < 0.06


def test_seed_determines_stimuli():
    reference, same_seed, other_seed = (generate_decision_schedule(PAPER, seed) for seed in (1, 1, 2))
    np.testing.assert_array_equal(reference.y_mm, same_seed.y_mm)
    assert not np.isin(reference.sigma_mm[:4], other_seed.sigma_mm[:4]).any()
    assert not np.isin(reference.sigma_mm[:4], generate_decision_schedule(PAPER, 1, practice=True).sigma_mm).any()


@pytest.mark.parametrize(("y_mm", "expected_score"), [(-5, 0), (0, 0), (133.74, 74.3), (180, 100), (180.001, -500)])
def test_score_follows_reward_function(y_mm, expected_score):
    assert compute_score(PAPER.decision, y_mm, -500) == pytest.approx(expected_score)


def test_bonus_is_never_negative():
    assert [compute_bonus(PAPER.payment, total) for total in (-4000, 0, 13_000)] == [0, 0, 9.75]


def test_pilot_duration_is_about_three_minutes():
    assert 150 < estimate_session_duration_s(load_protocol("pilot")) < 240


def test_shared_sigma_list_fixes_sigmas_but_not_dots():
    def list_sigmas_by_condition(schedule, *factors):
        return sorted(zip(*factors, schedule.sigma_mm))

    first, second = (generate_decision_schedule(PAPER_AS_RUN, seed) for seed in (1, 2))
    assert list_sigmas_by_condition(first, first.n_points, first.penalty) == list_sigmas_by_condition(
        second, second.n_points, second.penalty
    )
    assert len(set(first.sigma_mm)) > 195 and not np.isin(first.y_mm[:4, 0], second.y_mm).any()
    first, second = (generate_estimation_schedule(PAPER_AS_RUN, seed, order=order) for order, seed in ((1, 1), (4, 2)))
    assert list_sigmas_by_condition(first, first.configuration, first.probability) == list_sigmas_by_condition(
        second, second.configuration, second.probability
    )
    assert len(set(first.sigma_mm)) == 135
