"""Groups and covariates from participants.csv."""

import pandas as pd
import pytest

from dbayes.analysis import UserError, analyze
from helpers.studies import make_simulated_study

pytestmark = pytest.mark.slow


def get_w_contrast(results, term):
    return next(results.contrasts.query("term == @term and parameter == 'w' and model == 'blend'").itertuples())


@pytest.fixture(scope="module")
def confounded_study(tmp_path_factory):
    """A study in which w decreases with age and patients are older, but the group itself has no effect."""
    study, rows = tmp_path_factory.mktemp("clinic"), []
    for index in range(16):
        age = 20 + 3 * index + 12 * (index % 3 == 0)
        make_simulated_study(study, protocol="efficient", w=round(1.2 - age / 80, 3), w_sd=0.03, seed=index)
        rows.append(
            {"participant": f"sim{index + 1:03d}", "Group": "patient" if index > 7 else "Control", "age": age + 0.5}
        )
    return study, pd.DataFrame(rows).assign(notes=[f"=note {index}" for index in range(16)])


def test_covariate_adjustment_is_independent_of_csv_dialect(confounded_study):
    study, table = confounded_study
    table.to_csv(study / "participants.csv", index=False)
    adjusted, unadjusted = analyze(study, covariates=["group", "age"]), analyze(study)
    assert (
        get_w_contrast(unadjusted, "patient - Control").p_holm < 0.01
        and get_w_contrast(adjusted, "patient - Control").p > 0.05
    )
    assert get_w_contrast(adjusted, "age").low < -1 / 80 < get_w_contrast(adjusted, "age").high
    assert adjusted.findings.sentence.str.startswith("Patient minus Control, given age:").any()
    assert adjusted.notes.note.str.contains("does not name them: notes").any()
    table[::-1].assign(participant=table.participant.str.upper()).to_csv(
        study / "participants.csv", index=False, sep=";", decimal=",", encoding="utf-8-sig"
    )
    pd.testing.assert_frame_equal(analyze(study, covariates=["Group", "age"]).contrasts, adjusted.contrasts)


@pytest.mark.parametrize(
    ("transform", "message"),
    [
        (lambda table: table.replace({"age": {23.5: "23 years"}}), "row 3: age is '23 years'"),
        (lambda table: table.replace("sim002", "SIM1"), "row 3: SIM1 is there twice"),
        (lambda table: table.rename(columns={"participant": "id"}), "has no column 'participant'"),
    ],
)
def test_invalid_participants_file_reports_row(confounded_study, transform, message):
    study, table = confounded_study
    transform(table).to_csv(study / "participants.csv", index=False)
    with pytest.raises(UserError, match=message):
        analyze(study, covariates=["age"])


def test_group_name_is_escaped_in_html_and_csv(confounded_study, tmp_path):
    study, table = confounded_study
    table.replace("patient", "=1+1 <b>").to_csv(study / "participants.csv", index=False)
    analyze(study, tmp_path)
    assert "<b>" not in (tmp_path / "report.html").read_text(encoding="utf-8").replace("<figcaption><b>", "")
    for name in ("contrasts", "findings", "participants", "compared"):
        fields = pd.read_csv(tmp_path / "tables" / f"{name}.csv", dtype=str).stack().dropna()
        assert fields.str.contains("=1+1", regex=False).any() and not fields.str.startswith("=").any()
