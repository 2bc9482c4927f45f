"""The arrays that the algorithms work on."""

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int32]
Longs = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Records = NDArray[np.void]

NONE = -1
"""No state, no transition, or an activity that the model does not know."""
