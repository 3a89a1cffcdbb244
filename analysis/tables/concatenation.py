"""Concatenate the result tables of a study's design cells."""

from collections.abc import Sequence

import pandas as pd

from dbayes.analysis.data.study import Study
from dbayes.analysis.tables.builder import build_tables
from dbayes.analysis.tables.results import Results
from dbayes.analysis.tables.rows import Output
from dbayes.conditions.design.protocol import DesignCell


def concatenate_results(study: Study, cell_results: list[Results], study_outputs: Sequence[Output]) -> Results:
    """Join the cells' results and `study_outputs`, which belong to no single cell and come first if there are cells."""
    tables = {}
    for name, study_table in build_tables(study_outputs).items():
        cell_tables = [results.tables[name] for results in cell_results]
        if study.is_split and name not in (Results.contrasts.name, Results.compared.name):
            study_table = _add_cell_columns(study_table, DesignCell())
            cell_tables = [_add_cell_columns(table, data.cell) for table, data in zip(cell_tables, study.cells)]
        is_last = name == Results.findings.name and not study.is_split
        ordered = [*cell_tables, study_table] if is_last else [study_table, *cell_tables]
        tables[name] = pd.concat([table for table in ordered if len(table)] or cell_tables[:1], ignore_index=True)
    first = cell_results[0]
    models = {name: model for results in cell_results for name, model in results.models.items()}
    if study.is_split:
        return Results(first.study, first.options, models, tables, study, study_outputs, cell_results)
    return Results(first.study, first.options, models, tables, study, [*first.outputs, *study_outputs])


def _add_cell_columns(table: pd.DataFrame, cell: DesignCell) -> pd.DataFrame:
    labels = pd.DataFrame(cell._asdict(), index=table.index, dtype="str")
    return pd.concat([labels, table], axis="columns")
