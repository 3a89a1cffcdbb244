"""Replay reproduces the logged trials."""

from PIL import Image

from helpers.studies import edit_trial_log, find_trial_log


def test_verify_passes_and_detects_edited_response(run_cli, study):
    assert "all 470 trials" in run_cli("replay", study, "--participant", "sim002", "--verify")
    edit_trial_log(
        study, "estimation", lambda table: table.assign(estimate=table.estimate.mask(table.index == 4, "0.1234"))
    )
    assert "trial 5 differs from its pen trace in estimate" in run_cli(
        "replay", find_trial_log(study, "decision"), "--verify", fails=True
    )


def test_replay_writes_png_strip_and_gif(run_cli, study, tmp_path):
    for name in ("strip.png", "animation.gif"):
        run_cli("replay", study, "--participant", "sim001", "--trial", 7, "--out", name)
    colours = {colour for _, colour in Image.open(tmp_path / "strip.png").getcolors(100_000)}
    assert {(0x56, 0xB4, 0xE9), (0xE6, 0x9F, 0x00), (255, 255, 0)} <= colours
    assert Image.open(tmp_path / "animation.gif").n_frames > 10
