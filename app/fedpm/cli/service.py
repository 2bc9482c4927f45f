"""Running a coordinator or a site in the foreground, until it is told to stop."""

import logging
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from fedpm.cli.messages import Messages


@contextmanager
def until_stopped() -> Iterator[None]:
    """Log to standard error. Ctrl-C and SIGTERM both end the block, and neither is an error."""
    handler = Messages()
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
