"""The one way in for every kind of log."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path

import polars as pl

from fedpm_client.logs.cases.completion import deciding_attribute
from fedpm_client.logs.formats import frames
from fedpm_client.logs.formats.delimited import read_delimited
from fedpm_client.logs.formats.files import LogFile
from fedpm_client.logs.formats.markup import is_xml
from fedpm_client.logs.formats.traces import read_pm4py
from fedpm_client.logs.formats.workbooks import read_workbook
from fedpm_client.logs.formats.xes import read_xes
from fedpm_client.logs.log_builder import LogBuilder
from fedpm_client.logs.raw import RawLog
from fedpm_client.logs.rename_table import read_renaming
from fedpm_shared.errors import InputError
from fedpm_shared.settings.base import option
from fedpm_shared.settings.reading import ReadOptions


def read_log(
    source: object, options: ReadOptions, attributes: Sequence[str] = (), *, warn: bool = True
) -> RawLog:
    """Read a file, a pandas or polars frame or a pm4py log, and keep these `attributes` of its
    events or cases as text. A file's format is told from its content. With `warn`, what
    was skipped or assumed is also logged.

    What the options leave open is worked out on the way, into the log's `plan`. Given as
    `options`, that plan reads other events in the same way."""
    if isinstance(source, RawLog):
        return _already_read(source, options).with_attributes(attributes)
    deciding = deciding_attribute(options.complete_when)
    attributes = list(dict.fromkeys([*attributes, *filter(None, [deciding])]))
    renaming = read_renaming(options.rename) if options.rename else {}
    if isinstance(source, str | PathLike):
        file = LogFile(Path(source).expanduser())
        builder = LogBuilder(str(source), options, attributes)
        _read_file(file, builder)
        source = file.path.absolute()
    else:
        builder = _read_object(source, options, attributes)
    log = builder.build(renaming)
    for note in log.reading.notes if warn else ():
        logging.getLogger("fedpm").warning("%s: %s", log.reading.source, note)
    return replace(log, reread=partial(read_log, source, warn=False))


def _already_read(log: RawLog, options: ReadOptions) -> RawLog:
    """Options that are given with a log that was read already must not be ignored."""
    given = {name: getattr(options, name) for name in options.model_fields_set}
    changed = {name: value for name, value in given.items() if value != getattr(log.options, name)}
    if not changed:
        return log
    if log.reread is None:
        raise InputError(f"Give {', '.join(map(option, changed))} when the log is first read.")
    return log.reread(log.options.model_copy(update=changed), log.log.attributes.columns)


def _read_file(file: LogFile, builder: LogBuilder) -> None:
    if file.is_workbook:
        read_workbook(file, builder)
    elif file.head.startswith(frames.PARQUET):
        frames.read_parquet(file, builder)
    elif is_xml(file.head):
        read_xes(file, builder)
    else:
        read_delimited(file, builder)
    if file.packing:
        builder.settings["format"] += f", in {file.packing}"


def _read_object(source: object, options: ReadOptions, attributes: Sequence[str]) -> LogBuilder:
    """pandas and pm4py are slow to import, so their objects are known by what they offer."""
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        frames.read_polars(source, builder := LogBuilder("DataFrame", options, attributes))
    elif hasattr(source, "iloc") and hasattr(source, "columns"):
        frames.read_pandas(source, builder := LogBuilder("DataFrame", options, attributes))
    elif hasattr(source, "classifiers"):
        read_pm4py(source, builder := LogBuilder("pm4py EventLog", options, attributes))
    else:
        raise InputError(
            "A log is a path, a pandas or polars frame or a pm4py log, "
            f"and not {type(source).__name__}."
        )
    return builder
