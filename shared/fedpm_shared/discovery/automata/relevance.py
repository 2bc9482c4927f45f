"""Entropic relevance (Polyvyanyy, Moffat and García-Bañuelos, 2020): the bits a case that it
takes to write a log down with a model's help."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from fedpm_shared.arrays import NONE, Flags, Floats, Ints, Longs
from fedpm_shared.discovery.automata.dffa import Dffa
from fedpm_shared.discovery.automata.traces import Traces
from fedpm_shared.kernel import kernel

Background = Literal["uniform", "zero-order", "restricted"]


@dataclass(frozen=True)
class RelevanceTerms:
    """The terms of relevance. Under the uniform background they add up over sites."""

    cases: float
    fitting: float
    bits: float

    @property
    def coverage(self) -> float:
        return self.fitting / self.cases

    @property
    def relevance(self) -> float:
        shares = (self.coverage, 1 - self.coverage)
        selector = -sum(share * math.log2(share) for share in shares if share > 0)
        return selector + self.bits / self.cases


@dataclass(frozen=True, eq=False)
class Replay:
    """How far each trace gets in a model."""

    bits: Floats
    """Infinite for a trace that does not fit."""
    followed: Longs
    """The number of its events that the model can follow."""
    states: Longs
    """The state that those events lead to."""

    @property
    def fits(self) -> Flags:
        return np.isfinite(self.bits)


def replay(model: Dffa, traces: Traces) -> Replay:
    labels = model.labels_in(traces.activities)
    steps = np.lexsort((labels, model.sources))
    steps = steps[labels[steps] != NONE]
    first = np.searchsorted(model.sources[steps], np.arange(model.states + 1))
    with np.errstate(divide="ignore"):
        step_bits = -np.log2(model.probabilities[steps])
        stop_bits = -np.log2(model.stops / model.visits)
    bits, (followed, states) = np.zeros(len(traces)), np.zeros((2, len(traces)), np.int64)
    automaton = (first, labels[steps], model.targets[steps], step_bits)
    _follow(automaton, traces.offsets, traces.codes, bits, followed, states)
    bits = np.where(followed == traces.lengths, bits + stop_bits[states], np.inf)
    return Replay(bits, followed, states)


def relevance_terms(model: Dffa, traces: Traces) -> RelevanceTerms:
    """Under the uniform background, over the activities of `traces`."""
    replayed = replay(model, traces)
    return add_up(traces, replayed.fits, np.where(replayed.fits, replayed.bits, uniform(traces)))


def add_up(traces: Traces, fits: Flags, bits: Floats, prelude: float = 0) -> RelevanceTerms:
    fitting = int(traces.weights[fits].sum())
    return RelevanceTerms(traces.cases, fitting, float((traces.weights * bits).sum()) + prelude)


def uniform(traces: Traces, alphabet: int | None = None) -> Floats:
    """What each trace costs when every activity and the end mark are equally likely."""
    symbol_bits = math.log2((alphabet or len(traces.activities)) + 1)
    return (traces.lengths + 1).astype(np.float64) * symbol_bits


def zero_order(traces: Traces, counted: Flags) -> tuple[Floats, float]:
    """What each of the `counted` traces costs under their frequencies of activities and end
    marks, and the prelude that transmits those frequencies."""
    weights = traces.weights * counted
    counts = np.bincount(traces.codes, np.repeat(weights, traces.lengths), len(traces.activities))
    counts = np.append(counts, weights.sum())
    symbol_bits = np.log2(max(counts.sum(), 1) / np.maximum(counts, 1))
    owners = np.repeat(np.arange(len(traces)), traces.lengths)
    bits = np.bincount(owners, symbol_bits[traces.codes], len(traces)) + symbol_bits[-1]
    return bits, float((2 * np.floor(np.log2(counts + 1)) + 1).sum())


@kernel
def _follow(
    automaton: tuple[Longs, Ints, Ints, Floats],
    offsets: Longs,
    codes: Ints,
    bits: Floats,
    followed: Longs,
    states: Longs,
) -> None:
    """The transitions of state q are `first[q]:first[q + 1]`, in order of label."""
    first, labels, targets, step_bits = automaton
    for trace in range(len(bits)):
        for event in range(offsets[trace], offsets[trace + 1]):
            step, end = first[states[trace]], first[states[trace] + 1]
            while step < end and labels[step] < codes[event]:
                step += 1
            if step == end or labels[step] != codes[event]:
                break
            bits[trace] += step_bits[step]
            followed[trace] += 1
            states[trace] = targets[step]
