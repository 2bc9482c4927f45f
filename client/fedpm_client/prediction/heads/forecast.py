"""From the outputs of a model's networks to one account of each prefix that agrees with itself."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fedpm_client.prediction.heads.chances import sigmoid, softmax
from fedpm_client.prediction.heads.durations import Durations, quantiles
from fedpm_client.prediction.inputs.examples import Inputs
from fedpm_client.prediction.inputs.features import Seconds, from_scale
from fedpm_shared.prediction.architecture import (
    NEXT_ACTIVITY,
    NEXT_TIME,
    OUTCOMES,
    REMAINING_TIME,
    TIMES,
)
from fedpm_shared.prediction.model import TrainedModel
from fedpm_shared.prediction.recurrence import Indices, Singles

RANGE = (0.1, 0.9)
LOW, MEDIAN, HIGH = range(3)


@dataclass(frozen=True)
class Standing:
    """What is known of each prefix beyond its events."""

    waited: Seconds
    """Since its last event."""
    goes_on: NDArray[np.bool_]


@dataclass(frozen=True)
class Forecast:
    """A row for each prefix."""

    chances: Singles
    """Of each class."""
    choices: Indices
    """The likeliest class. An unknown activity is never one."""
    times: dict[str, Seconds]
    """By head, its LOW, MEDIAN and HIGH. The next time is that to the chosen class."""
    outcomes: Singles
    bins: dict[str, Singles]
    """The distributions behind `times`."""


class Forecaster:
    def __init__(self, model: TrainedModel, *, with_times: bool = True) -> None:
        self._with_times, self._ranges = with_times, model.description.range_shares
        self._shape, self._shares = model.description.architecture, model.description.alone_shares
        self._networks = model.networks

    def __call__(self, cases: Inputs) -> Forecast:
        return self.read(self.outputs(cases))

    def outputs(self, cases: Inputs) -> list[Singles]:
        """Of each network."""
        return [network(cases) for network in self._networks]

    def outputs_at(self, cases: Inputs, *, every_prefix: bool) -> list[Singles]:
        """The same for any number of cases, perhaps at their last events only."""
        width = sum(self._shape.heads.values())
        parts = [[np.empty((0, width), np.float32)] * len(self._networks)]
        for batch in cases.batches():
            rows = slice(None) if every_prefix else batch.offsets[1:] - 1
            parts.append([outputs[rows] for outputs in self.outputs(batch)])
        return [np.vstack(of_network) for of_network in zip(*parts, strict=True)]

    def read(self, outputs: list[Singles], standing: Standing | None = None) -> Forecast:
        shape = self._shape
        waited = np.zeros(len(outputs[0])) if standing is None else standing.waited
        members = [softmax(one[:, shape.columns[NEXT_ACTIVITY]]) for one in outputs]
        durations = {head: self._durations(head, outputs) for head in TIMES}
        if standing is not None:
            _take_into_account(standing, members, durations[NEXT_TIME])
        chances = self._mixed(NEXT_ACTIVITY, members)
        choices = likeliest(chances, shape.other)
        times, bins = {}, {}
        if durations[NEXT_TIME]:
            bins = self._bins(durations, members, choices, waited)
            times = self.times(bins, choices, waited)
        elif self._with_times:
            times = self._medians(outputs[0])
        columns = shape.columns.get(OUTCOMES, slice(0))
        outcomes = self._mixed(OUTCOMES, (sigmoid(one[:, columns]) for one in outputs))
        return Forecast(chances, choices, times, outcomes, bins)

    def _durations(self, head: str, outputs: list[Singles]) -> list[Durations]:
        return [
            Durations.of(head, self._shape, one, network.parts["given.shift"])
            for one, network in zip(outputs, self._networks, strict=True)
            if self._with_times and self._shape.has_distributions
        ]

    def _bins(
        self,
        durations: dict[str, list[Durations]],
        members: list[Singles],
        choices: Indices,
        waited: Seconds,
    ) -> dict[str, Singles]:
        chosen = np.zeros_like(members[0])
        chosen[np.arange(len(choices)), choices] = 1
        bins = {}
        for head, classes in {NEXT_TIME: [chosen] * len(members), REMAINING_TIME: members}.items():
            pairs = zip(durations[head], classes, strict=True)
            bins[head] = self._mixed(head, (one.mixture(of, waited) for one, of in pairs))
        return bins

    def times(
        self, bins: dict[str, Singles], choices: Indices, waited: Seconds
    ) -> dict[str, Seconds]:
        ranges = {head: self._ranges.get(head, RANGE) for head in TIMES}
        to_next, to_end = (
            quantiles(bins[head], (low, 0.5, high), waited) for head, (low, high) in ranges.items()
        )
        # A case ends no sooner than its next event, and at once if it has none.
        to_end = np.maximum(to_end, to_next)
        to_end[choices == self._shape.end, :HIGH] = 0
        return {NEXT_TIME: to_next, REMAINING_TIME: to_end}

    def _medians(self, outputs: Singles) -> dict[str, Seconds]:
        """The heads of format 1 give no range."""
        times, least = {}, np.zeros(len(outputs))
        for head in TIMES if NEXT_TIME in self._shape.heads else ():
            least = np.maximum(least, from_scale(outputs[:, self._shape.columns[head].start]))
            times[head] = least[:, None] * [np.nan, 1, np.nan]
        return times

    def _mixed(self, head: str, members: Iterable[Singles]) -> Singles:
        joined, *alone = members
        share = np.float32(self._shares.get(head, 0))
        return (1 - share) * joined + share * alone[0] if alone else joined


def likeliest(chances: Singles, other: int) -> Indices:
    best = chances[:, :other].argmax(axis=1)
    ends = chances[:, other + 1] > chances[np.arange(len(best)), best]
    return np.where(ends, other + 1, best)


def _take_into_account(standing: Standing, members: list[Singles], waits: list[Durations]) -> None:
    """By Bayes' rule: a silence speaks against the steps that come soon, and for the end."""
    rows = np.flatnonzero(standing.waited > 0)
    for chances, wait in zip(members, waits, strict=False):
        chances[rows, :-1] *= wait.chance_of_outlasting(rows, standing.waited[rows])[:, :-1]
        chances[standing.goes_on, -1] = 0
        chances /= chances.sum(axis=1, keepdims=True)
