"""Only the requested columns and the analysed rows of participants.csv are parsed, and they are shown as read."""

import pytest

from dbayes.analysis import UserError
from dbayes.analysis.data.loading import load_study
from dbayes.analysis.data.variables import read_variables
from dbayes.conditions.storage.participant_metadata import replace_participant_id
from helpers.external_tables import import_files, make_trials

IDS = [f"P{number:02d}" for number in range(1, 10)]
GROUPS = ["control", "patient", "control"] * 3
AGES = [44, 33, 59, 57, 21, 38, 40, 29, 51]


def make_csv(delimiter=",", **columns):
    rows = [columns, *zip(*columns.values())]
    return "".join(delimiter.join(map(str, row)) + "\n" for row in rows)


def read_text(directory, text, *arguments):
    (directory / "participants.csv").write_text(text, encoding="utf-8")
    return read_variables(directory, IDS, *(arguments or [None]))


@pytest.mark.parametrize(
    "text",
    [
        make_csv(**{"#": range(9)}, participant=IDS, group=GROUPS),
        make_csv(participant=IDS, group=GROUPS, tested=["01.03.2026"] * 9, ticked=['"1,3"'] * 9, age=[999, *AGES[1:]]),
        make_csv("\t", participant_id=[f"sub-{participant_id}" for participant_id in IDS], group=GROUPS),
        make_csv(participant=[f"p-{number}" for number in range(1, 10)], group=GROUPS),
        make_csv(
            Status=["Response Type", '"{""ImportId"":""status""}"', "Preview", "Preview", *[0] * 9],
            participant=["Your ID?", '"{""ImportId"":""QID1""}"', "", "", *IDS],
            group=["Your group?", '"{""ImportId"":""QID2""}"', "test", "test", *GROUPS],
        ),
    ],
    ids=["hash column", "unused columns", "BIDS", "ID spelling", "Qualtrics"],
)
def test_survey_file_gives_only_its_groups(tmp_path, text):
    variables = read_text(tmp_path, text)
    assert variables.factors == {"group": dict(zip(IDS, GROUPS))} and variables.covariates == {}
    assert variables.notes[0] == "Its column 'group' is read as categorical, control (6), patient (3)."


@pytest.mark.parametrize("code", ["999", "-1", "-99.0", "CONSENT_REVOKED", "89+"])
def test_missing_code_is_rejected_until_declared(tmp_path, code):
    text = make_csv(participant=IDS, age=[*AGES[:8], code])
    with pytest.raises(UserError, match=r"row 10: age is .*--missing \"age="):
        read_text(tmp_path, text, ["age"])
    variables = read_text(tmp_path, text, ["age"], [f"age={code.removesuffix('.0')}"])
    assert variables.covariates == {"age": dict(zip(IDS, AGES[:8]))}
    assert variables.notes == ["Its column 'age' is read as numeric, 21 to 59; 1 missing."]


@pytest.mark.parametrize(
    "values", [[-1, 1] * 5, [-1, -0.4, 0.2, 1.3] * 3, [20, 85, 99] * 3, [7, 8, 9] * 3, [88, 95, 96] * 3]
)
def test_code_like_number_among_similar_ones_is_a_value(tmp_path, values):
    assert read_text(tmp_path, make_csv(participant=IDS, x=values), ["x"]).covariates == {"x": dict(zip(IDS, values))}


@pytest.mark.parametrize(
    ("values", "column_request", "expected_note"),
    [
        ([1, 2, 3] * 3, "x", "numeric, 1 to 3. If its 3 values are codes, and not amounts, request x:categorical."),
        ([1, 2, 3] * 3, "X:categorical", "categorical, 1 (3), 2 (3), 3 (3)."),
        (["F", "M", "DATA_EXPIRED"] * 3, "x", "categorical, DATA_EXPIRED (3), F (3), M (3)."),
        (["EU", "NA", "n/a"] * 3, "x", "categorical, EU (3), NA (3); 3 missing. If NA means no value"),
        (['"1,3"', 1, 1] * 3, "x", "numeric, 1 to 1.3, with decimal commas."),
        (range(46082, 46091), "x:numeric", "numeric, 46082 to 46090."),
    ],
)
def test_requested_column_is_shown_as_read(tmp_path, values, column_request, expected_note):
    (note,) = read_text(tmp_path, make_csv(participant=IDS, x=values), [column_request]).notes
    assert note.startswith(f"Its column 'x' is read as {expected_note}")


def test_imported_ids_match_their_spelling_in_the_table(tmp_path):
    import_files(tmp_path, make_trials(["sub-01", "sub-02", "3.0"]))
    study = tmp_path / "study"
    (study / "participants.csv").write_text("participant,group\nsub-01,1\nSUB_2,2.0\n3.0,2\n", encoding="utf-8")
    assert load_study(study).variables.factors == {"group": {"sub01": "1", "sub02": "2", "3": "2"}}
    # A number names the group, and "set1" the first set of poolable sessions.
    assert [set(load_study(study, group).participants) for group in ("1", 2)] == [{"sub01"}, {"sub02", "3"}]
    assert len(load_study(study, "set1").participants) == 3


@pytest.mark.parametrize("name", ["participants.tsv", "participants.csv.csv", "participants (conflicted copy).csv"])
def test_misnamed_file_is_reported(tmp_path, name):
    import_files(tmp_path, make_trials("1"))
    (tmp_path / "study" / name).write_text("participant,group\n1,a\n", encoding="utf-8")
    assert [note.note.partition(" is not read")[0] for note in load_study(tmp_path / "study").notes] == [name]


def test_replace_participant_id_changes_only_that_participants_rows(tmp_path):
    (tmp_path / "participants.csv").write_bytes(b'n;participant\r\n"7";7\r\n"a\nb";sub-08\r\n"9";9\r\nagain;8')
    assert replace_participant_id(tmp_path, "8", None) == b'n;participant\r\n"7";7\r\n"9";9\r\n'
    assert replace_participant_id(tmp_path, "007", "P7").startswith(b'n;participant\r\n7;P7\r\n"a\nb";sub-08\r\n')


@pytest.mark.slow
def test_groups_with_similar_names_have_separate_results(tmp_path, run_cli):
    import_files(tmp_path, make_trials())
    (tmp_path / "study" / "participants.csv").write_text("participant,group\n1,e4+\n2,e4-\n3,e4/\n", encoding="utf-8")
    for group in ("e4+", "e4-", "e4/"):
        run_cli("analyze", "--group", group, "--no-report")
    assert len(list(tmp_path.glob("study/results/group-*/tables"))) == 3
