"""Assignment to groups and sessions, and commands on participants with several sessions."""

from collections import Counter

import pytest

from dbayes.analysis import UserError, analyze
from dbayes.conditions.storage.inventory import read_inventory
from dbayes.conditions.storage.session_writing import create_session
from dbayes.experiment.cli.corrections import rename_participant, withdraw_participant
from dbayes.experiment.cli.enrolment import SessionOptions, make_manifest, resolve_enrolment
from dbayes.experiment.cli.maintenance import run_backup
from dbayes.experiment.cli.new import create_study
from dbayes.experiment.cli.status import print_status
from helpers.lab import load_session, run_headless_session
from helpers.studies import read_directory_files

GROUPED_PROTOCOL = """
extends: pilot
tasks: decision
decision: {trials_per_condition: 1, blocks: 1, practice_trials: 0}
groups: {control: {}, paid: {payment: {bonus_per_1000_points: 3}}}
sessions: {near: {decision: {boundary_mm: 150}}, far: {}}
"""


@pytest.fixture
def grouped_study(tmp_path, write_file):
    create_study(tmp_path / "study", str(write_file(GROUPED_PROTOCOL)), tmp_path / "copy")
    return tmp_path / "study"


def run_next_session(study, participant_id, on_scene=lambda scene: None, resume=False, **options):
    """Enrol and run a participant as `dbayes run` does, without a window. Return the session's manifest."""
    inventory = read_inventory(study)
    enrolment = resolve_enrolment(inventory, participant_id, resume, options.get("session"))
    if not (files := enrolment.resume_files):
        manifest = make_manifest(inventory, enrolment, SessionOptions(rig="paper", **options))
        with create_session(study, manifest, use_least_used_order=not enrolment.previous_manifests) as writer:
            files = writer.files
    run_headless_session(files, on_scene)
    return load_session(files).manifest


def test_assignment_stays_balanced_and_replaces_excluded_participant(grouped_study):
    first_manifests = [run_next_session(grouped_study, f"P{number}", seed=number) for number in range(8)]
    for count in (2, 4, 6, 8):
        assert set(Counter(manifest.group for manifest in first_manifests[:count]).values()) == {count // 2}
    assert set(Counter((manifest.group, manifest.session) for manifest in first_manifests).values()) == {2}
    assert len({manifest.group for manifest in first_manifests[::2]}) == 2, "the group sequence is predictable"
    (grouped_study / "exclusions.yaml").write_text("- {participant: P3, reason: ill}", encoding="utf-8")
    assert run_next_session(grouped_study, "P8").design_cell == first_manifests[3].design_cell


def test_returning_id_gets_next_session_until_all_are_done(grouped_study, capsys):
    first = run_next_session(grouped_study, "A", group="paid", session="far", seed=1)
    print_status(grouped_study)
    assert "A: still to come: session near" in capsys.readouterr().out
    with pytest.raises(UserError, match="is in group paid"):
        run_next_session(grouped_study, "A", group="control")
    run_next_session(grouped_study, "A", lambda scene: "signal" if scene.phase == "feedback" else None, seed=1)
    with pytest.raises(UserError, match="--resume --session near"):
        run_next_session(grouped_study, "A")
    second = run_next_session(grouped_study, "A", resume=True)
    assert (second.design_cell, second.session_number, len(second.sittings)) == (("paid", "near"), 2, 2)
    assert (second.protocol.decision.boundary_mm, second.protocol.payment.bonus_per_1000_points) == (150, 3)
    assert second.seed != first.seed and second.order == first.order
    with pytest.raises(UserError, match="That session is finished"):
        run_next_session(grouped_study, "A")


def test_rename_withdraw_backup_and_exclusions_handle_multiple_sessions(grouped_study, tmp_path):
    for participant_id in "AABB":
        run_next_session(grouped_study, participant_id)
    (grouped_study / "participants.csv").write_bytes(b"age;participant\r\n30;A\r\n41,5;B\r\n")
    (grouped_study / "exclusions.yaml").write_text("- {participant: A, session: far, reason: ill}", encoding="utf-8")
    run_backup(grouped_study, None)
    rename_participant("A", "C", grouped_study)
    results = analyze(grouped_study)
    assert sorted(results.performance.query("participant == 'C'").session.unique()) == ["near"]
    assert not results.notes.note.str.contains("not read|edited").any()
    withdraw_participant("B", grouped_study, confirmed=True)
    assert (grouped_study / "participants.csv").read_bytes() == b"age;participant\r\n30;C\r\n"
    assert [stored.files.session_number for stored in read_inventory(grouped_study).sessions] == [1, 2]
    assert read_directory_files(grouped_study / "data") == read_directory_files(tmp_path / "copy" / "data")
