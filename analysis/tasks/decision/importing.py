"""Complete and validate a decision trial that another program recorded."""

from dbayes.analysis.tables.rows import Record
from dbayes.conditions.design.protocol import Protocol
from dbayes.conditions.design.reward import compute_score
from dbayes.conditions.errors import UserError

IMPORT_COLUMNS = ("participant", "trial", "penalty", "set_point_mm")


def complete_imported_record(record: Record, protocol: Protocol, location: str) -> None:
    min_score = min(record["penalty"], 0, *(points for _, points in protocol.decision.reward or ()))
    if not min_score <= record.get("score", 0) <= protocol.decision.max_score:
        raise UserError(
            f"{location}: one trial cannot score {record['score']:g}. Give the score per trial, not a total, or none."
        )
    if "outcome_y_mm" in record and "score" not in record:
        record["score"] = round(float(compute_score(protocol.decision, record["outcome_y_mm"], record["penalty"])), 4)
