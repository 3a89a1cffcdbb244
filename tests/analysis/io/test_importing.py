"""Import of external trials, and the round trip through an export."""

import json
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

from dbayes.analysis import UserError, analyze, read_trials
from dbayes.analysis.io.import_options import ImportOptions
from dbayes.analysis.io.importing import import_tables
from dbayes.analysis.report.study_methods import (
    describe_analysed_sample,
    describe_apparatus,
    describe_procedure,
    describe_stimuli,
)
from dbayes.analysis.tasks.registry import DEFAULT_PIPELINE
from dbayes.conditions.design.protocol_files import load_protocol
from dbayes.experiment.cli.exchange import export_study, import_trials
from helpers.studies import get_methods_text, make_simulated_study, read_directory_files

REQUIRED_COLUMNS = ["participant", "trial", "penalty", "sample_y_mm", "set_point_mm"]
FIVE_DOT_PROTOCOL = (
    "extends: paper\ndecision: {n_points: [5], penalties: [0, -500], trials_per_condition: 20, blocks: 1}"
)
FIT_TABLES = ("decision_parameters", "max_point", "influence", "model_comparison")


def make_external_table(trial_count=40):
    """Simulate one participant's decision trials, independently of dbayes."""
    rng = np.random.default_rng(0)
    dots = (rng.normal(0, 1, (trial_count, 5)) * rng.uniform(10, 20, (trial_count, 1))).round(2)
    set_points = (165 - dots.max(axis=1) + rng.normal(0, 3, trial_count)).round(2)
    columns = ["007", np.arange(trial_count) + 1, np.resize([0, -500], trial_count), dots.tolist(), set_points]
    return pd.DataFrame(dict(zip(REQUIRED_COLUMNS, columns)))


def make_group_table(*ids):
    return pd.concat([make_external_table().assign(participant=participant_id) for participant_id in ids])


def import_table(directory, table, *columns, protocol="paper", **csv_options):
    directory.mkdir(exist_ok=True)
    table.to_csv(directory / "external.csv", index=False, **csv_options)
    import_trials([directory / "external.csv"], protocol, directory / "study", ImportOptions.from_options(columns))
    return directory / "study"


def assert_tables_equal(first, second, tables):
    for name in tables:
        pd.testing.assert_frame_equal(first.tables[name], second.tables[name], rtol=1e-6, obj=name)


def test_required_columns_with_decimal_commas_reproduce_fits(authors_study, authors_results, tmp_path):
    table = read_trials(authors_study, "decision")[REQUIRED_COLUMNS]
    table["sample_y_mm"] = [" ".join(map(str, dots)).replace(".", ",") for dots in table.sample_y_mm]
    results = analyze(import_table(tmp_path, table, protocol="paper-as-run", sep=";", decimal=","))
    assert_tables_equal(results, authors_results, FIT_TABLES)
    assert results.performance.efficiency.isna().all() and results.participants.bonus.isna().all()


def test_column_map_converts_names_and_units(tmp_path):
    table = make_external_table()
    dots = pd.DataFrame(table.sample_y_mm.tolist(), columns=[f"Dot{n}" for n in range(1, 6)]) * -4
    renamed_table = dots.assign(
        ID="007", trial=3 * table.trial + 500, penalty=table.penalty, aim=table.set_point_mm / 10
    )
    names = ["participant=ID", "sample_y_mm=dot*-0.25", "set_point_mm=aim*10"]
    trials = read_trials(import_table(tmp_path, renamed_table.assign(browser="=Firefox")[::-1], *names), "decision")
    assert trials[REQUIRED_COLUMNS].to_dict("list") == table.to_dict("list")
    assert set(trials.browser) == {"=Firefox"} and trials.source_trial[0] == "503" and "rt_s" not in trials


def test_methods_of_import_omits_unknown_details(tmp_path, simulated_results):
    results = analyze(import_table(tmp_path, make_external_table()))
    methods, data, protocol = get_methods_text(results), results.study, results.study.protocol
    assert "another program" in methods and "samples had 5 dots" in methods and "1 participant took part" in methods
    # The only sentences are those above, the population, the boundary and the penalties.
    assert len(list(describe_apparatus(data.manifests, protocol))) == len(list(describe_stimuli(data))) == 1
    assert len(list(describe_procedure(data, DEFAULT_PIPELINE))) == 3
    native = simulated_results.study
    native_sentences = [*describe_stimuli(native), *describe_procedure(native, DEFAULT_PIPELINE)]
    assert len(native_sentences) > 5 and [sentence for sentence in native_sentences if sentence in methods] == []
    # Neither the task that was not imported nor the shorter session is reported as missing data.
    assert list(describe_analysed_sample(data, protocol.estimation)) == []
    (sentence,) = describe_analysed_sample(data, protocol.decision)
    assert sentence.endswith("decision task covers 1 participant and 40 trials.")


