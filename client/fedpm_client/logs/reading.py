"""The one way in for every kind of log."""

import logging
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from fedpm_client.logs.cases.completion import deciding_attribute
from fedpm_client.logs.databases.address import Address
from fedpm_client.logs.formats import frames
from fedpm_client.logs.formats.detection import read_file
from fedpm_client.logs.formats.files import LogFile
from fedpm_client.logs.formats.parquet import ParquetReader
from fedpm_client.logs.formats.rename_table import read_renaming
from fedpm_client.logs.formats.traces import read_pm4py
from fedpm_client.logs.log_builder import LogBuilder
from fedpm_client.logs.names import listed
from fedpm_client.logs.raw import RawLog
from fedpm_client.logs.sources import Stream, absolute, held, is_events, parts_of, source_name
from fedpm_client.logs.times.case_ends import with_times_of_events
from fedpm_shared.errors import InputError
from fedpm_shared.settings.base import option
from fedpm_shared.settings.reading import ReadingPlan, ReadOptions
lazy from fedpm_client.logs.databases.tables import read_database


def read_log(
    source: object, options: ReadOptions, attributes: Sequence[str] = (), *, warn: bool = True
) -> RawLog:
    """Read a file, a folder, `-` for standard input, a database's URL, a pandas or polars frame,
    a pm4py log, a list of event dicts, or a list of any of these that make one log. These
    `attributes` of its events or cases are kept as text. A file's format is told from its
    content. With `warn`, what was skipped or assumed is also logged.

    What the options leave open is worked out on the way, into the log's `plan`. Given as
    `options`, that plan reads other events in the same way."""
    if isinstance(source, RawLog):
        return _already_read(source, options).with_attributes(attributes)
    deciding = deciding_attribute(options.complete_when)
    attributes = list(dict.fromkeys([*attributes, *filter(None, [deciding])]))
    source = held(source)
    if (options.table or options.query) and not is_database(source):
        raise InputError(f"{source_name(source)} is no database. Drop --table and --query.")
    log = _read(source, ReadingPlan.of(options), attributes)
    for note in log.reading.notes if warn else ():
        logging.getLogger("fedpm").warning("%s: %s", log.reading.source, note)
    return replace(log, options=options, reread=partial(read_log, absolute(source), warn=False))


def is_database(source: object) -> bool:
    """Whether a source that is `held` has a part to which --table and --query apply."""
    if isinstance(source, RawLog):
        return bool(source.options.table or source.options.query)
    return any(
        isinstance(part, Address) or (isinstance(part, Path | Stream) and LogFile(part).is_database)
        for part in parts_of(source)[0]
    )


def _already_read(log: RawLog, options: ReadOptions) -> RawLog:
    """Options that are given with a log that was read already must not be ignored."""
    used = ReadingPlan.of(log.options)
    changed = {n: value for n, value in options.given().items() if value != getattr(used, n)}
    if changed.items() <= log.plan.model_dump(exclude_none=True).items():
        return log
    if log.reread is None:
        raise InputError(f"Give {', '.join(map(option, changed))} when the log is first read.")
    return log.reread(ReadingPlan.of(used, **changed), log.log.attributes.columns)


def _read(source: object, plan: ReadingPlan, attributes: Sequence[str]) -> RawLog:
    """A few mistakes show only once all is read, and take a second reading."""
    builder = _read_parts(source, plan, attributes)
    if builder.clocks.misread:
        return _read(source, ReadingPlan.of(plan, clock_digits=builder.clocks.digits), attributes)
    log = builder.build()
    return with_times_of_events(
        log, builder, lambda **other: _read(source, ReadingPlan.of(plan, **other), attributes)
    )


def _read_parts(source: object, plan: ReadingPlan, attributes: Sequence[str]) -> LogBuilder:
    builder = LogBuilder(source_name(source), plan, attributes, read_renaming(plan))
    parts, others = parts_of(source)
    if len(parts) > 1:
        builder.notes.settings["files"] = f"{len(parts):,}"
    builder.notes.count(len(others), "file", f"of another kind: skipped ({listed(others)})")
    with closing(ParquetReader()) as parquet:
        for part in parts:
            builder.begin(str(part) if isinstance(part, Address) else source_name(part))
            if isinstance(part, Path | Stream):
                read_file(LogFile(part), builder, parquet)
            else:
                _read_object(part, builder)
    return builder


def _read_object(source: Any, builder: LogBuilder) -> None:
    """pandas and pm4py are slow to import, so their objects are known by what they offer."""
    if is_events(source):
        frames.read_events(source, builder)
    elif isinstance(source, Address):
        read_database(source, builder)
    elif isinstance(source, pl.DataFrame | pl.LazyFrame):
        frames.read_polars(source, builder)
    elif hasattr(source, "iloc") and hasattr(source, "columns"):
        frames.read_pandas(source, builder)
    elif hasattr(source, "classifiers"):
        read_pm4py(source, builder)
    elif hasattr(source, "get_extended_table"):
        frames.read_pandas(source.get_extended_table(), builder)
    else:
        raise InputError(
            "A log is a path, a database's URL, a pandas or polars frame, a pm4py log, or a list "
            f"of these or of event dicts, and not {type(source).__name__}."
        )
