"""Complete and validate an estimation trial that another program recorded."""

import numpy as np

from dbayes.analysis.tables.rows import Record
from dbayes.conditions.design.protocol import Protocol
from dbayes.conditions.errors import UserError
from dbayes.conditions.stimuli.intervals import INTERVAL_BOUNDS, compute_true_probability

IMPORT_COLUMNS = ("participant", "trial", "lower_mm", "upper_mm", "estimate")
# A probability within this distance of one of the protocol's is taken as that one, rounded.
PROBABILITY_TOLERANCE = 0.006


def complete_imported_record(record: Record, protocol: Protocol, location: str) -> None:
    """Derive the configuration from the lines and, if it is missing, the probability from the lines and σ."""
    signs = (int(np.sign(record["lower_mm"])), int(np.sign(record["upper_mm"])))
    is_asymmetric = (
        signs == INTERVAL_BOUNDS["S"] and abs(record["lower_mm"] + record["upper_mm"]) > 0.05 * record["upper_mm"]
    )
    if signs not in INTERVAL_BOUNDS.values() or is_asymmetric:
        raise UserError(
            f"{location}: lower_mm is {record['lower_mm']:g} and upper_mm is {record['upper_mm']:g}, but the lines "
            "must be symmetric about 0, or one must be at 0. Measure them from the population mean."
        )
    configuration = record.setdefault(
        "configuration", next(name for name, lines in INTERVAL_BOUNDS.items() if lines == signs)
    )
    population = protocol.population
    if "probability" not in record and "sigma_mm" not in record:
        raise UserError(f"{location}: the true probability is unknown. Add a column probability, or sigma_mm.")
    if "probability" not in record:
        lower, upper = (record[name] / record["sigma_mm"] for name in ("lower_mm", "upper_mm"))
        record["probability"] = float(population.distribution.cdf(upper) - population.distribution.cdf(lower))
    if configuration in INTERVAL_BOUNDS:
        protocol_probabilities = [
            compute_true_probability(population, configuration, p) for p in protocol.estimation.probabilities
        ]
        nearest = min(protocol_probabilities, key=lambda p: abs(p - record["probability"]))
        if abs(nearest - record["probability"]) < PROBABILITY_TOLERANCE:
            record["probability"] = nearest
