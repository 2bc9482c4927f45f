"""Ending long work that nobody wants any more. Each long loop calls `stop_if_asked`."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_ASKED: ContextVar[threading.Event | None] = ContextVar("asked_to_stop", default=None)


class StoppedError(Exception):
    """Unwinds the work on a job that is over."""


@contextmanager
def stoppable(asked: threading.Event) -> Iterator[None]:
    """The block raises StoppedError soon after another thread sets `asked`."""
    with _ASKED.set(asked):
        yield


def stop_if_asked() -> None:
    if (asked := _ASKED.get()) is not None and asked.is_set():
        raise StoppedError
