"""Commands that need no window, invoked with command-line arguments."""

import subprocess
import sys

import pytest
from PIL import Image

from dbayes.analysis import analyze as analyze_directory
from dbayes.conditions.design.protocol_files import load_protocol
from dbayes.conditions.storage.counterbalancing import get_next_orders
from dbayes.conditions.storage.inventory import read_inventory
from dbayes.experiment.cli import analyze as analyze_command
from dbayes.experiment.cli import session_summary
from dbayes.experiment.display.window import NoDisplayError
from helpers.cli import run_in_process
from helpers.lab import create_lab_session, load_session, make_trigger, run_headless_session
from helpers.machine import requires_headless_linux
from helpers.studies import get_methods_text


def test_check_prints_design_and_previews_all_screens(run_cli, tmp_path):
    run_cli("check", "example-sample-sizes", "--preview")
    output = run_cli("check", "paper", "--preview")
    assert all(fragment in output for fragment in ("470 trials", "6 blocks of 45", "5 blocks of 40", "64 minutes"))
    image_paths = sorted(tmp_path.glob("preview/*.png"))
    assert len(image_paths) == 23 and Image.open(image_paths[0]).size == (1920, 1080)


@pytest.mark.parametrize(
    ("entered_id", "existing_id"), [("P07", "P07"), ("p07", "P07"), ("P7", "P07"), ("7", "007"), ("007", "007")]
)
def test_run_rejects_existing_or_equivalent_id(run_cli, tmp_path, entered_id, existing_id):
    files = create_lab_session(tmp_path / "study", participant_id=existing_id)
    run_headless_session(files, make_trigger("feedback", files, 3, lambda: "signal"))
    original_files = {path: path.read_bytes() for path in files.directory.iterdir()}
    output = run_cli("run", "--participant", entered_id, "--rig", "paper", fails=True)
    assert "estimation 3/270" in output and f"--participant {existing_id} --data" in output and "--resume" in output
    assert original_files == {path: path.read_bytes() for path in files.directory.iterdir()}


def test_data_subdirectory_is_rejected_as_study(run_cli, study):
    for command in (("run", "--participant", "sim001"), ("simulate",)):
        assert f'--data "{study}"' in run_cli(*command, "--data", study / "data", fails=True)
    assert not (study / "data" / "data").exists()


@requires_headless_linux
def test_session_without_trials_does_not_change_default_protocol(run_cli, run_cli_subprocess, tmp_path):
    run_headless_session(create_lab_session(tmp_path / "study", "pilot", "P1"))
    create_lab_session(tmp_path / "study", "paper", "P2")
    output = run_cli_subprocess("run", "--participant", "P3", "--rig", "paper", exit_code=NoDisplayError.exit_code)
    assert "protocol 'pilot'" in output
    assert "gets order 2 (30 dots: SU S SL)." in run_cli("status")
    assert "Left out, to be analysed with --group 2" in run_cli("analyze", "--no-report")


def test_commands_find_study_from_working_directory(tmp_path):
    files = create_lab_session(tmp_path / "ours", "pilot")
    for directory in (files.study_directory, files.directory):
        assert "007" in run_in_process(directory, "status")
        assert "007 is already in" in run_in_process(directory, "run", "--participant", "007", fails=True)


def test_session_without_trials_is_ignored_in_counterbalancing_and_methods(tmp_path):
    study, control_study = tmp_path / "a" / "study", tmp_path / "b" / "study"
    run_headless_session(create_lab_session(study, "pilot", participant_id="P71"), lambda scene: "signal")
    assert get_next_orders(read_inventory(study), load_protocol("pilot"), "lab") == [1]
    for directory in (study, control_study):
        run_headless_session(create_lab_session(directory, "pilot", participant_id="P17"))
    methods = get_methods_text(analyze_directory(study))
    assert "1 participant took part" in methods and methods == get_methods_text(analyze_directory(control_study))


def test_ambiguous_study_protocol_requires_protocol_option(run_cli, tmp_path, write_file):
    run_headless_session(create_lab_session(tmp_path / "study", "pilot", participant_id="A"))
    assert "Protocol 'pilot'" in run_cli("check")
    run_headless_session(
        create_lab_session(
            tmp_path / "study", write_file("extends: pilot\ntext: {welcome: [Hello]}"), participant_id="B"
        )
    )
    for command in (["check"], ["run", "--participant", "C"]):
        assert "they differ in text.welcome" in run_cli(*command, fails=True)


