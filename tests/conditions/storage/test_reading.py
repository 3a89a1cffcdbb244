"""Reading of logs that were re-saved by a spreadsheet, edited or corrupted."""

import csv

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from dbayes.analysis import UserError, analyze
from dbayes.conditions.storage.inventory import read_inventory
from dbayes.conditions.storage.session_reading import read_session
from helpers.lab import create_lab_session, load_session, run_headless_session
from helpers.studies import edit_trial_log, find_trial_log


@pytest.fixture(scope="module")
def pilot_session(tmp_path_factory):
    """Return the files of participant 007's pilot-length session, and the original content of its trial logs."""
    files = create_lab_session(tmp_path_factory.mktemp("pilot_session"), "pilot")
    run_headless_session(files)
    return files, {task: files.get_trial_log_path(task).read_bytes() for task in ("estimation", "decision")}


@given(
    task=st.sampled_from(["estimation", "decision"]),
    separators=st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", ","), (",", ",")]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig"]),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    preamble=st.sampled_from(["", "sep=;\n", "My study\n\n"]),
    suffix=st.sampled_from(["", "\n", "\n\n"]),
    seed=st.integers(0, 99),
)
@settings(max_examples=100)
def test_resaved_log_parses_to_same_rows(
    pilot_session, task, separators, encoding, newline, quoting, preamble, suffix, seed
):
    files, original_logs = pilot_session
    for name, content in original_logs.items():
        files.get_trial_log_path(name).write_bytes(content)
    expected_rows = [row.model_dump(exclude={"participant"}) for row in load_session(files).rows[task]]
    table = pd.read_csv(files.get_trial_log_path(task)).sample(frac=1, random_state=seed)
    assert set(table.participant) == {7}
    table = table.sample(frac=1, axis=1, random_state=seed) if seed % 2 else table
    delimiter, decimal_mark = separators
    text = table.to_csv(sep=delimiter, decimal=decimal_mark, index=False, quoting=quoting, lineterminator="\n")
    files.get_trial_log_path(task).write_text(preamble + text.rstrip("\n") + suffix, encoding=encoding, newline=newline)
    session = load_session(files)
    assert [row.model_dump(exclude={"participant"}) for row in session.rows[task]] == expected_rows
    assert session.manifest.participant == "007" and all("re-saved" in note for note in session.notes)


@given(
    position=st.floats(0, 1),
    deleted_count=st.integers(0, 30),
    inserted_bytes=st.binary(max_size=4) | st.sampled_from([b'"', b",", b"\n"]),
)
@settings(max_examples=150, suppress_health_check=[HealthCheck.too_slow])
def test_mutated_log_loads_or_raises_user_error(pilot_session, position, deleted_count, inserted_bytes):
    files, original_logs = pilot_session
    files.get_trial_log_path("estimation").write_bytes(original_logs["estimation"])
    content, offset = original_logs["decision"], int(position * len(original_logs["decision"]))
    files.get_trial_log_path("decision").write_bytes(
        content[:offset] + inserted_bytes + content[offset + deleted_count :]
    )
    try:
        session = load_session(files)
        assert len(session.rows["decision"]) == 16 or session.notes
    except UserError as error:
        assert files.get_trial_log_path("decision").name in str(error)


@pytest.mark.parametrize(
    ("task", "column", "value", "message"),
    [
        ("estimation", "estimate", "62", "estimate is '62'"),
        ("estimation", "estimate", "", "estimate is empty"),
        ("estimation", "estimate", "NaN", "estimate is 'NaN'"),
        ("estimation", "estimate", "01-May", "estimate is '01-May'"),
        ("estimation", "probability", "0.33", "probability 0.33 is not one of"),
        ("estimation", "upper_mm", "99", "lower_mm and upper_mm .*99\\) do not enclose"),
        ("estimation", "sample_y_mm", "[1,2]", "n_points is 30, but"),
        ("estimation", "sample_y_mm", "[1;2]", "sample_y_mm is not a list"),
        ("estimation", "trial", "2", r"trial 2 is duplicated \(first at row 3\)"),
        ("decision", "score", "12.5", "score is 12.5, but an outcome"),
        ("decision", "set_point_mm", "1523456", "outcome_y_mm .* is more than the maximum of 160 mm from set_point_mm"),
        ("decision", "sigma_mm", "153.2", "sigma_mm is 153.2, outside"),
        ("decision", "rt_s", "-1", "rt_s is '-1'"),
        ("decision", "participant", "sim002", "participant is 'sim002' in the session of 'sim001'"),
    ],
)
def test_invalid_row_reports_file_and_row(study, task, column, value, message):
    edit_trial_log(study, task, lambda table: table.assign(**{column: table[column].mask(table.index == 8, value)}))
    with pytest.raises(UserError, match=f"sim001_session-1_task-{task}_data.csv, row 10: {message}"):
        analyze(study)


def test_thousands_separators_are_rejected(study):
    edit_trial_log(
        study, "decision", lambda table: table.assign(onset_s=table.onset_s.map(lambda s: f"{float(s):,.2f}"))
    )
    with pytest.raises(UserError, match="thousands"):
        analyze(study)


def test_checksum_detects_edited_log(study):
    assert read_session(*read_inventory(study).sessions[0]).notes == []
    edit_trial_log(study, "estimation", lambda table: table.drop(index=4))
    notes = " ".join(analyze(study / "data" / "subject-sim001").notes.query("participant == 'sim001'").note)
    assert "estimation_data.csv was edited" in notes and "starting with trial 5" in notes


def test_reader_rejects_misspelt_column_and_accepts_extra_column(study):
    edit_trial_log(study, "decision", lambda table: table.assign(remarks="fine"))
    assert len(read_session(*read_inventory(study).sessions[0]).rows["decision"]) == 200
    edit_trial_log(study, "decision", lambda table: table.rename(columns={"rt_s": "rt_sec"}))
    with pytest.raises(UserError, match=r"row 1: unknown column 'rt_sec'\. Did you mean 'rt_s'"):
        analyze(study)


def test_unterminated_last_row_with_empty_last_field_is_complete(study):
    path = find_trial_log(study, "decision")
    table = pd.read_csv(path).drop(columns="movement_s").assign(movement_s="")
    path.write_text(table.to_csv(index=False).rstrip(), encoding="utf-8")
    assert len(read_session(*read_inventory(study).sessions[0]).rows["decision"]) == 200


def test_extra_column_name_may_contain_delimiter(study):
    edit_trial_log(study, "decision", lambda table: table.assign(**{"remarks, if any": "none"}))
    assert len(read_session(*read_inventory(study).sessions[0]).rows["decision"]) == 200


def test_row_truncated_inside_multibyte_character_is_ignored(study):
    path = find_trial_log(study, "decision")
    path.write_bytes(path.read_bytes() + "sim001,é".encode()[:-1])
    session = read_session(*read_inventory(study).sessions[0])
    assert len(session.rows["decision"]) == 200 and any("truncated" in note for note in session.notes)
