"""Using several cores. Kernels and torch release the interpreter's lock, so threads will do."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context


def available_cores() -> int:
    return os.process_cpu_count() or 1


def side_by_side[Item, Made](work: Callable[[Item], Made], items: Iterable[Item]) -> list[Made]:
    """What `work` makes of each item, in their order. The items are drawn on this thread."""
    # The context holds the request to stop.
    context = copy_context()
    with ThreadPoolExecutor(available_cores()) as threads:
        return list(threads.map(lambda item: context.copy().run(work, item), items))
