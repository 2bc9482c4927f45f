"""How the inner loops of discovery are compiled, and the arrays that they work on."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int32]
Longs = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Records = NDArray[np.void]

NONE = -1
"""No state, no transition, or an activity that the model does not know."""

Function = TypeVar("Function", bound=Callable[..., object])


def kernel(function: Function) -> Function:
    """Kernels allocate nothing, so they do without numba's reference counting, which would cost
    more than their arithmetic."""
    lean: dict[str, Any] = {"_nrt": False, "no_cfunc_wrapper": True}
    return cast(Function, numba.jit(cache=True, nogil=True, error_model="numpy", **lean)(function))


wide = cast(Callable[[object], int], np.int64)
"""Widens an integer, so that a kernel is compiled for one type only. `int` does not."""
