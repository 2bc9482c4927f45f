"""Quick hashes of 64 bits. Among ten million traces, two collide in one log of 300,000."""

import numpy as np
from numpy.typing import NDArray

from fedpm_shared.arrays import Ints, Longs
from fedpm_shared.kernel import kernel


def distinct_traces(offsets: Longs, codes: Ints) -> tuple[NDArray[np.uint64], Longs, Longs]:
    """Their fingerprints in order, an example of each, and which of them each trace is."""
    prints, numbers = np.unique(fingerprints(offsets, codes), return_inverse=True)
    examples = np.empty(len(prints), np.int64)
    examples[numbers] = np.arange(len(numbers))
    return prints, examples, numbers


def fingerprints(offsets: Longs, codes: Ints) -> NDArray[np.uint64]:
    prints = np.zeros(len(offsets) - 1, np.uint64)
    _fold(offsets, np.require(codes, np.int32, ["C", "W"]), prints)
    return prints


@kernel
def mixed(bits: np.uint64) -> np.uint64:
    """The finalizer of SplitMix64: each bit of the result depends on every given one."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@kernel
def _fold(offsets: Longs, codes: Ints, prints: NDArray[np.uint64]) -> None:
    for case in range(len(prints)):
        for event in range(offsets[case], offsets[case + 1]):
            prints[case] = mixed(prints[case] + np.uint64(codes[event] + 2))
