"""How the inner loops are compiled."""

from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np


def kernel[Function: Callable[..., object]](function: Function) -> Function:
    """Kernels allocate nothing, so they do without numba's reference counting, which would cost
    more than their arithmetic."""
    lean: dict[str, Any] = {"_nrt": False, "no_cfunc_wrapper": True}
    return cast(Function, numba.jit(cache=True, nogil=True, error_model="numpy", **lean)(function))


wide = cast(Callable[[object], int], np.int64)
"""Widens an integer, so that a kernel is compiled for one type only. `int` does not."""