@pytest.mark.parametrize(
    ("transform", "message"),
    [
        (lambda table: table.assign(set_point_mm=""), "no trials with a response"),
        (lambda table: make_group_table("a", "b"), re.escape(FIVE_DOT_PROTOCOL.splitlines()[1])),
        (lambda table: table.assign(rt_s=1234), "For ms"),
        (lambda table: table.assign(participant=1.5), "cannot be an ID"),
        (
            lambda table: table.assign(sample_y_mm=[dots + [0] * 25 for dots in table.sample_y_mm]),
            "padded with zeros",
        ),
        (lambda table: table.drop(columns="penalty"), "has no column penalty"),
        (lambda table: table.assign(set_point_mm=table.set_point_mm * 3.7), "median set point is 5"),
        (
            lambda table: table.assign(sample_y_mm=[[y + 540 for y in dots] for dots in table.sample_y_mm]),
            "from the population mean",
        ),
        (lambda table: table.assign(trial=(table.trial - 1) % 20), "row 22.* trial 0 twice"),
        (lambda table: table.assign(penalty=table.penalty.abs()), "row 3.*penalty"),
        (
            lambda table: pd.concat(
                [
                    table.assign(
                        participant=participant_id, trial=table.trial + 40 * n, sample_y_mm=table.sample_y_mm * k
                    )
                    for participant_id in ("007", "7")
                    for n, k in enumerate((1, 6))
                ]
            ),
            "too similar",
        ),
        (lambda table: table.assign(set_point_mm=["n/a?", *table.set_point_mm[1:]]), "row 2.*set_point_mm"),
    ],
)
def test_invalid_file_raises_before_writing(tmp_path, transform, message):
    with pytest.raises(UserError, match=message):
        import_table(tmp_path, transform(make_external_table()))
    assert not (tmp_path / "study").exists()


def test_ambiguous_columns_are_stored_but_unused(tmp_path, write_file):
    table = make_group_table(1.0, 10.0).assign(score=31, block="A", excluded="no")
    instructions = pd.DataFrame({"participant": [1.0], "trial": [0], "set_point_mm": ['{"Q0": "yes"}']})
    pd.concat([instructions, table]).to_csv(tmp_path / "external.csv", index=False)
    summary = import_tables(
        [tmp_path / "external.csv"], load_protocol(write_file(FIVE_DOT_PROTOCOL)), tmp_path / "study"
    )
    results = analyze(tmp_path / "study")
    assert list(results.study.decision.included_trials) == ["1", "10"] and results.performance.efficiency.isna().all()
    skipped_rows_remark, unused_columns_remark, id_remark, _duplicate_remark = summary.remarks
    assert "Skipped 1 row" in skipped_rows_remark and "Kept but not used: score, block" in unused_columns_remark
    assert "1.0 is now 1" in id_remark
    with pytest.raises(UserError, match="cannot score 180"):
        import_table(tmp_path / "other", make_external_table().eval("score = 90 * trial"), "score=score")


def test_import_never_overwrites_participant(tmp_path):
    files_before = read_directory_files(import_table(tmp_path, make_external_table()))
    with pytest.raises(UserError, match="already has a participant 007"):
        import_table(tmp_path, make_external_table(30))
    assert read_directory_files(tmp_path / "study") == files_before


def test_dataframe_and_file_give_equal_results(tmp_path):
    assert_tables_equal(
        analyze(make_external_table(), protocol="paper"),
        analyze(import_table(tmp_path, make_external_table())),
        FIT_TABLES,
    )
    with pytest.raises(UserError, match="which a DataFrame does not have"):
        analyze(make_external_table(), protocol="paper", covariates=["age"])


@pytest.mark.slow
@pytest.mark.parametrize("protocol", ["paper", "example-two-groups", "example-test-retest", "example-twins"])
def test_export_import_round_trip_preserves_results(tmp_path, protocol):
    study = make_simulated_study(tmp_path / "first", protocol=protocol, participants=4)
    session = ", ".join(f"session: {name}," for name in list(load_protocol(protocol).sessions)[:1])
    entry = f"- {{participant: sim002, {session} task: decision, trials: [3, 9], reason: a sneeze}}"
    (study / "exclusions.yaml").write_text(entry)
    export_study(study, None, None, False)
    import_trials([study / "export"], None, tmp_path / "second")
    first, second = analyze(study), analyze(tmp_path / "second")
    assert_tables_equal(first, second, set(first.tables) - {"participants", "quality", "notes"})
    wide, dots = (pd.read_csv(study / "export" / f"{name}.csv") for name in ("wide", "dots"))
    assert len(wide) == 4 and all(name.isidentifier() for name in wide)
    sample = json.loads(pd.read_csv(study / "export" / "decision.csv").sample_y_mm[0])
    assert dots.query("task == 'decision'").y_mm.head(len(sample)).tolist() == sample


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R")
def test_r_reads_export_with_ids_intact(tmp_path, write_file):
    study = import_table(tmp_path, make_group_table("007", "1e3", "12"), protocol=write_file(FIVE_DOT_PROTOCOL))
    export_study(study, None, None, False)
    code = 'for (f in c("decision", "dots", "wide")) cat(sort(unique(read.csv(paste0(f, ".csv"))$subject)), "")'
    process = subprocess.run(["Rscript", "-e", code], cwd=study / "export", capture_output=True, text=True, check=True)
    assert process.stdout.split() == ["subject-007", "subject-12", "subject-1e3"] * 3
