"""The participants' values of a measure that is compared."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from dbayes.analysis.measures.base import Measure
from dbayes.analysis.tables.results import Results
from dbayes.analysis.tables.rows import Rows
from dbayes.conditions.design.protocol import DesignCell


@dataclass(frozen=True)
class ComparedValues:
    """`values` maps each design cell to the measure's values there, by participant ID."""

    measure: Measure
    values: Mapping[DesignCell, Mapping[str, float]]

    def make_rows(self) -> Iterator[Rows]:
        key = {"model": self.measure.model_name, "parameter": self.measure.name, "penalty": self.measure.penalty}
        for cell, by_participant in self.values.items():
            for participant_id, value in by_participant.items():
                yield Results.compared.make_row(participant=participant_id, **cell._asdict(), **key, value=value)
