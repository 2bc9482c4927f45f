"""Where the arithmetic runs."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

import scipy.linalg.cython_blas  # noqa: F401  (the kernels' BLAS, loaded so that it can be limited)
import torch
from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
_limits = ExitStack()
_users = 0


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


@contextmanager
def one_thread() -> Iterator[None]:
    """Keep torch and BLAS on the calling thread. These matrices are too small to share out, and
    sums must not depend on the number of cores. The limits are global to the process, so the
    last site to leave restores them."""
    global _users
    with _lock:
        if not _users:
            _limits.callback(torch.set_num_threads, torch.get_num_threads())
            _limits.enter_context(_blas().limit(limits=1))
        _users += 1
        torch.set_num_threads(1)
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limits.close()


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
