"""A log as the network sees it: for each event, its inputs and what followed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fedpm_client.logs.log import UNKNOWN, EventLog, events_of, runs_of
from fedpm_client.prediction.heads.catalogue import HEADS
from fedpm_client.prediction.heads.head import ByEvent
from fedpm_client.prediction.heads.next_activity import NO_TARGET
from fedpm_client.prediction.inputs.features import event_features
from fedpm_shared.prediction.architecture import NEXT_ACTIVITY


@dataclass(frozen=True)
class Examples:
    """Each event ends a prefix. Case i has the events `offsets[i]:offsets[i + 1]`."""

    offsets: NDArray[np.int64]
    tokens: NDArray[np.int64]
    """A column for the activity, and one for each attribute."""
    features: NDArray[np.float32]
    targets: ByEvent
    """By head."""

    @property
    def cases(self) -> int:
        return len(self.offsets) - 1

    @property
    def events(self) -> int:
        return len(self.tokens)

    @property
    def has_target(self) -> NDArray[np.bool_]:
        return np.not_equal(self.targets[NEXT_ACTIVITY], NO_TARGET)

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
            {name: targets.take(events, axis=0) for name, targets in self.targets.items()},
        )

    def batches(self, size: int = 2048) -> Iterator[Examples]:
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

    classes = np.roll(codes, -1)
    classes[log.offsets[1:] - 1] = np.where(log.finished, end, NO_TARGET)
    targets = {name: head.targets(log, classes) for name, head in HEADS.items()}
    return Examples(log.offsets, np.stack(tokens, axis=1), event_features(log), targets)
