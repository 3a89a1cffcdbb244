"""Invalid designs are rejected with their line number, and unsupported analyses are reported in advance."""

import pytest

from dbayes.analysis.data.requirements import find_unsupported_analyses
from dbayes.conditions.design.protocol import DesignCell
from dbayes.conditions.design.protocol_files import load_protocol
from dbayes.conditions.errors import UserError


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("population: {family: student}", "line 2.*Did you mean 'student_t'"),
        ("population:\n  family: student_t\n  shape: 2", "line 2.*from 3 to 100"),
        ("population: {family: laplace, shape: 2}", "has no shape"),
        ("decision: {samples: twin}", "line 2: there is no file .*random, twins, or a CSV"),
        ("decision: {samples: twins, trials_per_condition: 25}", "make it even"),
        ("decision: {samples: twins, n_points: [2, 5]}", "3 dots or more"),
        ("decision: {blocked_by: penalty}", "set blocks to a multiple of 2"),
        ("decision: {shuffle_within: none}", "set samples to a CSV file"),
        ("decision: {reward: [[0, 0], [200, 100]]}", r"at most boundary_mm \(180\)"),
        ("decision: {reward: [[0, 100], [90, 100]]}", "no incentive to move"),
        ("decision: {reward: [[0, 0], [90, 50]]}", "max_score is 100"),
        (f"decision: {{n_points: {list(range(2, 52))}}}", "line 2: decision.n_points has 50 sample sizes"),
        ("decision: {n_points: [3, 4, 5, 6, 7], penalties: [0, -1, -2, -3, -4]}", "over the limit of 24"),
        ("groups:\n  a: {}\n  b:\n    payment:\n      bonus: 3", "line 6: unknown key 'payment.bonus'"),
        ("groups:\n  a: {}\n  b: {decision: {blocks: 7}}", "line 4.*not an integer"),
        ("groups: {a: {}}", "only one entry"),
        ("groups: {1: {}, 2: {}}", "not a valid name"),
        ("groups: [a, b]", "line 2: groups"),
        ("groups: {a: {}, b: {}}\nsessions: {A: {}, c: {}}", "two groups or sessions are named 'a'"),
        ("groups: {a: {}, b: {sessions: {x: {}}}}", "applies to the whole study"),
        (
            "groups: {a: {}, b: {pen: {gain: 2}}}\nsessions:\n  x: {}\n  y: {pen: {gain: 1}}",
            "line 5.*both set pen.gain",
        ),
        ("groups: {a: {}, b: {}, c: {}, d: {}}\nsessions: {w: {}, x: {}, y: {}, z: {}}", "over the limit of 12"),
    ],
)
def test_invalid_design_is_rejected(write_file, text, message):
    with pytest.raises(UserError, match=message):
        load_protocol(write_file(f"extends: paper\n{text}"))


def test_resolve_cell_applies_group_and_session_overrides(write_file):
    design = load_protocol(
        write_file(
            "extends: paper\ngroups:\n  control:\n  paid: {payment: {bonus_per_1000_points: 3}}\nsessions:\n"
            "  light: {}\n  heavy: {population: {family: student_t, shape: 4}}\ndecision: {samples: twins, passes: 2}"
        )
    )
    protocol = design.resolve_cell(DesignCell("paid", "heavy"))
    assert (protocol.payment.bonus_per_1000_points, protocol.population.family) == (3, "student_t")
    assert protocol.is_single_cell and protocol.trial_count == 270 + 400
    assert design.resolve_cell(DesignCell("control", "light")).population.is_gaussian


@pytest.mark.parametrize(
    ("text", "expected_fragment"),
    [
        ("estimation: {probabilities: [0.2, 0.8]}", "Distortion"),
        ("estimation: {configurations: S}", "Super-additivity"),
        ("decision: {n_points: 2}", "samples of 3 dots"),
        ("decision: {trials_per_condition: 5}", "need about 32 decision trials"),
        ("decision: {trials_per_condition: 15}", "influence"),
        ("decision: {blocked_by: penalty, blocks: 2}", "confounded with drift"),
        ("groups: {a: {}, b: {tasks: decision}}", "Differences in the estimation task"),
        ("sessions: {a: {}, b: {decision: {penalties: [0, -100]}}}", "B at penalty −500 and −100"),
    ],
)
def test_design_reports_unsupported_analyses(write_file, text, expected_fragment):
    assert expected_fragment in " ".join(
        find_unsupported_analyses(load_protocol(write_file(f"extends: paper\n{text}")))
    )


def test_full_designs_support_all_analyses():
    assert (
        find_unsupported_analyses(load_protocol("paper")) == find_unsupported_analyses(load_protocol("efficient")) == []
    )
