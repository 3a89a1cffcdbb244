"""Raw files of other programs import as their trials, or are rejected with the option that imports them."""

import json
import re

import numpy as np
import pandas as pd
import pytest

from dbayes.analysis import UserError, read_trials
from dbayes.analysis.data.loading import load_study
from dbayes.conditions.storage.psych_ds import update_dataset_description
from helpers.designs import make_paper_variant
from helpers.external_tables import PROTOCOL, assert_imported_trials, import_files, make_trials

TRIALS = make_trials()
IS_TIMEOUT = TRIALS.trial == 6
LONG_PROTOCOL = make_paper_variant(
    tasks=["decision"], decision={"n_points": [5], "trials_per_condition": 30, "blocks": 1}
)


def make_screen_table(trials):
    """Make one row per screen, as jsPsych and Gorilla do: instructions, then fixation, response and feedback."""
    screens = [
        trials.assign(screen=screen, order=3 * trials.trial + offset, set_point_mm=response)
        for offset, (screen, response) in enumerate([("fix", "null"), ("slider", trials.set_point_mm), ("end", "")])
    ]
    instructions = trials.drop_duplicates("participant")[["participant"]].assign(order=0, set_point_mm="space")
    table = pd.concat([instructions, *screens]).sort_values(["participant", "order"])
    return table.drop(columns="trial").assign(stimulus='<p style="color:#fff">Welcome,\npress a key</p>')


@pytest.mark.parametrize(
    "table",
    [
        pd.concat([pd.DataFrame({"colour": np.resize(["white", "#ff0000"], len(TRIALS))}), TRIALS], axis="columns"),
        TRIALS.assign(keys=["1,3", *["1"] * 47], x1=0.5, trace="1," * 70_000),
        TRIALS.assign(sample_y_mm=[str(list(np.array(dots))) for dots in TRIALS.sample_y_mm]),
        TRIALS.assign(sample_y_mm=[str(np.array(dots)[:, None]) for dots in TRIALS.sample_y_mm]),
        TRIALS.assign(set_point_mm=[[value] for value in TRIALS.set_point_mm]),
        TRIALS.assign(excluded="FALSCH", practice="FAUX"),
        "".join(f"\ufeff{table.to_csv(index=False)}" for _, table in TRIALS.groupby("participant")),
    ],
    ids=["hash", "unused fields", "numpy scalars", "numpy column", "mouse list", "localized booleans", "concatenated"],
)
def test_file_imports_without_options(tmp_path, table):
    import_files(tmp_path, table)
    assert_imported_trials(tmp_path, TRIALS)
    assert not load_study(tmp_path / "study").cells[0].exclusions


@pytest.mark.parametrize(("practice_value", "main_value"), [(1.0, 0.0), ("practice", "main"), ("TRUE", "")])
def test_practice_rows_are_skipped_and_counted(tmp_path, practice_value, main_value):
    table = pd.concat([TRIALS[:2].assign(practice=practice_value), TRIALS.assign(practice=main_value)])
    assert import_files(tmp_path, table).remarks == ["Skipped 2 rows of practice."]
    assert_imported_trials(tmp_path, TRIALS)


@pytest.mark.parametrize(
    ("table", "message", "options"),
    [
        (TRIALS.assign(practice="Hauptteil"), "row 2: practice is 'Hauptteil'", {"columns": ["practice="]}),
        (TRIALS.assign(excluded="EPÄTOSI"), "row 2: .*would exclude 48 of 48", {"missing": ["excluded=EPÄTOSI"]}),
        (TRIALS.assign(trial=(TRIALS.trial - 1) % 8), "row 10: .*twice.*--column trial=", {"columns": ["trial="]}),
        (
            TRIALS.assign(sample_y_mm=[[-y for y in dots] for dots in TRIALS.sample_y_mm]),
            "sign is inverted",
            {"columns": ["sample_y_mm=sample_y_mm*-1"]},
        ),
    ],
    ids=["unknown practice value", "unknown word for false", "trials restart", "inverted dots"],
)
def test_ambiguous_file_is_rejected_until_option_is_given(tmp_path, table, message, options):
    with pytest.raises(UserError, match=message):
        import_files(tmp_path, table)
    assert not (tmp_path / "study").exists()
    import_files(tmp_path, table, **options)
    assert_imported_trials(tmp_path, TRIALS)


@pytest.mark.parametrize("code", [-999, -1, 0, 9999, 5000, "timeout"])
def test_timeout_code_is_rejected_until_declared(tmp_path, code):
    table = TRIALS.assign(set_point_mm=TRIALS.set_point_mm.astype(object).mask(IS_TIMEOUT, code))
    with pytest.raises(UserError, match=f"row 7: set_point_mm is '?{code}.*--missing"):
        import_files(tmp_path, table)
    summary = import_files(tmp_path, table, missing=[f"{code}"])
    assert re.fullmatch(r"set_point_mm: numeric, 1\S+ to 1\S+; 3 missing", summary.column_descriptions[-1])
    assert_imported_trials(tmp_path, TRIALS.assign(set_point_mm=TRIALS.set_point_mm.mask(IS_TIMEOUT)))


def test_missing_code_does_not_apply_to_design_columns_and_can_be_denied(tmp_path):
    table = TRIALS.assign(set_point_mm=TRIALS.set_point_mm.mask(IS_TIMEOUT, -1))
    import_files(tmp_path, table, missing=["1", "-500", "set_point_mm="])
    assert_imported_trials(tmp_path, table)


