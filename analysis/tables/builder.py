"""Convert the outputs of an analysis into its result tables."""

from collections.abc import Iterable, Iterator

import pandas as pd

from dbayes.analysis.data.study import Note
from dbayes.analysis.hypotheses.base import HypothesisResult
from dbayes.analysis.tables.results import TABLES, Results
from dbayes.analysis.tables.rows import Output, Record, Rows, TableSchema

# These columns stay integers even where some rows leave them empty.
_INTEGER_COLUMNS = ("n", "n_points", "trial", "best_for", "beaten_by_max_point")


def build_tables(outputs: Iterable[Output]) -> dict[str, pd.DataFrame]:
    """Return every declared table by name, with rows in the order of `outputs`."""
    contents: dict[TableSchema, list[Record | pd.DataFrame]] = {table: [] for table in TABLES}
    for output in outputs:
        for table, data in _convert_to_rows(output):
            contents[table].append(data)
    return {table.name: _build_table(table, data) for table, data in contents.items()}


def _convert_to_rows(output: Output) -> Iterator[Rows]:
    if isinstance(output, Rows):
        yield output
    elif isinstance(output, Note):
        yield Results.notes.make_row(**output._asdict())
    elif isinstance(output, HypothesisResult):
        yield from _tabulate_hypothesis_result(output)
    else:
        for item in output.make_rows():
            yield from _convert_to_rows(item)


def _tabulate_hypothesis_result(result: HypothesisResult) -> Iterator[Rows]:
    estimate, low, high = result.effect
    yield Results.findings.make_row(
        question=result.question,
        n_points=result.n_points,
        verdict=result.verdict,
        estimate=estimate,
        low=low,
        high=high,
        p=result.p,
        sentence=result.sentence,
    )
    for contrast in result.contrasts:
        test, measure = contrast.test, contrast.measure
        yield Results.contrasts.make_row(
            question=contrast.question,
            term=contrast.term,
            model=measure.model_name,
            parameter=measure.name,
            penalty=measure.penalty,
            estimate=test.estimate,
            low=test.low,
            high=test.high,
            df=test.df,
            p=test.p,
            p_holm=contrast.p_adjusted,
            n=test.n,
        )


def _build_table(table: TableSchema, contents: list[Record | pd.DataFrame]) -> pd.DataFrame:
    frames = [data for data in contents if isinstance(data, pd.DataFrame)]
    frame = pd.DataFrame([data for data in contents if isinstance(data, dict)], columns=table.columns)
    if frames:
        frame = pd.concat([*frames, frame] if len(frame) else frames, ignore_index=True)
        frame = frame.reindex(columns=list(dict.fromkeys([*table.columns, *frame.columns])))
    if table is Results.notes:
        frame = frame.drop_duplicates(ignore_index=True)
    integer_columns = [name for name in _INTEGER_COLUMNS if name in frame and frame[name].dtype != "int64"]
    return frame.astype(dict.fromkeys(integer_columns, "Int64"))
