"""YAML that would be misparsed is rejected with its line number and root cause."""

import pytest

from dbayes.conditions.design.protocol_files import load_protocol
from dbayes.conditions.errors import UserError
from dbayes.conditions.storage.exclusions import read_exclusions
from dbayes.conditions.storage.study_settings import read_study_settings


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("decision:\n  penalties: [-100, -1,000]", "line 3: decision.penalties: 1,000 would be parsed as two"),
        ("decision:\n  penalties: [0, -1,500]", "Write 1500"),
        ("text:\n  first_block: Block #{block} of {blocks}", "line 3: text.first_block: # starts a comment"),
        ("text:\n  welcome:\n    - Go to room #2", "line 4: .* would end at 'Go to room'"),
        ("payment:\n  currency: “€”", "line 3: payment.currency: the curly quotes"),
        ("text:\n  closing: |\n    Y = stop\tN = go on", "line 3: text.closing: the value contains a tab"),
        ('display:\n  font: "C:\\Windows\\Fonts\\arial.ttf"', "line 3: .*backslash.*single quotes"),
        ('display:\n  font: "C:\\fonts\\arial.ttf"', "line 3: .*backslash.*single quotes"),
        ("text:\n  percent: {value} %", "line 3: .*text that starts with { in straight quotes"),
        ("text:\n  percent: {value}", "line 3: .*starts with {, in straight quotes"),
        ("text:\n  welcome:\n    - Note: press to go on", "line 4: text.welcome must be text. .* colon"),
        ("text:\n  closing: |\n    One\vtwo", r"line 4: contains the non-printable character U\+000B"),
        ("decision:\n\u00a0\u00a0boundary_mm: 150", "line 3: 'boundary_mm' is indented with no-break spaces"),
    ],
)
def test_lint_error_reports_line_and_cause(write_file, text, message, encoding, newline):
    with pytest.raises(UserError, match=message):
        load_protocol(write_file(f"extends: paper\n{text}\n".replace("\n", newline).encode(encoding)))


def test_lint_accepts_valid_yaml_that_resembles_errors(write_file):
    protocol = load_protocol(
        write_file(
            "extends: paper #2\n"
            "decision: {n_points: [5,100], penalties: [0, -1000]}\n"
            "text:\n"
            "  first_block: 'Block #{block}'\n"
            "  either: or  # a comment\n"
            '  closing: "“Thanks”\\nBye"\n'
            "  practice_label: A “dry” run\n"
        )
    )
    text = protocol.text
    assert protocol.decision.n_points == (5, 100)
    assert (text.first_block, text.either, text.closing) == ("Block #{block}", "or", "“Thanks”\nBye")
    assert text.practice_label == "A “dry” run"


@pytest.mark.parametrize(
    ("name", "text", "read_file"),
    [
        ("exclusions.yaml", "- participant: P01\n  reason: Pen #2 was faulty\n", read_exclusions),
        ("study.yaml", "id: ours\nbackup: D:/Study #2\n", read_study_settings),
    ],
)
def test_text_truncated_by_comment_is_rejected_in_study_files(write_file, tmp_path, name, text, read_file):
    write_file(text, name)
    with pytest.raises(UserError, match=f"{name}, line 2: .*# starts a comment"):
        read_file(tmp_path)
