"""Reading a log from Python."""

from collections.abc import Sequence

from fedpm.keywords import with_keywords
from fedpm_client.logs import reading
from fedpm_client.logs.raw import RawLog
from fedpm_shared.settings.reading import ReadOptions


@with_keywords(ReadOptions)
def read_log(log: object, *, attributes: Sequence[str] = (), **options: object) -> RawLog:
    """Read a log once, for use in several calls.

    `log` is a file, a folder, `"-"` for standard input, a database's URL, a pandas or polars frame,
    a pm4py log, a list of event dicts, or a list of any of these that together make one log.

    This is also how to give each site reading options of its own, such as `case="Ticket"`.
    `attributes` are further columns to keep, for `ties` or for `personalize`.
    """
    return reading.read_log(log, ReadOptions.parse(options), attributes)
