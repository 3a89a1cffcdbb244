"""Sessions with different participant-facing settings are pooled only on request, and Methods reports it."""

import pytest

from dbayes.analysis import UserError, analyze
from dbayes.analysis.data.loading import load_study
from helpers.studies import get_methods_text, make_simulated_study


@pytest.mark.parametrize(
    ("override", "key"),
    [
        ("tasks: [decision, estimation]", "tasks"),
        ("payment: {bonus_per_1000_points: 5}", "payment.bonus_per_1000_points"),
        ("display: {colours: {feedback: '#000000'}}", "display.colours.feedback"),
        ("sound: {volume: 0}", "sound.volume"),
        ("text: {welcome: [Aim by the highest dot.]}", "text.welcome"),
    ],
)
def test_differing_setting_is_reported_and_requires_pool(tmp_path, write_file, override, key):
    study = make_simulated_study(tmp_path / "study", protocol="pilot")
    make_simulated_study(study, protocol=write_file(f"extends: pilot\n{override}"))
    with pytest.raises(UserError, match=rf"\(sim002\); differs in {key}\n"):
        load_study(study)
    pooled = load_study(study, pool=True)
    assert len(pooled.participants) == 2 and f"although they differ in {key}." in pooled.notes[0].note


def test_name_and_expected_duration_do_not_prevent_pooling(tmp_path, write_file):
    study = make_simulated_study(tmp_path / "study", protocol="pilot")
    make_simulated_study(study, protocol=write_file("extends: pilot\nname: other\ntiming: {expected_page_s: 1}"))
    assert len(load_study(study).participants) == 2


@pytest.mark.slow
def test_methods_counts_participants_per_pooled_setting(study, write_file):
    make_simulated_study(study, protocol=write_file("extends: paper\npayment: {hourly_rate: 20}"))
    methods = get_methods_text(analyze(study, pool=True))
    assert "an hour (3 participants)." in methods and "$20 an hour (1 participant)." in methods
    assert "differed between participants: payment: hourly rate." in methods
