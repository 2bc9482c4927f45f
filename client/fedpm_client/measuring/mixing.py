"""A quick hash for kernels."""

import numpy as np

from fedpm_shared.kernel import kernel


@kernel
def mixed(bits: np.uint64) -> np.uint64:
    """The finalizer of SplitMix64: each bit of the result depends on every given one."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))
