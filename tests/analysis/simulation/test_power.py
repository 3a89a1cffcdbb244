"""`power` is deterministic, uses the report's verdicts, and keeps the false-positive rate nominal."""

import pandas as pd
import pytest

from dbayes.analysis.parallel import JobRunner
from dbayes.analysis.simulation.power import estimate_built_in_power
from dbayes.analysis.tasks.registry import DEFAULT_PIPELINE
from dbayes.conditions.design.protocol_files import load_protocol
from helpers.designs import PAPER
from helpers.studies import make_participant_spec

pytestmark = pytest.mark.slow
# Model recovery with all models would take most of the run time.
MODELS = {name: DEFAULT_PIPELINE.collect_models()[name] for name in ("max_point", "blend", "mean_sd")}


def estimate_power(protocol, effect_spec, sizes, scales, study_count, seed):
    return estimate_built_in_power(protocol, effect_spec, MODELS, sizes, scales, study_count, seed, JobRunner(n_jobs=1))


def test_opposite_effect_has_no_power():
    results = estimate_power(
        PAPER, make_participant_spec(PAPER, "ideal", "blend", excess=-0.1, w=-0.4), [17], [1], 6, seed=0
    )
    directional = results.power[results.power.test.str.startswith(("super_additive", "favours"))]
    assert len(directional) == 3 and not directional.power.any()


def test_power_false_positive_rate_and_recovery():
    results = estimate_power(
        PAPER, make_participant_spec(PAPER, "llo_mixture", "blend", w=0.35, gamma=0.8), [6, 17], [1], 90, seed=0
    )
    assert results.power.test.nunique() == 7 and results.power.false_positive_rate.max() <= 0.1
    by_size = results.power.pivot(index="test", columns="participants", values="power")
    present = by_size[~by_size.index.str.startswith("super_additive")]
    assert (present[17] >= present[6]).all() and (present[17] > 0.8).all() and present[17]["favours_highest_dot"] == 1
    confusion = results.confusion.pivot(index="true_model", columns="best_model", values="rate")
    assert confusion.sum(axis=1).tolist() == pytest.approx([1] * 3) and confusion.loc["max_point", "mean_sd"] == 0
    assert results.recovery.set_index("parameter").bias["blend w"] == pytest.approx(0, abs=0.02)
    recommendation = " ".join(results.format_recommendation())
    assert (
        "Run 17 participants with 470 trials" in recommendation
        and "not at all: super_additive, 30 points" in recommendation
    )


def test_power_is_deterministic_and_follows_protocol():
    protocol = load_protocol("example-sample-sizes")
    first, second = (
        estimate_power(protocol, make_participant_spec(protocol), [5], [0.5, 1], 6, seed=3) for _ in range(2)
    )
    for name, table in first.tables.items():
        pd.testing.assert_frame_equal(table, second.tables[name])
    assert first.power.trials.tolist() == [120, 240]
    assert "max_point boundary_mm, penalty -200" in set(first.recovery.parameter)


def run_power_command(run_cli, tmp_path, protocol, *options):
    run_cli("power", "--protocol", protocol, "--scale", 1, "--studies", 150, *options)
    return pd.read_csv(tmp_path / "power" / "tables" / "power.csv").set_index(["test", "participants"])


def test_two_group_power_matches_t_test(run_cli, tmp_path):
    from statsmodels.stats.power import TTestIndPower

    parameter_options = ("--param", "control:w=0.6", "--param", "paid:w=0.4")
    rates = run_power_command(
        run_cli, tmp_path, "example-two-groups", *parameter_options, "--participants", "12,24"
    ).loc["w, paid - control"]
    # The between-participant SD of w is 0.18, and the standard error of one fit is about 0.06.
    expected = [TTestIndPower().power(0.2 / (0.18**2 + 0.06**2) ** 0.5, n, 0.05) for n in (6, 12)]
    assert (
        rates.power.tolist() == pytest.approx(expected, abs=0.09)
        and rates.false_positive_rate.between(0.02, 0.09).all()
    )


def test_power_for_null_value_and_interval_width(run_cli, tmp_path):
    target_options = ("--test", "w<1", "--test", "w>0.9", "--width", "w=0.2")
    rates = run_power_command(
        run_cli, tmp_path, "efficient", "--param", "w=0.8", *target_options, "--participants", "6,24"
    ).power
    assert rates["w < 1", 24] > 0.95 > rates["w < 1", 6] > 0.3 and rates["w > 0.9"].max() < 0.02
    assert rates["w to a width of 0.2", 6] < 0.2 and rates["w to a width of 0.2", 24] > 0.9


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--contrast w", "has no groups or sessions"),
        ("--test w", 'write it as "w<1"'),
        ("--test gama<1", "Did you mean 'gamma'"),
        ("--protocol efficient --test gamma<1", "needs the estimation task"),
        ("--protocol example-two-groups", "Say what differs"),
        ("--protocol example-two-groups --param payed:w=1", "Did you mean 'paid'"),
    ],
)
def test_invalid_power_target_raises_user_error(run_cli, options, message):
    assert message in run_cli("power", *options.split(), fails=True)
