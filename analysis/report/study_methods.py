"""The Methods sentences on participants, apparatus, stimuli and procedure."""

from collections import Counter
from collections.abc import Iterable, Iterator

from dbayes.analysis.data.study import DesignCellData, Study
from dbayes.analysis.labels import get_label
from dbayes.analysis.tasks.base import Pipeline
from dbayes.conditions.design.protocol import Protocol, find_differing_keys
from dbayes.conditions.formatting import format_count, format_list
from dbayes.conditions.stimuli.families import FAMILIES
from dbayes.conditions.storage.manifest import Manifest
from dbayes.conditions.tasks import TaskSettings

_PARTICIPANT_NOUNS = {"simulated": "simulated participant", "pilot": "pilot participant"}


def describe_participants(study: Study) -> Iterator[str]:
    sessions = [session for data in study.cells for session in data.participants.values() if session.has_begun]
    kind_counts = Counter({session.manifest.participant: session.manifest.kind for session in sessions}.values())
    phrases = [format_count(count, _PARTICIPANT_NOUNS.get(kind, "participant")) for kind, count in kind_counts.items()]
    yield f"{format_list(phrases, 'and')} took part." if phrases else "Nobody reached the first trial."
    if study.withdrawn_count:
        yield f"The data of {study.withdrawn_count} more were withdrawn and erased."
    if study.unreadable_count:
        yield f"The files of {study.unreadable_count} more could not be read."
    for exclusion in dict.fromkeys(exclusion for data in study.cells for exclusion in data.exclusions):
        reason = exclusion.reason.rstrip(".")
        yield f"Participant {exclusion.participant} was excluded from {exclusion.scope} ({reason})."


def describe_groups_and_sessions(study: Study) -> Iterator[str]:
    design, is_external = study.design, any(map(_is_external, study.cells))
    group_sizes = Counter(study.variables.get_group(participant_id) for participant_id in study.participants)
    if groups := [f"{name} (N = {size})" for name, size in group_sizes.items() if name]:
        verb = "were assigned to" if design.groups and not is_external else "belonged to"
        yield f"They {verb} the {'groups' if len(groups) > 1 else 'group'} {format_list(groups, 'and')}."
    if design.sessions:
        order = (
            "in that order" if design.session_order == "fixed" else "in an order counterbalanced across participants"
        )
        yield f"Each had the sessions {format_list(design.sessions, 'and')}{'' if is_external else f', {order}'}."
    if keys := find_differing_keys(data.protocol for data in study.cells):
        yield f"These differed in {_format_setting_keys(keys)}, and each was analysed under its own settings."


def describe_analysed_sample(data: DesignCellData, task: TaskSettings) -> Iterator[str]:
    started_sessions = [session for session in data.participants.values() if session.has_begun]
    if _is_external(data):  # a task that was not imported may never have been run
        started_sessions = [session for session in started_sessions if session.completed_trial_counts[task.name]]
        if not started_sessions:
            return
    included_trials = data.tasks[task.name].included_trials
    trial_counts = [len(task_trials.trial) for task_trials in included_trials.values()]
    coverage = (
        f"The analysis of the {task.name} task covers {format_count(len(trial_counts), 'participant')} and "
        f"{sum(trial_counts):,} trials"
    )
    unfinished_ids = [
        participant_id
        for participant_id in included_trials
        if data.participants[participant_id].completed_trial_counts[task.name] < task.trial_count
    ]
    yield (
        f"{coverage}; {len(unfinished_ids)} did not finish it."
        if unfinished_ids and not _is_external(data)
        else f"{coverage}."
    )
    eligible_sessions = [session for session in started_sessions if task.name not in session.excluded_from]
    if omitted_count := len(eligible_sessions) - len(trial_counts):
        yield f"It leaves out {omitted_count} more, who did too few trials or always gave the same answer."


