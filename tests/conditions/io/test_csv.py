"""CSV syntax: the header and its delimiter, and formula escaping."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dbayes.conditions.io.csv import find_header, sanitize_field, unescape_field


@pytest.mark.parametrize("delimiter", ",;\t|")
def test_find_header_skips_title_rows(delimiter):
    text = "Pilot, day 2; room 1\n\n" + delimiter.join(["Trial", '"rt [ms]"', "sitting"]) + "\n"
    assert find_header(text, {"trial", "sitting"}) == (3, delimiter, ["trial", "rt [ms]", "sitting"])


def test_delimiter_is_the_one_that_separates_expected_names():
    assert find_header("participant;age, in years, at entry\nP1;3\n", {"participant"}).delimiter == ";"


@given(st.text("'=+-@1e.a"))
def test_formula_escaping_is_reversible(text):
    field = sanitize_field(text)
    assert unescape_field(field) == text and not field.startswith(("=", "@"))


@pytest.mark.parametrize(("text", "expected"), [("-3.5e2", "-3.5e2"), ("-1+1", "'-1+1"), ("-pen", "'-pen")])
def test_only_signed_numbers_are_left_unescaped(text, expected):
    assert sanitize_field(text) == expected
