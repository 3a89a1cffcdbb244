"""Twin samples, custom trials, passes, blocked conditions and shared seeds."""

import tracemalloc
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from dbayes.analysis import Samples
from dbayes.analysis.tasks.decision.ideal_observer import NORMATIVE
from dbayes.conditions.design.ordering import count_block_orders
from dbayes.conditions.design.protocol_files import format_protocol_yaml, load_protocol
from dbayes.conditions.design.schedule import generate_decision_schedule, generate_estimation_schedule
from dbayes.conditions.errors import UserError
from dbayes.conditions.stimuli.population import compute_prior_quadrature
from dbayes.conditions.tasks.base import make_latin_square
from helpers.designs import make_paper_variant

EFFICIENT_PROTOCOL = load_protocol("efficient")


@pytest.mark.parametrize("family", ["gaussian", "student_t", "uniform"])
def test_twins_match_in_mean_and_sd_and_are_separated_in_schedule(family):
    protocol = make_paper_variant(population={"family": family}, decision={"samples": "twins", "passes": 2})
    schedule = generate_decision_schedule(protocol, 1)
    assert len(schedule) == 400 and set(Counter(schedule.sample_number).values()) == {4}
    for sample_number in set(schedule.sample_number):
        indices = np.flatnonzero(schedule.sample_number == sample_number)
        sorted_indices = sorted(indices, key=lambda index: schedule.twin[index])
        high_mm, repeated_high_mm, low_mm, _ = (schedule.get_sample(index)[1] for index in sorted_indices)
        assert (np.mean(high_mm), np.std(high_mm)) == pytest.approx((np.mean(low_mm), np.std(low_mm)), abs=1e-3)
        assert high_mm == repeated_high_mm and max(high_mm) > max(low_mm) and len(set(schedule.penalty[indices])) == 1
        assert np.diff(indices).min() > 25 and len(set(schedule.feedback_y_mm[indices, 0])) == 4


@pytest.mark.slow
@pytest.mark.parametrize("family", ["gaussian", "student_t"])
def test_ideal_observer_sigma_posterior_is_unbiased_for_twins(family):
    overrides = {"samples": "twins", "n_points": [5], "penalties": [0], "trials_per_condition": 6000}
    protocol = make_paper_variant(population={"family": family}, decision=overrides)
    schedule = generate_decision_schedule(protocol, 0)
    (posterior,) = NORMATIVE.compute_posteriors(Samples(schedule.y_mm, schedule.penalty, protocol)).values()
    errors_mm = schedule.sigma_mm - posterior @ compute_prior_quadrature(protocol.population, 5)[0]
    for twin in ("high", "low"):
        assert stats.ttest_1samp(errors_mm[schedule.twin == twin], 0).pvalue > 0.005


def test_efficient_protocol_has_few_one_sided_samples():
    schedules = [generate_decision_schedule(EFFICIENT_PROTOCOL, seed) for seed in range(40)]
    y_mm = np.concatenate([schedule.y_mm[schedule.n_points == 5, :5] for schedule in schedules])
    assert 0.06 < ((y_mm > 0).all(axis=1) | (y_mm < 0).all(axis=1)).mean() <= 0.15


@pytest.mark.parametrize(("blocked_by", "block_count"), [("penalty", 4), ("n_points", 2), ("condition", 8)])
def test_blocked_conditions_are_counterbalanced(blocked_by, block_count):
    protocol = make_paper_variant(decision={"blocked_by": blocked_by, "blocks": block_count})
    first_level_counts = Counter()
    for order in range(1, count_block_orders(protocol) + 1):
        schedule = generate_decision_schedule(protocol, 3, order=order)
        levels = {
            "penalty": schedule.penalty,
            "n_points": schedule.n_points,
            "condition": schedule.penalty + schedule.n_points,
        }[blocked_by]
        assert all(len(set(levels[schedule.block == block])) == 1 for block in range(1, block_count + 1))
        assert set(Counter(zip(schedule.n_points, schedule.penalty)).values()) == {50}
        first_level_counts[levels[0]] += 1
    assert len(first_level_counts) == len(protocol.decision.block_types) and len(set(first_level_counts.values())) == 1


@given(st.integers(2, 12))
def test_latin_square_balances_positions_and_carryover(count):
    rows = make_latin_square(count)
    position_counts = Counter(position_and_item for row in rows for position_and_item in enumerate(row))
    pair_counts = Counter(pair for row in rows for pair in pairwise(row))
    assert len(position_counts) == count**2 and len(pair_counts) == count * (count - 1)
    assert len(set(position_counts.values())) == len(set(pair_counts.values())) == 1


