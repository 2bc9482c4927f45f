"""Using several cores. Kernels and torch release the interpreter's lock, so threads will do."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import cache
from itertools import chain, islice
from threading import Semaphore

_LIMIT = "POLARS_MAX_THREADS"
"""polars reads it when it first works, so one variable limits both it and fedpm."""
_AHEAD = 8
"""Items drawn for each core before the earliest is done."""
_has_a_core = ContextVar("has_a_core", default=False)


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
    context, cores = copy_context(), _cores(available_cores())

    def on_a_core(item: Item) -> Made:
        with cores:
            _has_a_core.set(True)
            return work(item)

    with _lending_mine(cores), ThreadPoolExecutor(available_cores()) as threads:
        made = threads.map(
            lambda item: context.copy().run(on_a_core, item),
            chain(first, items),
            buffersize=_AHEAD * available_cores(),
        )
        return list(made)


@cache
def _cores(count: int) -> Semaphore:
    """Shared by all callers. More threads than cores would spend their time passing the lock."""
    return Semaphore(count)


@contextmanager
def _lending_mine(cores: Semaphore) -> Iterator[None]:
    """Work that shares itself out must not keep a core while it waits."""
    if is_mine := _has_a_core.get():
        cores.release()
    try:
        yield
    finally:
        if is_mine:
            cores.acquire()
