"""The table reader accounts for every row, and parses only the declared columns."""

import pytest

from dbayes.conditions.errors import UserError
from dbayes.conditions.io.numbers import parse_number, parse_number_list
from dbayes.conditions.io.schema import CategoricalColumn, NumericColumn, TextColumn, parse_columns
from dbayes.conditions.io.table import read_table

SCHEMA = {"id": TextColumn("id"), "score": NumericColumn("score")}


def parse_text(write_file, text):
    table = read_table(write_file(text, "table.csv"), SCHEMA)
    return parse_columns(table, table.rows, SCHEMA), sum(table.skipped_counts.values())


@pytest.mark.parametrize(
    ("text", "skipped_count"),
    [
        ("id,score\nNA,1.5\n#2,-2\n", 0),
        ("\ufeffID ; Score\r\nNA;1,5\r\n\r\n#2;−2\r\n;;\r\n", 0),
        ("sep=;\nExported,1 March,by,hand\n\nscore;id\n1,5;NA\n-2,0;#2", 2),
        ("#,id,score\n#ff0000,NA,1.5\n#N/A,#2,-2\n", 0),
        ("id,score\nNA,1.5\n\ufeffid,score\n#2,-2\n", 1),
        ('"note\n(free)",id,score,x,x,\n"a\nb",NA,1.5,"1,3",01.03.2026,7\n"c" d,#2,-2\n', 0),
        (f'id,score,trace\nNA,1.5,"{"1," * 100_000}"\n#2,-2,\n', 0),
    ],
    ids=["plain", "localized", "titles", "hashes", "concatenated", "odd unused columns", "long field"],
)
def test_saved_forms_give_equal_values(write_file, text, skipped_count):
    assert parse_text(write_file, text) == ({"id": ["NA", "#2"], "score": [1.5, -2]}, skipped_count)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('id,score,note\na,1,"open\nb,2,ok\nc,3,"other"\n', "row 2: a quotation mark is not closed"),
        ('id,score,note\na,1,"open\nb,2,ok\n', "row 2: a quotation mark is not closed"),
        ("id,score\na,1,5\n", "row 2: the row has 3 values"),
        ("id,score\n1,2\nscore,id\n3,4\n", "row 3: this is a second header"),
        ("1,2\nid,score\n3,4\n", "row 1: this row of numbers is above the header"),
        ("id,score,score\na,1,2\n", "row 1: duplicate column 'score'"),
        ("id,scores\na,1\n", "no column 'score'. Did you mean 'scores'"),
        ('id,score\n"a\nb",1\nc,89+\n', r"row 3 \(line 4\): score is '89\+', which is not a number"),
        ("id;score\na;1,234\n", "thousands separator or an ambiguous decimal mark"),
        ("id;score\na;1.234\nb;1,5\n", "row 2: .*either mark could be a thousands separator"),
        ("id,score\na,(500)\n", "not a number"),
        ("id,score\na,inf\n", "not a number"),
        ("id,score\nZürich,1\n".encode("cp1252"), "not UTF-8 text.*'CSV UTF-8'"),
        ("\n\n", "is empty"),
    ],
)
def test_ambiguous_table_is_rejected_with_row_and_cause(write_file, text, message):
    with pytest.raises(UserError, match=f"table.csv.*{message}"):
        parse_text(write_file, text)


@pytest.mark.parametrize(
    "field",
    [
        "[1.5, -2]",
        "1.5 -2",
        "1.5;-2",
        "(1.5, -2)",
        "c(1.5, -2)",
        "[np.float64(1.5), np.int64(-2)]",
        "array([ 1.5, -2. ], dtype=float32)",
        "[[ 1.5]\n [-2. ]]",
        "[[1.5, -2]]",
    ],
)
def test_list_syntaxes_are_parsed(field):
    assert parse_number_list(field) == [1.5, -2]


@pytest.mark.parametrize(
    ("parse", "field", "message"),
    [
        (parse_number_list, "[[1, 2], [3, 4]]", "list of pairs"),
        (parse_number_list, "[1. 2. ... 9.]", "not a list of numbers"),
        (parse_number, "[1.5, 2]", "list of 2 numbers"),
    ],
)
def test_other_lists_are_rejected(parse, field, message):
    with pytest.raises(ValueError, match=message):
        parse(field)


@pytest.mark.parametrize(
    ("fields", "expected_levels"),
    [
        (["1", "1.0", "1.0", "0"], {"0", "1"}),
        (["control", "Control", "control", "control.", "ｃontrol"], {"control"}),
        (["Bébé", "Be\u0301be\u0301"], {"Bébé"}),
        (["APOE4+", "APOE4-", "1.5", "15"], {"APOE4+", "APOE4-", "1.5", "15"}),
    ],
)
def test_spellings_of_one_level_are_merged(write_file, fields, expected_levels):
    rows = read_table(write_file("\n".join(["group", *fields])), {"group"}).rows
    assert set(CategoricalColumn.from_rows("group", frozenset(), rows).levels) == expected_levels
