"""Protocol YAML is parsed as its author intended, or rejected with the file, line and cause."""

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from dbayes.conditions.design.protocol_files import BUNDLED_PROTOCOL_DIRECTORY, load_protocol
from dbayes.conditions.errors import UserError
from helpers.designs import PAPER

PROTOCOL_YAML = "extends: paper\ndecision:\n  n_points: [3, 12]\n  penalties: [0, -200]\n  boundary_mm: 150\n"


def test_extends_replaces_lists_and_inherits_other_keys(write_file):
    protocol = load_protocol(write_file(PROTOCOL_YAML, "follow-up.yaml"))
    assert protocol.decision.conditions == [(3, 0), (3, -200), (12, 0), (12, -200)]
    assert protocol.name == "follow-up" and protocol.estimation == load_protocol("paper").estimation


@pytest.mark.parametrize(
    "content",
    [
        PROTOCOL_YAML.replace("\n", "\r\n").encode("utf-8-sig"),
        PROTOCOL_YAML.replace("\n", "\r\n").encode("utf-16"),
        f"\ufeff{PROTOCOL_YAML}".encode("utf-16-be"),
        PROTOCOL_YAML.replace("\n", "\r").encode(),
        PROTOCOL_YAML.replace("150", "1.5e2").replace("12", "012").encode(),
        PROTOCOL_YAML.replace("-200", "−200").replace("150", '"150"').encode(),
        b"---\n" + PROTOCOL_YAML.encode() + b"...\n",
    ],
)
def test_equivalent_yaml_gives_equal_protocol(write_file, content):
    assert load_protocol(write_file(content)) == load_protocol(write_file(PROTOCOL_YAML))


def test_scalars_bypass_yaml_implicit_typing(write_file):
    protocol = load_protocol(
        write_file("extends: paper\ndecision: {hold_s: 1e-3, blocks: 010, feedback: no}\ntext: {either: no}")
    )
    decision = protocol.decision
    assert (decision.hold_s, decision.blocks, decision.feedback, protocol.text.either) == (0.001, 10, False, "no")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("decision:\n  boundry_mm: 150", r"line 3: unknown key 'decision.boundry_mm'. Did you mean 'boundary_mm'"),
        ("decision:\n  blocks: 5\n  blocks: 4", r"line 4: duplicate key 'blocks' \(first at .*line 3"),
        ("decision:\n  hold_s: 1,5", r"line 3: decision.hold_s is '1,5'.*decimal point"),
        ("decision:\n  n_points: 5, 30", r"line 3: decision.n_points is '5, 30'.*lists as \[1, 2\]"),
        ("decision:\n  hold_s: .nan", "line 3"),
        ("decision:\n  penalties: [0, 500]", "line 3.*less than or equal to 0"),
        ("decision:\n  penalties: [0, -1, 0]", "line 3.*twice"),
        ("decision:\n  blocks: 7", r"line 2.*= 200 trials, and 200 ÷ 7 blocks = 28.57"),
        ("estimation:\n  blocks_per_condition: 2", "5 repetitions ÷ 2"),
        ("decision:\n  n_points: [5, 100000]", "line 3.*1000"),
        ("estimation:\n  repetitions: 9999", "over the limit of 10000"),
        ("decision:\n\tblocks: 5", "line 3: not valid YAML.*tabs"),
        ("decision:\n  blocks:5", "line 2.*space after each colon"),
        ("display:\n  colours:\n    dots: #ffffff", "line 4.*in quotes"),
        ("text:\n  closing: Paid {bonus_rat}", "line 3.*Did you mean 'bonus_rate'"),
        ("text:\n  closing: '{0.__class__}'", "not a valid placeholder"),
        ("decision:", "line 2: decision is empty"),
        ("groups:\n  a: {}\n  A: {}", "line 4: two groups or sessions are named 'a'"),
        (f"decision: {{n_points: {list(range(3, 16))}}}", "\n.*invalid.yaml, line 2: n_points × penalties is 26"),
    ],
)
def test_invalid_value_reports_file_line_and_cause(write_file, text, message):
    with pytest.raises(UserError, match=f"invalid.yaml.*{message}"):
        load_protocol(write_file(f"extends: paper\n{text}\n", "invalid.yaml"))


EXPONENTIAL_ALIAS_YAML = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 12)
)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (EXPONENTIAL_ALIAS_YAML, "aliases"),
        ("a: &a [*a]", "aliases"),
        ("[" * 5000, "nested"),
        ("# " + "x" * 5_000_000, "larger than"),
        ("extends: invalid.yaml", "circular"),
        ("extends: papr", "Did you mean 'paper'"),
        ("", "extends: paper"),
        ("decision: {blocks: 5}", "extends: paper"),
        ("name: Müller".encode("cp1252"), "not UTF-8 text. Save it again"),
        (PROTOCOL_YAML.encode("utf-16-le"), r"line 1: .*U\+0000.*save the file as UTF-8"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_malformed_or_oversized_file_is_rejected(write_file, content, message):
    with pytest.raises(UserError, match=message):
        load_protocol(write_file(content, "invalid.yaml"))


def test_inherited_error_reports_parent_file(write_file):
    write_file("extends: paper\n\npen: {gain: fast}", "base.yaml")
    with pytest.raises(UserError, match=r"base.yaml, line 3"):
        load_protocol(write_file("extends: base"))


EXAMPLE_YAML = (BUNDLED_PROTOCOL_DIRECTORY / "example-sample-sizes.yaml").read_text(encoding="utf-8")


@given(st.integers(0, len(EXAMPLE_YAML)), st.integers(0, 8), st.text(" \t\n:-[]{},&*!#|>'\"?0159.eé", max_size=5))
def test_mutated_yaml_loads_or_raises_user_error(tmp_path_factory, offset, deleted_count, inserted_text):
    path = tmp_path_factory.getbasetemp() / "mutated.yaml"
    path.write_text(EXAMPLE_YAML[:offset] + inserted_text + EXAMPLE_YAML[offset + deleted_count :], encoding="utf-8")
    try:
        assert load_protocol(path).decision.trial_count > 0
    except UserError as error:
        assert "mutated.yaml" in str(error)


@given(st.floats(0.001, 5), st.booleans(), st.text(st.characters(categories=("L", "N", "Zs")), max_size=20))
def test_protocol_round_trips_through_pyyaml(tmp_path_factory, hold_s, feedback, conjunction):
    data = PAPER.model_dump(mode="json")
    data["decision"] |= {"hold_s": hold_s, "feedback": feedback}
    data["text"]["either"] = conjunction
    path = tmp_path_factory.getbasetemp() / "dumped.yaml"
    path.write_text(yaml.safe_dump(data, allow_unicode=True), encoding="utf-8")
    assert load_protocol(path).model_dump(mode="json") == data