def test_status_reports_payment_after_stop_or_crash(run_cli, tmp_path):
    stopped, crashed = (
        create_lab_session(tmp_path / "study", participant_id="007"),
        create_lab_session(tmp_path / "study", participant_id="008"),
    )
    run_headless_session(stopped)
    with pytest.raises(ZeroDivisionError):
        run_headless_session(crashed, make_trigger("feedback", crashed, 100, lambda: 1 / 0))
    session, output = load_session(stopped), run_cli("status")
    wage, bonus = (
        round(session.duration_s / 300, 2),
        round(sum(row.score for row in session.rows["decision"]) * 0.00075, 2),
    )
    assert f"${wage + bonus:.2f} (${wage:.2f} for" in output and "next participant gets order 2" in output
    minutes = load_session(crashed).rows["estimation"][-1].onset_s / 60
    assert "estimation 100/270, decision 0/200" in output and f"for {minutes:.0f} min + $0.00 bonus" in output


def test_failed_analysis_leaves_logs_unchanged(tmp_path, monkeypatch, capsys):
    files = create_lab_session(tmp_path, "pilot")
    run_headless_session(files)
    original_files = {path: path.read_bytes() for path in files.directory.iterdir()}
    monkeypatch.setattr(analyze_command, "analyze_study", lambda *_: 1 / 0)
    assert session_summary.finalize_sitting(files) is None and "The data are saved" in capsys.readouterr().err
    assert original_files == {path: path.read_bytes() for path in files.directory.iterdir()}


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("run --participant a", "No study found"),
        ("status", "No study found"),
        ("run --data d --participant ../x", "letters"),
        ("run --data d --participant a --resume", "no participant a to resume"),
        ("run --data d --participant a --rig paper --order 7", "orders 1 to 6"),
        ("run --data d --participant a --rig paper --task decisions", "Did you mean 'decision'"),
        ("run --data d --participant a --rig paper --override vsinc", "Did you mean 'vsync'"),
        ("check papre", "Did you mean 'paper'"),
        ("analyze nowhere", "no such directory"),
        ("status .", "no sessions here"),
        ("import-paper . --data d", "has no dat_percep.mat"),
        ("simulate --data d --observer maxpoint", "Did you mean 'max_point'"),
        ("simulate --data d --param gama=1", "Did you mean 'gamma'"),
        ("simulate --data d --param gamma=0,8", "decimal point"),
        ("simulate --data d --param p0=2", "out of range"),
        ("power --participants 1", "from 3 to 1000"),
    ],
)
def test_invalid_arguments_print_error_and_write_nothing(run_cli, tmp_path, command, message):
    assert message in run_cli(*command.split(), fails=True)
    assert not [path for path in tmp_path.iterdir() if path.is_file() or path.name in ("d", "study", "pilots")]


@requires_headless_linux
@pytest.mark.parametrize("command", ["pilot", "calibrate"])
def test_missing_display_exits_with_code_3_and_writes_nothing(run_cli_subprocess, tmp_path, command):
    assert "no display" in run_cli_subprocess(command, exit_code=3)
    assert not [path for path in tmp_path.iterdir() if path.is_file() or path.name in ("study", "pilots")]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return samples.higest_mm", "line 4: the model 'mine' failed"),
        ("return 3", "one set point per trial"),
        ("return (", "SyntaxError"),
    ],
)
def test_user_model_error_reports_location(run_cli, write_file, study, body, message):
    path = write_file(
        f"from dbayes.analysis import decision_model\n@decision_model()\ndef mine(samples):\n    {body}\n", "m.py"
    )
    assert message in run_cli("analyze", study, "--models", path, fails=True)


@pytest.mark.parametrize(
    ("command", "expected_output"),
    [("--help", "Commands:"), ("--version", "dbayes 0."), ("check", "ok   fit"), ("status", "sim003")],
)
def test_quick_commands_do_not_import_slow_modules(study, command, expected_output):
    code = "import atexit, sys, dbayes.experiment.cli as cli; atexit.register(lambda: print(*sys.modules)); cli.main()"
    arguments = [command, study] if command == "status" else [command]
    result = subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, encoding="utf-8")
    assert result.returncode == 0 and expected_output in result.stdout, result.stderr
    modules = set(result.stdout.split())
    assert "typer" in modules and not {"pandas", "scipy", "matplotlib.figure", "psychopy"} & modules
