"""One of the paper's tests over participants: a row of tests.csv, and its sentence in the report."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, asdict, dataclass

from dbayes.analysis.data.study import Note
from dbayes.analysis.labels import capitalize_first, get_label
from dbayes.analysis.stats.apa import format_f_test, format_mean, format_t_test
from dbayes.analysis.stats.inference import ALPHA, TestResult
from dbayes.analysis.tables.results import Results
from dbayes.analysis.tables.rows import Rows
from dbayes.conditions.formatting import format_list, format_number


@dataclass(frozen=True)
class GroupTest:
    """A test of `subject` against `reference`. `result` is None if the data do not allow it.

    The report has no sentence for a test without `is_reported`.
    """

    name: str
    result: TestResult | None
    subject: str
    reference: str
    _: KW_ONLY
    unit: str = ""
    number_format: str = ".2f"
    n_points: int | None = None
    configuration: str | None = None
    penalty: float | None = None
    p_bonferroni: float | None = None
    is_reported: bool = True

    def make_rows(self) -> Iterator[Rows | Note]:
        if self.result is None:
            yield Note(None, "group tests", f"'{self.name}' was skipped: too few participants, or none differ.")
            return
        condition = {"n_points": self.n_points, "configuration": self.configuration, "penalty": self.penalty}
        yield Results.tests.make_row(test=self.name, p_bonferroni=self.p_bonferroni, **condition, **asdict(self.result))

    def format_sentence(self) -> str:
        test = self.result
        assert test is not None
        p, suffix = (test.p, "") if self.p_bonferroni is None else (self.p_bonferroni, " (Bonferroni-corrected p)")
        claim = f"{self.subject} {'differed' if p < ALPHA else 'did not differ significantly'} from {self.reference}"
        if test.df_error is not None:
            statistics = format_f_test(test.value, test.df, test.df_error, p)
        else:
            mean = format_mean(test.interval, self.number_format, self.unit)
            statistics = f"{mean}, {format_t_test(test.value, test.df, p, test.n)}"
        conditions = [] if self.n_points is None else [f"{self.n_points} dots"]
        conditions += [] if self.configuration is None else [f"the {get_label(self.configuration)}"]
        conditions += [] if self.penalty is None else [f"a penalty of {format_number(self.penalty)}"]
        prefix = f"with {format_list(conditions, 'and')}, " if conditions else ""
        return capitalize_first(f"{prefix}{claim}, {statistics}{suffix}.")
