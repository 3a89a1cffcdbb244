"""Trial exclusions."""

import pytest

from dbayes.analysis import UserError, analyze

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.mark.slow
def test_excluded_trials_are_omitted_but_remain_previous_trials(study, simulated_results):
    exclusion = "- {participant: sim002, task: decision, trials: [7, 8], reason: A door slammed}"
    (study / "exclusions.yaml").write_text(exclusion, encoding="utf-8")
    results = analyze(study)
    trials, all_trials = (item.study.decision.all_trials["sim002"] for item in (results, simulated_results))
    assert len(trials.trial) == 198 and not {7, 8} & set(results.set_points.query("participant == 'sim002'").trial)
    assert "Excluded from decision trials 7 and 8: A door slammed" in set(results.notes.note)
    # Trial 9, at index 6, still has trial 8 as its previous trial.
    assert trials.samples.previous.set_point_mm[6] == all_trials.set_point_mm[7]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("task: decision, trials: 201", "sim002 has 200 decision trials, and no trial 201"),
        ("trials: [3]", "line 1.*add 'task: estimation' or 'task: decision'"),
        ("task: decision, trials: []", "line 1"),
        ("task: decision, trials: 3-5", r"line 1.*lists as \[1, 2\]"),
        ("task: decision, trial: 3", "Did you mean 'trials'"),
    ],
)
def test_invalid_trial_exclusion_raises_user_error(study, entry, message):
    (study / "exclusions.yaml").write_text(f"- {{participant: sim002, reason: x, {entry}}}", encoding="utf-8")
    with pytest.raises(UserError, match=message):
        analyze(study)
