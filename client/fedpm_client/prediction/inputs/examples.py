"""A log as the network sees it: for each event, its inputs and what followed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from fedpm_client.logs.cases.rules import end_of_log
from fedpm_client.logs.log import PART_EVENTS, UNKNOWN, EventLog, runs_of
from fedpm_client.prediction.inputs.attributes import encode_attribute, past_marks
from fedpm_client.prediction.inputs.features import Seconds, event_features, seconds_of
from fedpm_client.prediction.inputs.outcomes import CaseOutcomes
from fedpm_shared.prediction.description import Description
from fedpm_shared.prediction.recurrence import Indices, Singles

NO_TARGET = -1
"""What follows the last event of an open case."""

BATCH_EVENTS = 2048
ATTRIBUTE_DROPOUT, VALUE_DROPOUT = 0.1, 0.2


@dataclass(frozen=True)
class Inputs:
    """Each event ends a prefix. Case i has the events `offsets[i]:offsets[i + 1]`, and every
    other field has a row for each event."""

    offsets: Indices
    tokens: Indices
    """A column for the activity, and one for each attribute."""
    features: Singles

    @property
    def cases(self) -> int:
        return len(self.offsets) - 1

    @property
    def events(self) -> int:
        return len(self.tokens)

    def cut(self, runs: Sequence[Indices]) -> Iterator[Self]:
        """In consecutive parts, each with as many cases as its run."""
        for first, last in pairwise(np.cumsum([0, *map(len, runs)])):
            offsets = self.offsets[first : last + 1]
            events = slice(offsets[0], offsets[-1])
            rows = {field.name: getattr(self, field.name)[events] for field in fields(self)}
            yield type(self)(**rows | {"offsets": offsets - offsets[0]})

    def batches(self, size: int = BATCH_EVENTS) -> Iterator[Self]:
        return self.cut(runs_of(np.arange(self.cases), self.offsets, size))


@dataclass(frozen=True)
class Examples(Inputs):
    classes: Indices
    """Of the next activity, or NO_TARGET."""
    seconds: Seconds
    """To the next event and to the last, or NaN. Where those have not come yet, to the end of
    the log: they take longer than that."""
    is_open: NDArray[np.bool_]
    outcomes: Singles
    """For each outcome: 1 or 0, or NaN if the case is open and may still go either way."""
    settled: NDArray[np.bool_]
    """For each outcome, whether the prefix already shows it."""


def inputs_of(
    log: EventLog, model: Description, random: np.random.Generator | None = None
) -> Inputs:
    """With `random`, some attributes go missing, so that a network learns to do without them."""
    other = len(model.vocabulary)
    codes = log.encode(model.vocabulary).astype(np.int64)
    codes[codes == UNKNOWN] = other
    tokens, first = [codes], other + 1
    features = [event_features(log) if model.settings.times else np.empty((log.events, 0))]
    for attribute in model.attributes:
        places, numbers = encode_attribute(log, attribute)
        if random is not None:
            missing = np.repeat(random.random(log.cases) < ATTRIBUTE_DROPOUT, log.lengths)
            numbers[missing] = 0
            places[missing | (random.random(log.events) < VALUE_DROPOUT)] = len(attribute.values)
        tokens.append(first + places)
        features.append(numbers)
        first += len(attribute.values) + 1
    if model.periods:
        features.append(np.nan_to_num(past_marks(seconds_of(log), model.periods), nan=0.5))
    return Inputs(log.offsets, np.stack(tokens, axis=1), np.hstack(features, dtype=np.float32))


@dataclass(frozen=True, eq=False)
class Lessons:
    """What a log can teach a model. Examples take ten times the log's memory, so they are made
    as they are needed."""

    log: EventLog
    model: Description
    min_cases: int = 1
    """To an outcome, an activity that fewer cases show is absent."""

    @property
    def targets(self) -> int:
        return target_count(self.log)

    def take(self, cases: Indices, random: np.random.Generator | None = None) -> Examples:
        log = self.log.take(cases)
        inputs = inputs_of(log, self.model, random)
        last, seconds = log.offsets[1:] - 1, seconds_of(log)
        classes, following = np.roll(inputs.tokens[:, 0], -1), np.roll(seconds, -1)
        classes[last] = np.where(log.finished, self.model.architecture.end, NO_TARGET)
        following[last] = np.where(log.finished, seconds[last], self._end_of_log)
        ends = np.stack([following, np.repeat(following[last], log.lengths)], axis=1)
        return Examples(
            **vars(inputs),
            classes=classes,
            seconds=(ends - seconds[:, None]).clip(0),
            is_open=np.repeat(~log.finished, log.lengths),
            **self._outcomes.by_event(cases, log),
        )

    def batches(
        self, runs: Sequence[Indices], random: np.random.Generator | None = None
    ) -> Iterator[Examples]:
        """One for each run of cases. Several are made at a time, which is quicker."""
        lengths = self.log.lengths
        offsets = np.cumsum([0, *(lengths[run].sum() for run in runs)])
        for group in runs_of(np.arange(len(runs)), offsets, PART_EVENTS):
            together = [runs[place] for place in group]
            yield from self.take(np.concatenate(together), random).cut(together)

    def __iter__(self) -> Iterator[Examples]:
        return self.batches(runs_of(np.arange(self.log.cases), self.log.offsets, BATCH_EVENTS))

    @cached_property
    def _end_of_log(self) -> float:
        """Under differential privacy no case may tell how long another has waited."""
        return np.nan if self.model.settings.is_case_by_case() else end_of_log(self.log)

    @cached_property
    def _outcomes(self) -> CaseOutcomes:
        return CaseOutcomes.of(self.log, self.model.settings, self.min_cases)


def target_count(log: EventLog) -> int:
    """Every event but the last of an open case is followed by something to predict."""
    return log.events - int(np.count_nonzero(~log.finished))