def test_none_is_a_missed_trial_without_outcome(tmp_path):
    responses = TRIALS.set_point_mm.astype(object).mask(IS_TIMEOUT, "None")
    import_files(tmp_path, TRIALS.assign(set_point_mm=responses, outcome_y_mm=TRIALS.set_point_mm + 1))
    assert read_trials(tmp_path / "study", "decision").missed.sum() == 3


@pytest.mark.parametrize("protocol", [PROTOCOL, LONG_PROTOCOL], ids=["exact protocol", "longer protocol"])
def test_one_row_per_screen_needs_the_suggested_filter(tmp_path, protocol):
    table, columns = make_screen_table(TRIALS), ["trial="]
    with pytest.raises(UserError, match=r'one row per screen.*--where "screen=slider"'):
        import_files(tmp_path, table, protocol, columns=columns)
    summary = import_files(tmp_path, table, protocol, columns=columns, filters=["Screen=slider"])
    assert summary.remarks == [f"Skipped {len(table) - 48} rows by --where Screen=slider."]
    assert_imported_trials(tmp_path, TRIALS)


def test_files_per_participant_with_practice_loop_dropout_and_id_in_name(tmp_path):
    files = {
        f"{participant_id}_dots_2026.csv": pd.concat([table[:2], table.assign(**{"trials.thisN": table.trial - 1})])
        .drop(columns=["participant", "trial"])
        .rename(columns={"sample_y_mm": "dots"})
        for participant_id, table in TRIALS.groupby("participant")
    } | {"4_dots_2026.csv": "key.keys,date,\nspace,2026,\n"}
    options = {"columns": ["trial=trials.thisN", "sample_y_mm=dots"], "id_pattern": "{id}_dots_*"}
    with pytest.raises(UserError, match=r'row 2: trials.thisn has no value.*--where "trials.thisn!="'):
        import_files(tmp_path, files, **options)
    summary = import_files(tmp_path, files, filters=["trials.thisn!="], **options)
    assert summary.remarks == [
        "Skipped 7 rows by --where trials.thisn!=.",
        "These files have no trials: 4_dots_2026.csv.",
    ]
    assert_imported_trials(tmp_path, TRIALS)
    assert b"2_dots" not in next(tmp_path.glob("study/data/subject-1/*manifest.json")).read_bytes()


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        (TRIALS, {"filters": ["phase=main"]}, "--where phase=main: .* has no such column"),
        (TRIALS, {"filters": ["trial=99"]}, "has no trials. Skipped 48 rows by --where trial=99"),
        (TRIALS, {"missing": ["answer=-1"]}, "--missing answer=.*no column of that name is used"),
        (TRIALS, {"id_pattern": "sub-{id}"}, "does not match --id-from-name"),
        ({"a.csv": TRIALS[:16], "b.csv": TRIALS[16:].drop(columns="penalty")}, {}, "b.csv has no column penalty"),
        ("participant,trial,penalty,set_point_mm,y1,y2,\n1,1,0,150,1,2,3\n", {}, "row 1: column 7 .* no name"),
        ("participant,trial,penalty,set_point_mm,y1,y2,y3\n1,1,0,150,1,,3\n", {}, "row 2: y2 is empty"),
    ],
)
def test_error_names_option_file_or_header(tmp_path, files, options, message):
    with pytest.raises(UserError, match=message):
        import_files(tmp_path, files, **options)


def test_session_names_ignore_case(tmp_path):
    protocol = PROTOCOL.model_copy(update={"sessions": {"pre": {}, "post": {}}})
    table = make_trials("12", 32).pipe(lambda table: table.assign(session=np.where(table.trial > 16, "Post", "PRE")))
    summary = import_files(tmp_path, table, protocol)
    assert "session: categorical, post (32), pre (32)" in summary.column_descriptions


def test_confirmed_direction_is_noted_in_every_analysis(tmp_path):
    import_files(tmp_path, TRIALS, columns=["sample_y_mm=sample_y_mm*-1"], is_direction_confirmed=True)
    for path in ("study", "study/data/subject-2"):
        assert "sign is inverted" in load_study(tmp_path / path).notes[0].note


def test_trials_under_two_ids_are_named_until_one_is_excluded(tmp_path):
    summary = import_files(tmp_path, pd.concat([TRIALS, TRIALS[:16].assign(participant="9")]))
    (note,) = load_study(tmp_path / "study").notes
    assert summary.remarks == [note.note] and note.note.startswith("1 and 9 begin with the same dots")
    (tmp_path / "study" / "exclusions.yaml").write_text("- {participant: 9, reason: a copy}", encoding="utf-8")
    assert load_study(tmp_path / "study").notes == []


def test_imported_study_stays_valid_psych_ds(tmp_path):
    import_files(tmp_path, TRIALS.assign(row_id=1))
    log_path = next(tmp_path.glob("study/data/subject-1/*decision_data.csv"))
    log_path.with_name(f"._{log_path.name}").write_bytes(b"\0\5\26\7Mac OS X\xff")
    import_files(tmp_path, make_trials("4").assign(browser="Firefox"))
    update_dataset_description(tmp_path / "study")
    description = json.loads((tmp_path / "study" / "dataset_description.json").read_bytes())
    columns = {name for path in tmp_path.glob("study/data/*/subject-*.csv") for name in pd.read_csv(path, nrows=0)}
    assert {variable["name"] for variable in description["variableMeasured"]} == columns
    assert {"source_row_id", "browser"} <= columns and "row_id" not in columns
