"""A column such as End Time that turns out to be the end of each case, and not of each event."""

from collections.abc import Callable
from dataclasses import replace

from fedpm_client.logs.formats.columns import NONE
from fedpm_client.logs.log import EventLog
from fedpm_client.logs.log_builder import LogBuilder
from fedpm_client.logs.names import quoted
from fedpm_client.logs.raw import RawLog
from fedpm_shared.errors import InputError


def with_times_of_events(raw: RawLog, builder: LogBuilder, reread: Callable[..., RawLog]) -> RawLog:
    """The log as it is, or read again by another column if only that one varies within cases."""
    if not builder.other_times or not raw.log.ties().any():
        return raw
    # An open case has no end, so its events are at their starts and do vary.
    if (steps := _steps_in_time(raw.log)) > builder.placed_at_start:
        return raw
    fault = f"{quoted(raw.reading.settings['timestamp'])} is the same for all events of a case"
    for column, has_usual_name in builder.other_times.items():
        try:
            other = reread(timestamp=column, start_timestamp=NONE)
        except InputError as error:
            if has_usual_name:
                raise InputError(f"{fault}, so {quoted(column)} was tried. {error}") from None
            continue
        if _steps_in_time(other.log) <= steps:
            continue
        if not has_usual_name:
            raise InputError(
                f"In {raw.reading.source}, {fault}, and {quoted(column)} is not. Name the column "
                "of the events' times with --timestamp."
            )
        notes = (*other.reading.notes, f"{fault}, so times are taken from {quoted(column)}.")
        return replace(other, reading=replace(other.reading, notes=notes))
    return raw


def _steps_in_time(log: EventLog) -> int:
    if log.times is None:
        return 0
    later = log.times[1:] > log.times[:-1]
    later[log.offsets[1:-1] - 1] = False
    return int(later.sum())
