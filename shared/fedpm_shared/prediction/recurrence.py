"""A GRU layer's walk along whole traces, and its gradient.

Events lie case by case, with no padding. On a CPU, torch's own GRU spends most of its time
dispatching a dozen small operations for each step, so there the walk is a numba kernel.
"""

from functools import cached_property

import numpy as np
from numba import njit
from numpy.typing import NDArray

Singles = NDArray[np.float32]
"""Floats of single precision."""
Indices = NDArray[np.int64]

kernel = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
_ONE, _HALF, _SATURATED = np.float32(1), np.float32(0.5), np.float32(6.3)
_RESET, _UPDATE, _NEW, _CARRIED = range(4)
_BAND = 16


def schedule(offsets: Indices) -> tuple[Indices, Indices]:
    """Each case's first event, longest case first, and how many cases last to each step."""
    lengths = offsets[1:] - offsets[:-1]
    active = np.bincount(lengths)[:0:-1].cumsum()[::-1].copy()
    return offsets[np.argsort(-lengths, kind="stable")], active


class Walk:
    """`gates` is the input's part of the three gates, and `weight` and `bias` give the previous
    state's part."""

    def __init__(self, gates: Singles, weight: Singles, bias: Singles, offsets: Indices) -> None:
        events, width = len(gates), len(weight)
        self.states = np.empty((events, width), np.float32)
        """The state after each event."""
        self._weight, self._offsets, self._schedule = weight, offsets, schedule(offsets)
        self._trail = np.empty((events, 4, width), np.float32)
        given = gates.reshape(events, 3, width), weight, bias.reshape(3, width), *self._schedule
        _forward(*given, self.states, self._trail)

    @cached_property
    def previous(self) -> Singles:
        """The state before each event."""
        previous = np.empty_like(self.states)
        previous[1:] = self.states[:-1]
        previous[self._offsets[:-1]] = 0
        return previous

    def gradients(self, by_state: Singles) -> Singles:
        """By the input's part of the gates, and by the previous state's part."""
        events, width = self.states.shape
        gradients = np.empty((2, events, 3, width), np.float32)
        given = by_state, self._weight.T.copy(), *self._schedule, self.previous, self._trail
        _backward(*given, *gradients)
        return gradients.reshape(2, events, 3 * width)


@kernel
def multiply(left: Singles, right: Singles, product: Singles) -> None:
    """A matrix product for few rows, on which BLAS spends most of its time repacking `right`.
    A band of `right` stays in the cache while every row passes over it."""
    product[:] = 0
    banded = len(right) - len(right) % _BAND
    for first in range(0, banded, _BAND):
        band = right[first : first + _BAND]
        for row in range(len(left)):
            factors, totals = left[row, first : first + _BAND], product[row]
            for column in range(len(totals)):
                total = totals[column]
                for inner in range(_BAND):
                    total += factors[inner] * band[inner, column]
                totals[column] = total
    for inner in range(banded, len(right)):
        for row in range(len(left)):
            for column in range(right.shape[1]):
                product[row, column] += left[row, inner] * right[inner, column]


@kernel
def affine(inputs: Singles, weight: Singles, bias: Singles, outputs: Singles) -> None:
    """`inputs @ weight + bias`, on this thread alone."""
    for first in range(0, len(inputs), _BAND):
        rows = outputs[first : first + _BAND]
        multiply(inputs[first : first + _BAND], weight, rows)
        for row in rows:
            for column in range(len(bias)):
                row[column] += bias[column]


@kernel
def _tanh(value: np.float32) -> np.float32:
    """Lambert's continued fraction, within 1e-5. Unlike libm's tanh, it vectorizes."""
    x = min(max(value, -_SATURATED), _SATURATED)
    square, single = x * x, np.float32
    above = (square + single(990)) * square + single(135135)
    above = (above * square + single(4729725)) * square + single(34459425)
    below = (single(45) * square + single(13860)) * square + single(945945)
    below = (below * square + single(16216200)) * square + single(34459425)
    return x * above / below


@kernel
def _forward(
    gates: Singles,
    weight: Singles,
    bias: Singles,
    starts: Indices,
    active: Indices,
    states: Singles,
    trail: Singles,
) -> None:
    """Fill `states`, and leave in `trail` what the gradient needs."""
    width = weight.shape[0]
    state = np.zeros((len(starts), width), np.float32)
    product = np.empty((len(starts), 3 * width), np.float32)
    by_gate = product.reshape(len(starts), 3, width)
    for step, cases in enumerate(active):
        multiply(state[:cases], weight, product[:cases])
        for case in range(cases):
            event = starts[case] + step
            given, carried, kept = gates[event], by_gate[case], trail[event]
            for gate in range(3):
                for unit in range(width):
                    carried[gate, unit] += bias[gate, unit]
            for gate in (_RESET, _UPDATE):
                for unit in range(width):
                    total = given[gate, unit] + carried[gate, unit]
                    kept[gate, unit] = _HALF + _HALF * _tanh(_HALF * total)
            for unit in range(width):
                kept[_NEW, unit] = _tanh(
                    given[_NEW, unit] + kept[_RESET, unit] * carried[_NEW, unit]
                )
            for unit in range(width):
                kept[_CARRIED, unit] = carried[_NEW, unit]
            for unit in range(width):
                new = kept[_NEW, unit]
                state[case, unit] = new + kept[_UPDATE, unit] * (state[case, unit] - new)
                states[event, unit] = state[case, unit]


@kernel
def _backward(
    by_state: Singles,
    transposed: Singles,
    starts: Indices,
    active: Indices,
    previous: Singles,
    trail: Singles,
    by_gates: Singles,
    by_hidden: Singles,
) -> None:
    """Fill in the gradients by the input's and by the previous state's part of the gates."""
    width = transposed.shape[1]
    by_later = np.zeros((len(starts), width), np.float32)
    through_gates = np.zeros((len(starts), width), np.float32)
    by_product = np.empty((len(starts), 3 * width), np.float32)
    by_carried = by_product.reshape(len(starts), 3, width)
    for step in range(len(active) - 1, -1, -1):
        cases = active[step]
        for case in range(cases):
            event = starts[case] + step
            kept, by_given, later = trail[event], by_gates[event], by_later[case]
            for unit in range(width):
                later[unit] += by_state[event, unit] + through_gates[case, unit]
            for unit in range(width):
                update, new = kept[_UPDATE, unit], kept[_NEW, unit]
                by_given[_NEW, unit] = later[unit] * (_ONE - update) * (_ONE - new * new)
            for unit in range(width):
                update, change = kept[_UPDATE, unit], previous[event, unit] - kept[_NEW, unit]
                by_given[_UPDATE, unit] = later[unit] * change * update * (_ONE - update)
                later[unit] *= update
            for unit in range(width):
                reset, carried = kept[_RESET, unit], kept[_CARRIED, unit]
                by_given[_RESET, unit] = by_given[_NEW, unit] * carried * reset * (_ONE - reset)
            for gate in range(3):
                for unit in range(width):
                    scale = kept[_RESET, unit] if gate == _NEW else _ONE
                    by_carried[case, gate, unit] = by_given[gate, unit] * scale
                    by_hidden[event, gate, unit] = by_given[gate, unit] * scale
        multiply(by_product[:cases], transposed, through_gates[:cases])
