"""Outputs carry only the columns that are used or requested, and an export imports as the same study."""

import pandas as pd
import pytest

from dbayes.analysis import UserError, analyze, read_trials
from dbayes.analysis.data.loading import load_study
from dbayes.experiment.cli.exchange import export_study, import_trials
from helpers.external_tables import PROTOCOL, import_files, make_trials
from helpers.lab import create_lab_session, run_headless_session
from helpers.studies import read_directory_files

TRIALS = make_trials()
PRIVATE_VALUES = (b"192.0.2.1", b"lamotrigine", b"Mustermann")
PARTICIPANTS_CSV = (
    "Participant,group,name,notes,=score,subject\n1,a,Mustermann,ok,1,7\n2,a,x,lamotrigine,2,8\n3,=b,y,ok,4,9\n"
)


@pytest.fixture
def private_study(tmp_path):
    import_files(tmp_path, TRIALS.assign(ip="192.0.2.1", comment="=1+1"))
    (tmp_path / "study" / "participants.csv").write_text(PARTICIPANTS_CSV, encoding="utf-8")
    return tmp_path / "study"


def find_private_values(directory):
    return [
        value for value in PRIVATE_VALUES for content in read_directory_files(directory).values() if value in content
    ]


def test_export_has_only_used_columns_of_exported_participants(private_study, capsys):
    export_study(private_study, None, "a", False)
    assert find_private_values(private_study / "export") == []
    assert (private_study / "export" / "participants.csv").read_bytes() == b"participant,group\n1,a\n2,a\n"
    assert "name, notes, =score, subject, ip, comment" in capsys.readouterr().out


def test_requested_columns_are_exported_as_text_beside_the_id(private_study):
    export_study(private_study, None, None, False, covariates="group,=score,subject", keep="comment,Name")
    wide, trials, dots = (
        pd.read_csv(private_study / "export" / f"{name}.csv") for name in ("wide", "decision", "dots")
    )
    assert list(wide)[:6] == ["subject", "participant", "group", "'=score", "covariate_subject", "name"]
    assert sorted(wide.subject) == ["subject-1", "subject-2", "subject-3"]
    assert set(trials.comment) == {"'=1+1"} and "ip" not in trials and set(dots.group) == {"a", "'=b"}
    import_trials([private_study / "export"], None, private_study.parent / "copy")
    variables = load_study(private_study.parent / "copy", covariates=["group", "=score"]).variables
    assert variables.levels["group"] == ["=b", "a"] and variables.covariates["=score"] == {"1": 1, "2": 2, "3": 4}
    with pytest.raises(UserError, match=r"--keep coment: .* Did you mean 'comment'"):
        export_study(private_study, None, None, False, keep="coment")


@pytest.mark.slow
def test_results_and_command_log_quote_no_unused_value(private_study, run_cli, tmp_path_factory, without_figures):
    (private_study / "participants.csv").write_text(PARTICIPANTS_CSV.replace("group", "site"), encoding="utf-8")
    output = run_cli("analyze", private_study)
    assert "name, notes" in output and find_private_values(private_study / "results") == []
    assert "row 3: notes is 'lamotrigine'" in run_cli("analyze", private_study, "--covariates", "notes", fails=True)
    *_, log_path = sorted(tmp_path_factory.getbasetemp().rglob("*-analyze.log"), key=lambda path: path.name)
    assert b"row 3: notes is" in log_path.read_bytes() and find_private_values(log_path.parent) == []


@pytest.mark.slow
def test_start_time_is_written_only_on_request(tmp_path, without_figures):
    run_headless_session(create_lab_session(tmp_path, "pilot"))
    (session,) = analyze(tmp_path, tmp_path / "results").study.participants.values()
    started = session.manifest.sittings[0].started.encode()
    export_study(tmp_path, None, None, False)
    assert not any(
        started in content
        for name in ("results", "export")
        for content in read_directory_files(tmp_path / name).values()
    )
    export_study(tmp_path, None, None, False, keep="started")
    assert started in (tmp_path / "export" / "decision.csv").read_bytes()


def test_text_that_resembles_a_code_survives_round_trip(tmp_path):
    table = make_trials(["NA", "007"]).assign(group=["NA"] * 16 + ["None"] * 16)
    reasons = ["n/a", "-pen slipped", "Pen #2"]
    protocol = PROTOCOL.model_copy(update={"groups": {"NA": {}, "None": {}}})
    import_files(tmp_path, table.assign(excluded=[*reasons, *[""] * 29]), protocol)
    with (tmp_path / "study" / "exclusions.yaml").open("a", encoding="utf-8") as file:
        file.write("- {participant: '007', task: decision, trials: 1, reason: none}\n")
    export_study(tmp_path / "study", None, None, False)
    import_trials([tmp_path / "study" / "export"], None, tmp_path / "copy")
    trials = read_trials(tmp_path / "copy", "decision")
    pd.testing.assert_frame_equal(trials, read_trials(tmp_path / "study", "decision"))
    assert trials.excluded.dropna().tolist() == [*reasons, "none"] and set(trials.participant) == {"NA", "007"}


def test_task_without_any_response_survives_round_trip(tmp_path):
    identity = {"subject": "subject-" + TRIALS.participant, "n_points": 5}
    import_files(tmp_path, TRIALS.assign(**identity, set_point_mm=None, missed=1))
    export_study(tmp_path / "study", None, None, False)
    import_trials([tmp_path / "study" / "export"], None, tmp_path / "copy")
    assert read_trials(tmp_path / "copy", "decision").missed.tolist() == [1] * 48
