"""Selection of the most recent rig profile."""

import pytest

from dbayes.calibration import profiles
from dbayes.calibration.profiles import load_latest_calibration, load_rig, save_rig
from helpers.designs import RIG


@pytest.fixture(autouse=True)
def isolate_rig_directory(tmp_path, monkeypatch):
    monkeypatch.setattr(profiles, "get_rig_directory", lambda: tmp_path)


def make_rig(name, width_mm):
    return RIG.model_copy(update={"name": name, "width_mm": width_mm})


@pytest.mark.parametrize("name", ["2099-01-01-000000_lab.yaml", "old_lab.yaml"])
def test_new_profile_supersedes_future_or_invalid_timestamp(tmp_path, name):
    save_rig(make_rig("lab", 510)).rename(tmp_path / name)
    save_rig(make_rig("lab", 515))
    assert load_rig(None).width_mm == 515


def test_load_latest_calibration_matches_rig_name():
    for name, width_mm in (("lab", 510), ("lab", 515), ("booth2", 520)):
        save_rig(make_rig(name, width_mm))
    assert load_latest_calibration(make_rig("lab", 510)).width_mm == 515
    assert load_latest_calibration(RIG) == RIG
