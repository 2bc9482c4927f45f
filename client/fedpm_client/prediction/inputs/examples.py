"""A log as the network sees it: for each event, its inputs and what followed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fedpm_client.logs.log import UNKNOWN, EventLog, events_of, runs_of
from fedpm_client.prediction.inputs.features import Seconds, event_features, seconds_of

NO_TARGET = -1


@dataclass(frozen=True)
class Examples:
    """Each event ends a prefix. Case i has the events `offsets[i]:offsets[i + 1]`."""

    offsets: NDArray[np.int64]
    tokens: NDArray[np.int64]
    """A column for the activity, and one for each attribute."""
    features: NDArray[np.float32]
    targets: NDArray[np.int64]
    """The class of what came next. The last event of an open case has NO_TARGET."""
    durations: Seconds
    """The time to the next event and to the end, or NaN. A case ends with its last event."""

    @property
    def cases(self) -> int:
        return len(self.offsets) - 1

    @property
    def events(self) -> int:
        return len(self.targets)

    @property
    def has_target(self) -> NDArray[np.bool_]:
        return np.not_equal(self.targets, NO_TARGET)

    @property
    def target_count(self) -> int:
        return int(np.count_nonzero(self.has_target))

    def by_case(self, values: NDArray[np.generic]) -> NDArray[np.float64]:
        """Each case's sum of a figure that is given for each event."""
        case_of_event = np.repeat(np.arange(self.cases), np.diff(self.offsets))
        return np.bincount(case_of_event, values.astype(np.float64), self.cases).astype(np.float64)

    def cases_with(self, events: NDArray[np.bool_]) -> int:
        return int(np.count_nonzero(self.by_case(events)))

    def take(self, cases: NDArray[np.int64]) -> Examples:
        offsets, events = events_of(cases, self.offsets)
        return Examples(
            offsets,
            self.tokens.take(events, axis=0),
            self.features.take(events, axis=0),
            self.targets.take(events),
            self.durations.take(events, axis=0),
        )

    def batches(self, size: int) -> Iterator[Examples]:
        return map(self.take, runs_of(np.arange(self.cases), self.offsets, size))


def examples_of(
    log: EventLog, vocabulary: Sequence[str], attributes: Mapping[str, Sequence[str]] | None = None
) -> Examples:
    """`attributes` gives the values that the model knows of each. One more token stands for all
    other values."""
    other, end = len(vocabulary), len(vocabulary) + 1
    codes = log.encode(vocabulary).astype(np.int64)
    codes[codes == UNKNOWN] = other
    tokens, first = [codes], other + 1
    for name, known in (attributes or {}).items():
        places = log.attributes[name].cast(pl.Enum(known), strict=False).to_physical()
        tokens.append(first + places.cast(pl.Int64).fill_null(len(known)).to_numpy())
        first += len(known) + 1

    last = log.offsets[1:] - 1
    targets = np.roll(codes, -1)
    targets[last] = np.where(log.finished, end, NO_TARGET)

    seconds = seconds_of(log)
    endings = np.where(log.finished, seconds[last], np.nan)
    following = np.roll(seconds, -1)
    following[last] = endings
    durations = np.stack([following, np.repeat(endings, log.lengths)], axis=1) - seconds[:, None]
    inputs = np.stack(tokens, axis=1), event_features(log)
    return Examples(log.offsets, *inputs, targets, durations.clip(0))
