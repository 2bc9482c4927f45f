"""Log records as the command line's messages."""

import logging
from contextlib import suppress
from typing import override

lazy from fedpm.console import say


class Messages(logging.Handler):
    """Shows log records on standard error, where a terminal cannot mistake them for commands."""

    @override
    def emit(self, record: logging.LogRecord) -> None:
        # The output may go to the very disk that is full.
        with suppress(OSError):
            say(self.format(record))
