"""A model's predictions for a log, as a table."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl

from fedpm_client.logs.log import UNKNOWN, EventLog
from fedpm_client.logs.names import listed
from fedpm_client.prediction.heads.catalogue import HEADS
from fedpm_client.prediction.inputs.examples import examples_of
from fedpm_client.prediction.inputs.features import positions_of
from fedpm_shared.cores import side_by_side
from fedpm_shared.prediction.model import Description, TrainedModel
from fedpm_shared.prediction.network import Network

_LEADING = ("case", "position", "next_activity", "ends", "probability")
_TIMES = ("next_time_seconds", "remaining_time_seconds")


def prediction_table(
    model: TrainedModel, log: EventLog, *, every_prefix: bool, top: int
) -> pl.DataFrame:
    """A row for each case as it stands, or for each of its prefixes."""
    table_of = partial(_table, model, every_prefix=every_prefix, top=top)
    return pl.concat(side_by_side(table_of, log.parts()))


def _table(model: TrainedModel, log: EventLog, *, every_prefix: bool, top: int) -> pl.DataFrame:
    description = model.description
    network, parts = Network(description.architecture, model.weights), []
    examples = examples_of(log, description.vocabulary, description.attributes)
    for batch in examples.batches():
        rows = slice(None) if every_prefix else batch.offsets[1:] - 1
        parts.append({head: outputs[rows] for head, outputs in network(batch).items()})
    if log.times is None:
        description = description.model_copy(update={"predicts_times": False})
    rows = slice(None) if every_prefix else log.offsets[1:] - 1
    columns = {
        "case": log.case_ids.gather(log.case_of_events()[rows]),
        "position": pl.Series(positions_of(log.offsets)[rows]),
    }
    for head, width in description.architecture.heads.items():
        outputs = np.vstack([np.empty((0, width), np.float32), *(part[head] for part in parts)])
        columns |= HEADS[head].columns(outputs, description, top)
    table = pl.DataFrame(columns)
    table = table.with_columns(pl.lit(None, pl.Float64).alias(n) for n in _TIMES if n not in table)
    # The heads are independent, but a case cannot end before its next event.
    table = table.with_columns(pl.col(_TIMES[1]).clip(_TIMES[0]))
    return table.select(*_LEADING, *_TIMES, pl.exclude(*_LEADING, *_TIMES))


def caveats(description: Description, log: EventLog) -> Iterator[str]:
    """What a reader of the table should know, a sentence each."""
    unknown = log.encode(description.vocabulary) == UNKNOWN
    if unknown.any():
        names = [log.activities[code] for code in np.unique(log.codes[unknown])]
        cases = len(np.unique(log.case_of_events()[unknown]))
        yield (
            f"Activities that the model does not know: {len(names):,} ({listed(names)}), in "
            f"{unknown.sum():,} of {log.events:,} events and {cases:,} of {log.cases:,} cases. "
            "It reads them as an unknown step. Either too few training cases had them, or they are "
            "local names for known steps, which --rename maps."
        )
    if description.predicts_times and log.times is None:
        yield (
            "The model learned from timestamps and this log has none, so no times are predicted "
            "and next steps are less reliable."
        )
