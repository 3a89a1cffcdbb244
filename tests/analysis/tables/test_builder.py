"""A result table has exactly its declared columns."""

import pandas as pd
import pytest

from dbayes.analysis import Results
from dbayes.analysis.tables.builder import build_tables


def test_undeclared_column_raises_key_error():
    with pytest.raises(KeyError, match=r"no column 'boundry_mm'\. Did you mean 'boundary_mm'"):
        Results.max_point.make_row(participant="a", boundry_mm=170)
    with pytest.raises(KeyError, match="no column 'ratios'"):
        Results.influence.make_rows(pd.DataFrame({"ratios": [1.0]}))


def test_omitted_integer_column_is_empty():
    rows = [Results.max_point.make_row(participant="a", n=3), Results.max_point.make_row(participant="b")]
    table = build_tables(rows)["max_point"]
    assert table[["participant", "n"]].to_csv(index=False).split() == ["participant,n", "a,3", "b,"]


def test_modifying_a_table_does_not_modify_its_outputs():
    outputs = [Results.costs.make_rows(pd.DataFrame({"value": [1.0]}))]
    table = build_tables(outputs)["costs"]
    table.loc[0, "value"] = 9.0
    assert build_tables([*outputs, Results.costs.make_row(value=2.0)])["costs"].value.tolist() == [1.0, 2.0]
