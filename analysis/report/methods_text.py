"""Generate the Methods section from the stored sessions and the results."""

from collections.abc import Callable, Iterable, Iterator

from dbayes.analysis.fitting.models import Model
from dbayes.analysis.hypotheses.reliability import SPLIT_HALF, STABILITY
from dbayes.analysis.labels import format_cell_title, get_label
from dbayes.analysis.report.study_methods import (
    describe_analysed_sample,
    describe_apparatus,
    describe_groups_and_sessions,
    describe_participants,
    describe_procedure,
    describe_stimuli,
)
from dbayes.analysis.tables.results import Results
from dbayes.analysis.tasks.base import Pipeline
from dbayes.conditions.design.protocol import DesignCell
from dbayes.conditions.storage.software import get_software_versions


def make_methods_paragraphs(results: Results, pipeline: Pipeline) -> dict[str, str]:
    """Return the non-empty paragraphs by heading."""
    cell_results = results.cell_results
    participant_sentences = [
        *describe_participants(results.full_study),
        *describe_groups_and_sessions(results.full_study),
    ]
    for cell_result in cell_results:
        sample_sentences = [
            sentence
            for task in cell_result.study.protocol.task_settings
            for sentence in describe_analysed_sample(cell_result.study, task)
        ]
        participant_sentences += (
            [f"{format_cell_title(cell_result.study.cell)}:", *sample_sentences] if results.parts else sample_sentences
        )
    manifests = [manifest for cell_result in cell_results for manifest in cell_result.study.manifests]
    fitting_sentences = dict.fromkeys(
        sentence
        for task in pipeline.tasks
        for cell_result in cell_results
        for sentence in task.describe_analysis(cell_result)
    )
    paragraphs: dict[str, Iterable[str]] = {
        "Participants": participant_sentences,
        "Apparatus": describe_apparatus(manifests, cell_results[0].study.protocol),
        "Stimuli": _merge_cell_sentences(cell_results, lambda cell_result: list(describe_stimuli(cell_result.study))),
        "Procedure": _merge_cell_sentences(
            cell_results, lambda cell_result: list(describe_procedure(cell_result.study, pipeline))
        ),
        "Models": _describe_models(results, pipeline),
        "Model fitting": fitting_sentences,
        "Statistical analysis": [
            f"Data were analysed in dbayes {get_software_versions()['dbayes']}{pipeline.software_clause}.",
            *_describe_tests(results),
            *_describe_comparisons(results),
        ],
    }
    return {heading: text for heading, sentences in paragraphs.items() if (text := " ".join(sentences))}


def list_fitted_models(results: Results) -> list[Model]:
    fitted_names = {*results.held_out.model, *results.decision_models.model}
    return [model for name, model in results.models.items() if name in fitted_names]


def _describe_models(results: Results, pipeline: Pipeline) -> Iterator[str]:
    models = list_fitted_models(results)
    if models:
        yield (
            "The ideal observer knew the population's mean and the distribution of its spread, inferred the spread "
            "from each sample by Bayes' rule, and gave the posterior probability or the set point with the highest "
            "expected score."
        )
    for task in (task.name for task in pipeline.tasks):
        descriptions = [
            f"{get_label(model.name)} ({model.description[0].lower()}{model.description[1:].rstrip('.')})"
            if model.description
            else get_label(model.name)
            for model in models
            if model.task == task
        ]
        if descriptions:
            yield f"The {task} models were: {'; '.join(descriptions)}."


def _describe_tests(results: Results) -> Iterator[str]:
    yield (
        "Tests were two-sided, with α = .05, and intervals are 95% confidence intervals. The unit was the participant "
        "or, for one participant, the trial. Effect sizes are Cohen's d for a mean over participants, partial η² for F "
        "tests, and otherwise the partial correlation r. Where a claim needed several tests to succeed, the weakest is "
        "reported."
    )
    if len(results.tests):
        yield (
            "Group means were tested by one-sample t tests, Bonferroni-corrected over the decision conditions, and the "
            "two parameters of the LLO curve together by Hotelling's test."
        )
    if len(results.anova):
        yield "Repeated-measures ANOVAs had the Greenhouse–Geisser correction."
    if len(results.after_penalty):
        yield (
            "Adjustment after a penalty was estimated by robust regression of set points on whether each of the three "
            "previous new dots had landed beyond the boundary, minus its probability of doing so, given the dots' mean "
            "and highest dot in each condition."
        )
    if len(results.between_tasks):
        yield (
            "Parameters were related between the tasks by Spearman's ρ, with Bonett and Wright's interval and Holm's "
            "correction."
        )


def _merge_cell_sentences(cell_results: list[Results], get_sentences: Callable[[Results], list[str]]) -> Iterator[str]:
    """Yield each sentence once: first those of all design cells, and then the others under their cells' names."""
    cells_by_sentence: dict[str, list[DesignCell]] = {}
    for cell_result in cell_results:
        for sentence in get_sentences(cell_result):
            cells_by_sentence.setdefault(sentence, []).append(cell_result.study.cell)
    sentences_by_cells: dict[tuple[DesignCell, ...], list[str]] = {}
    for sentence, cells in cells_by_sentence.items():
        sentences_by_cells.setdefault(tuple(cells), []).append(sentence)
    for cell_subset, sentences in sorted(sentences_by_cells.items(), key=lambda pair: len(pair[0]) < len(cell_results)):
        if len(cell_subset) < len(cell_results):
            yield f"Only in {'; '.join(map(str, cell_subset))}:"
        yield from sentences


def _describe_comparisons(results: Results) -> Iterator[str]:
    questions = set(results.contrasts.question)
    if questions - {STABILITY, SPLIT_HALF}:
        yield (
            "Each participant's fitted parameters were compared by linear models with HC2 standard errors and "
            "Welch–Satterthwaite degrees of freedom: their means over sessions between participants, and their changes "
            "within participants. The p values of each question were corrected by Holm's method over its parameters "
            "and comparisons; intervals were not corrected."
        )
    if STABILITY in questions:
        yield "Stability is the intraclass correlation for absolute agreement of single sessions, within groups."
    if SPLIT_HALF in questions:
        yield "Reliability was estimated from fits to alternate trials, with the Spearman–Brown correction."
