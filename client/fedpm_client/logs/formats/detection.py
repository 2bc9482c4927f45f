"""Telling a file's format from its first bytes, and reading it."""

import re

from fedpm_client.logs.formats import xml_text
from fedpm_client.logs.formats.delimited import read_delimited
from fedpm_client.logs.formats.files import LogFile
from fedpm_client.logs.formats.parquet import PARQUET, ParquetReader
from fedpm_client.logs.formats.workbooks import read_workbook
from fedpm_client.logs.formats.xes import read_xes
from fedpm_client.logs.log_builder import LogBuilder
from fedpm_client.logs.ocel.documents import read_json, read_xml
from fedpm_client.logs.ocel.flattening import flatten
lazy from fedpm_client.logs.databases.tables import read_database

_JSON = re.compile(rb'[\xef\xbb\xbf\xff\xfe\s]*(?:\[\s*)?\{\s*["}]')
_OCEL_PARTS = re.compile(rb"<(?:\w+:)?(?:(trace)|object-types|event-types|objects|events)[\s/>]")


def read_file(file: LogFile, builder: LogBuilder, parquet: ParquetReader) -> None:
    # Without its zeros, the head of UTF-16 or UTF-32 shows the same marks.
    text = file.head.replace(b"\0", b"")
    if file.is_workbook:
        read_workbook(file, builder)
    elif file.is_database:
        read_database(file, builder)
    elif file.head.startswith(PARQUET):
        parquet.read(file, builder)
    elif _JSON.match(text):
        flatten(read_json(file), "JSON", builder)
    elif not xml_text.is_xml(file.head):
        read_delimited(file, builder)
    else:
        encoding = builder.options.encoding or xml_text.declared_encoding(file)
        if (part := _OCEL_PARTS.search(re.sub(rb"(?s)<!--.*?(?:-->|$)", b"", text))) and not part[
            1
        ]:
            flatten(read_xml(file, encoding), "XML", builder)
        else:
            read_xes(file, encoding, builder)
    if file.packing:
        builder.notes.settings["format"] += f", in {file.packing}"