def describe_apparatus(manifests: list[Manifest], protocol: Protocol) -> Iterator[str]:
    lab_manifests = [manifest for manifest in manifests if manifest.kind in ("lab", "imported") and manifest.rig]
    if any(manifest.is_external for manifest in manifests):
        yield "The trials were recorded by another program; its apparatus, timing and pay are not known here."
    sittings = [sitting for manifest in lab_manifests for sitting in manifest.sittings]
    rigs = [manifest.rig for manifest in lab_manifests] + [sitting.rig for sitting in sittings]
    screens = {
        f"a {rig.width_mm:.0f} × {rig.height_mm:.0f} mm screen ({rig.width_px} × {rig.height_px} pixels) viewed "
        f"from {rig.viewing_distance_mm / 10:g} cm"
        for rig in rigs
        if rig
    }
    if screens:
        rates_hz = {round(1 / sitting.frame_s) for sitting in sittings} or {round(protocol.display.refresh_hz)}
        yield f"Stimuli were shown at {format_list(sorted(rates_hz))} Hz on {format_list(sorted(screens))}."
    pen_gains = [sitting.pen_gain for sitting in sittings if sitting.pen_gain]
    if gains := {f"{x:.2f} horizontally and {y:.2f} vertically" for x, y in pen_gains}:
        yield f"Participants used a pen tablet with a tablet-to-screen gain of {format_list(sorted(gains))}."
    if versions := {
        f"dbayes {sitting.software['dbayes']} with PsychoPy {sitting.software['psychopy-lib']}" for sitting in sittings
    }:
        yield f"Sessions were run in {format_list(sorted(versions))}."
    if overridden := [manifest.overrides for manifest in lab_manifests if manifest.overrides]:
        names = ", ".join(sorted({name for overrides in overridden for name in overrides}))
        yield f"In {format_count(len(overridden), 'session')}, a failed set-up check was overridden ({names})."
    if any(manifest.kind == "pilot" for manifest in manifests):
        yield "Pilot sessions ran in a window, so their lengths were not to scale."


def describe_stimuli(data: DesignCellData) -> Iterator[str]:
    protocol, population = data.protocol, data.protocol.population
    low, high = population.sigma_min_mm, population.sigma_max_mm
    if low == high:
        spread = f"SD was {low:g} mm"
    elif population.uniform_in == "sigma":
        spread = f"SD was drawn uniformly from {low:g} to {high:g} mm"
    else:
        spread = f"variance was drawn uniformly from {low**2:g} to {high**2:g} mm²"
    family, shape = FAMILIES[population.family], population.effective_shape
    source = "a bivariate Gaussian"
    if not population.is_gaussian:
        shape_text = f" ({family.shape.description}: {shape:g})" if family.shape else ""
        source = f"a population that was Gaussian horizontally and {family.label} vertically{shape_text}, and"
    if _is_external(data):
        yield f"Dots were analysed as samples from a population that was {family.label} vertically, whose {spread}."
        return
    yield (
        "Following Ota and Maloney (2024), each trial showed a sample of dots (radius "
        f"{protocol.display.dot_radius_mm:g} mm) from {source} whose vertical {spread}; the horizontal "
        f"SD was {population.horizontal_ratio:.2f} times the vertical."
    )
    if not population.is_gaussian and not population.distribution.has_bounded_support:
        yield (
            f"A sample's dot that lay over {population.sample_limit_mm:g} mm from the mean was drawn again, which the "
            "ideal observer allowed for; new dots had no such limit."
        )
    if population.shared_seed is not None:
        yield "All participants met the same trials."
    elif population.sigma_list == "shared":
        yield "All participants met the same list of SDs, with dots drawn afresh."


def describe_procedure(data: DesignCellData, pipeline: Pipeline) -> Iterator[str]:
    """Describe each task. Pooled sessions may differ, so a sentence that applies to only some gives their count."""
    if _is_external(data):
        yield from _describe_imported_conditions(data)
        return
    protocols = [manifest.protocol for manifest in data.manifests]
    for name in data.protocol.tasks:
        sentence_counts = Counter(
            sentence for protocol in protocols for sentence in pipeline.get_task(name).describe_procedure(protocol)
        )
        for sentence, participant_count in sentence_counts.items():
            applies_to_all = participant_count == len(protocols)
            yield (
                sentence
                if applies_to_all
                else f"{sentence.removesuffix('.')} ({format_count(participant_count, 'participant')})."
            )
    if keys := find_differing_keys(protocols):
        yield f"These settings differed between participants: {_format_setting_keys(keys)}."


def _describe_imported_conditions(data: DesignCellData) -> Iterator[str]:
    for name, task_data in data.tasks.items():
        if sample_sizes := sorted({int(n) for trials in task_data.all_trials.values() for n in trials.n_points}):
            yield f"In the {name} task, samples had {format_list(sample_sizes)} dots."
    task = data.protocol.decision
    if penalties := sorted(
        {float(penalty) for trials in data.decision.all_trials.values() for penalty in trials.samples.penalty}
    ):
        yield f"The boundary was taken to lie {task.boundary_mm:g} mm from the start."
        yield f"Beyond it, the score was {format_list(penalties)}."


def _is_external(data: DesignCellData) -> bool:
    """Return whether another program ran the trials, so that the protocol's timing, display and pay may not apply."""
    return any(manifest.is_external for manifest in data.manifests)


def _format_setting_keys(keys: Iterable[str]) -> str:
    return ", ".join(": ".join(map(get_label, key.split("."))) for key in keys)