def test_shared_seed_gives_identical_trials_in_each_block_order():
    protocol = make_paper_variant(population={"shared_seed": 7})
    assert np.array_equal(
        generate_decision_schedule(protocol, 1).y_mm, generate_decision_schedule(protocol, 2).y_mm, equal_nan=True
    )
    first, second = generate_estimation_schedule(protocol, 1), generate_estimation_schedule(protocol, 2, order=4)
    trials = [
        sorted(zip(schedule.configuration, schedule.probability, schedule.y_mm[:, 0])) for schedule in (first, second)
    ]
    assert trials[0] == trials[1] and first.configuration[0] != second.configuration[0]


CUSTOM_TRIALS_YAML = "extends: paper\ndecision: {samples: trials.csv, blocks: 1, shuffle_within: none}\n"


@pytest.mark.parametrize(
    "csv_text",
    [
        'penalty,sample_y_mm,note\n0,"[-1.5, 2, 9]",a\n-100,"[4,5.25,-6]",b\n',
        "\ufeffPenalty;sample_y_mm\r\n0;-1,5 2 9\r\n−100;4 5,25 -6",
        "My trials;;;\npenalty;y1;y2;y3\n0;-1,5;2;9\n\n-100;4;5,25;-6\n;;;\n",
        "y3\ty2\ty1\tpenalty\n9\t2\t-1.5\t0\n-6\t5.25\t4\t-100\n",
    ],
)
def test_custom_trials_parse_spreadsheet_csv_dialects(write_file, csv_text):
    write_file(csv_text, "trials.csv")
    schedule = generate_decision_schedule(load_protocol(write_file(CUSTOM_TRIALS_YAML)), 0)
    assert schedule.y_mm.tolist() == [[-1.5, 2, 9], [4, 5.25, -6]] and schedule.penalty.tolist() == [0, -100]
    assert ((schedule.sigma_mm >= 10) & (schedule.sigma_mm <= 20)).all()


@pytest.mark.parametrize(
    ("csv_text", "message"),
    [
        ("y1,y2\n1,2\n3,4 mm\n", r"trials.csv, row 3: y2 is '4 mm'"),
        ("y1,y2\n1,2\n3,400\n", r"trials.csv, row 3: sample_y_mm has a dot 400 mm"),
        ("y1,y2,sigma_mm\n1,2,5\n", r"row 2: sigma_mm is 5. Specify a value from 10 to 20"),
        ("y1,y2,penalty\n1,2,500\n", r"row 2: penalty"),
        ("y1,y2,penalties\n1,2,0\n", r"Did you mean 'penalty'"),
        ("y1,y2,y3\n1,2,3\n1,2,\n3,4,5\n", r"trials.csv, row 3: this trial has 2 dots"),
        ("y1,y2,y3\n1,2,3\n1,,3\n", r"trials.csv, row 3: y2 is empty"),
        ("y1,y2,penalty\n1,2,0\n1,2,\n", r"trials.csv, row 3: penalty has no value"),
        ("y1,y2,y3\n1,2,3\n#N/A,2,3\n", r"trials.csv, row 3: y1 is '#N/A'"),
        ("y1,y2,\n1,2,3\n", r"trials.csv, row 1: column 3 has numbers but no name"),
        (",y2,y3\n1,2,3\n", r"trials.csv, row 1: the header has y2 where y1 is expected"),
        pytest.param("y1,y2\n" + "1,2\n" * 20_000, r"trials.csv, row 10002: .*limit of 10000", id="too many rows"),
        ("height\n1\n", r"no dots"),
    ],
)
def test_invalid_custom_trials_report_row(write_file, csv_text, message):
    write_file(csv_text, "trials.csv")
    with pytest.raises(UserError, match=message):
        load_protocol(write_file(CUSTOM_TRIALS_YAML))


def test_twin_generation_does_not_retain_candidates():
    protocol = make_paper_variant(decision={"samples": "twins", "n_points": [100], "twin_candidates": 2000})
    candidate_bytes = 2000 * 100 * 8
    tracemalloc.start()
    generate_decision_schedule(protocol, 1)
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak_bytes < 10 * candidate_bytes


def test_protocol_with_many_custom_trials_round_trips(write_file):
    dots_mm = np.random.default_rng(0).normal(0, 12, (1000, 30)).round(3)
    write_file("\n".join(["sample_y_mm", *(" ".join(map(str, sample)) for sample in dots_mm)]), "trials.csv")
    protocol = load_protocol(write_file(CUSTOM_TRIALS_YAML))
    assert load_protocol(write_file(format_protocol_yaml(protocol), "protocol.yaml")) == protocol
