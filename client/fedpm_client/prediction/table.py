"""A model's predictions for a log, as a table."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl

from fedpm_client.logs.log import UNKNOWN, EventLog
from fedpm_client.logs.names import listed
from fedpm_client.prediction.forecast import forecast
from fedpm_client.prediction.inputs.examples import examples_of
from fedpm_client.prediction.inputs.features import positions_of
from fedpm_shared.cores import side_by_side
from fedpm_shared.prediction.model import Description, TrainedModel


def prediction_table(
    model: TrainedModel, log: EventLog, *, every_prefix: bool, top: int
) -> pl.DataFrame:
    """A row for each case as it stands, or for each of its prefixes."""
    table_of = partial(_table, model, every_prefix=every_prefix, top=top)
    return pl.concat(side_by_side(table_of, log.parts()))


def _table(model: TrainedModel, log: EventLog, *, every_prefix: bool, top: int) -> pl.DataFrame:
    description, architecture = model.description, model.description.architecture
    examples = examples_of(log, description.vocabulary, description.attributes)
    expected = forecast(architecture, model.weights, examples, top)
    rows = slice(None) if every_prefix else log.offsets[1:] - 1
    names = pl.Series([*description.vocabulary, None, None], dtype=pl.String)

    def step(rank: int, suffix: str) -> dict[str, pl.Series]:
        choices = expected.choices[rows, rank]
        return {
            f"next_activity{suffix}": names.gather(choices),
            f"ends{suffix}": pl.Series(choices == architecture.end),
            f"probability{suffix}": pl.Series(
                expected.probabilities[rows, rank], dtype=pl.Float64
            ).round(4),
        }

    # The heads are independent, but a case cannot end before its next event.
    durations = np.maximum.accumulate(expected.durations[rows], axis=1).round(3)
    if not description.predicts_times or log.times is None:
        durations[:] = np.nan
    if not description.knows_endings:
        durations[:, 1] = np.nan
    columns = {
        "case": log.case_ids.gather(log.case_of_events()[rows]),
        "position": pl.Series(positions_of(log.offsets)[rows]),
        **step(0, ""),
        "next_time_seconds": pl.Series(durations[:, 0], nan_to_null=True),
        "remaining_time_seconds": pl.Series(durations[:, 1], nan_to_null=True),
    }
    for rank in range(1, expected.choices.shape[1]):
        columns |= step(rank, f"_{rank + 1}")
    return pl.DataFrame(columns)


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
