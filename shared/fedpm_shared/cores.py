"""Using several cores. Kernels and torch release the interpreter's lock, so threads will do."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from itertools import chain, islice

_LIMIT = "POLARS_MAX_THREADS"
"""polars reads it when it first works, so one variable limits both it and fedpm."""


def limit_cores(most: int | None) -> None:
    if most is not None:
        os.environ[_LIMIT] = str(min(most, available_cores()))


def available_cores() -> int:
    return int(os.environ.get(_LIMIT) or os.process_cpu_count() or 1)


def side_by_side[Item, Made](work: Callable[[Item], Made], items: Iterable[Item]) -> list[Made]:
    """What `work` makes of each item, in their order. The items are drawn on this thread."""
    items = iter(items)
    first = list(islice(items, 2))
    if len(first) < 2 or available_cores() == 1:
        return list(map(work, chain(first, items)))
    # The context holds the request to stop.
    context = copy_context()
    with ThreadPoolExecutor(available_cores()) as threads:
        return list(threads.map(lambda item: context.copy().run(work, item), chain(first, items)))
