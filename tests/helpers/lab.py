"""Headless lab sessions that a test can interrupt at any frame."""

import numpy as np

from dbayes.calibration.profiles import load_rig
from dbayes.conditions.design.protocol_files import load_protocol
from dbayes.conditions.storage.manifest import Manifest
from dbayes.conditions.storage.paths import read_manifest
from dbayes.conditions.storage.session_reading import read_session
from dbayes.conditions.storage.session_writing import create_session, open_session
from dbayes.experiment.engine.session import Apparatus, SessionRunner
from dbayes.experiment.simulation.front_ends import HeadlessFrontEnd
from dbayes.experiment.simulation.simulated_hand import SimulatedHand
from dbayes.experiment.tasks import TASKS

SEED = 5


class DeterministicPolicy:
    """A response policy that depends only on the stimulus."""

    def estimate_probability(self, observation, lower_mm, upper_mm):
        return round(0.5 + upper_mm / 100, 2)

    def choose_set_point_mm(self, observation, penalty):
        return round(175 - max(observation.y_mm), 2)


class ScriptedFrontEnd(HeadlessFrontEnd):
    """A headless front end that calls `on_scene` for each frame. The callback can return a key to press."""

    def __init__(self, on_scene):
        super().__init__(SimulatedHand(DeterministicPolicy(), np.random.default_rng(0)), 60)
        self.on_scene = on_scene

    def show_scene(self, scene):
        key = self.on_scene(scene)
        return super().show_scene(scene)._replace(key=key or ("enter" if scene.phase == "closing" else None))


def create_lab_session(study, protocol="paper", participant_id="007", seed=SEED):
    manifest = Manifest(
        kind="lab",
        participant=participant_id,
        seed=seed,
        order=1,
        rig=load_rig("paper"),
        protocol=load_protocol(protocol),
    )
    with create_session(study, manifest) as writer:
        return writer.files


def load_session(files):
    return read_session(files, read_manifest(files.manifest))


def run_headless_session(files, on_scene=lambda scene: None, tasks=None):
    with open_session(files) as writer:
        tasks = tasks or load_session(files).unfinished_tasks
        return SessionRunner(writer, Apparatus(ScriptedFrontEnd(on_scene), writer.manifest.rig)).run_sitting(
            [TASKS[name] for name in tasks]
        )


def make_trigger(phase, files, saved_trial_count, action):
    """Return an `on_scene` callback that calls `action` once.

    It fires in `phase`, after `saved_trial_count` estimation trials are saved.
    """
    has_fired = False

    def on_scene(scene):
        nonlocal has_fired
        log_path = files.get_trial_log_path("estimation")
        if (
            not has_fired
            and scene.phase == phase
            and log_path.exists()
            and log_path.read_bytes().count(b"\n") > saved_trial_count
        ):
            has_fired = True
            return action()
        return None

    return on_scene


def get_stimuli_and_scores(session):
    columns = {
        "trial",
        "block",
        "sigma_mm",
        "sample_x_mm",
        "sample_y_mm",
        "upper_mm",
        "feedback_y_mm",
        "penalty",
        "score",
    }
    return [row.model_dump(include=columns) for row in session.all_rows]
