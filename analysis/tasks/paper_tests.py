"""The report's sections for the paper's group tests and ANOVAs, as sentences that can be pasted into a paper."""

from collections.abc import Iterator

from dbayes.analysis.labels import get_label
from dbayes.analysis.plotting.section import Section
from dbayes.analysis.stats.anova import INTERACTION_SEPARATOR
from dbayes.analysis.stats.apa import format_f_test
from dbayes.analysis.stats.inference import ALPHA
from dbayes.analysis.tables.group_test import GroupTest
from dbayes.analysis.tables.results import Results
from dbayes.conditions.formatting import format_list


def format_group_tests(results: Results) -> list[str]:
    tests = [test for test in results.get_outputs(GroupTest) if test.result and test.is_reported]
    names = list(dict.fromkeys(test.name for test in tests))
    return [test.format_sentence() for test in sorted(tests, key=lambda test: names.index(test.name))]


def format_anovas(results: Results) -> Iterator[str]:
    for row in results.anova.itertuples():
        factors = [get_label(name) for name in row.effect.split(INTERACTION_SEPARATOR)]
        effect = f"interaction of {format_list(factors, 'and')}" if len(factors) > 1 else f"effect of {factors[0]}"
        significance = "significant" if row.p < ALPHA else "not significant"
        statistics = format_f_test(row.f, row.df, row.df_error, row.p)
        yield f"For the {get_label(row.measure)}, the {effect} was {significance}, {statistics}."


PAPER_TEST_SECTIONS = (
    Section("tests", "The paper's group tests", format_sentences=format_group_tests),
    Section("anova", "The paper's ANOVAs", format_sentences=format_anovas),
)
