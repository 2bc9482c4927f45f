"""Running a coordinator or a site in the foreground, until it is told to stop."""

import logging
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from fedpm.cli.console import say


class _Lines(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(self.format(record))


@contextmanager
def until_stopped() -> Iterator[None]:
    """Log to standard error. Ctrl-C and SIGTERM both end the block, and neither is an error."""
    handler = _Lines()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    logger = logging.getLogger("fedpm")
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    logger.propagate = False
    # A shell starts a background command with SIGINT ignored.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        yield
    logger.info("Stopped.")
