"""Each bundled example protocol in a real window: started, killed, resumed and replayed."""

import json

import pytest

from dbayes.conditions.design.protocol_files import load_protocol
from dbayes.conditions.design.schedule import generate_decision_schedule
from helpers.designs import FAST_PROTOCOL_YAML
from helpers.window_driver import START_MM, WindowDriver, read_log_rows


@pytest.mark.window
@pytest.mark.parametrize(
    ("name", "cell_options"),
    [
        ("two-groups", {"group": "paid"}),
        ("test-retest", {"session": "retest"}),
        ("heavy-tails", {"session": "heavy"}),
        ("twins", {}),
        ("boundary-below", {}),
        ("hand-made", {}),
    ],
)
def test_example_protocol_resumes_after_sigkill(virtual_display, write_file, tmp_path, run_cli, name, cell_options):
    path = write_file(FAST_PROTOCOL_YAML.replace("extends: paper", f"extends: example-{name}"))
    y_direction = -1 if name == "boundary-below" else 1
    command = ("run", "--participant", "a", "--data", tmp_path, "--override", "vsync")
    cell_arguments = [argument for option, value in cell_options.items() for argument in (f"--{option}", value)]
    for options in (("--protocol", path, "--rig", "paper", "--seed", 5, *cell_arguments), ("--resume",)):
        driver = WindowDriver(
            virtual_display, virtual_display.start_dbayes(*command, *options), tmp_path, start_mm=y_direction * START_MM
        )
        for set_point_mm in (140, 155):
            driver.answer_trial((0, y_direction * (START_MM + set_point_mm)))
        driver.process.kill()
        driver.process.wait()
    design, logged_rows = load_protocol(path), read_log_rows(tmp_path, "decision")
    schedule = generate_decision_schedule(design.resolve_cell(design.design_cells[0]._replace(**cell_options)), 5)
    assert [json.loads(row["sample_y_mm"]) for row in logged_rows] == [
        schedule.get_sample(index)[1] for index in range(4)
    ]
    assert [round(float(row["set_point_mm"])) for row in logged_rows] == [140, 155, 140, 155]
    assert all(row[option] == value for row in logged_rows for option, value in cell_options.items())
    assert "all 4 trials" in run_cli("replay", tmp_path, "--verify")
