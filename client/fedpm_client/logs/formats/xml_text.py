"""An XML file as blocks of text that are known to be well-formed."""

import codecs
import re
from collections.abc import Generator

from lxml import etree

from fedpm_client.logs.formats.files import MAX_FIELD_CHARACTERS, LogFile
from fedpm_shared.errors import InputError

BLOCK_CHARACTERS = 2**20
_FIRST_BLOCK = 2**15
"""Small, so that its reader warms up while the next is checked."""

_BYTE_ORDERS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
    b"<\0": "utf-16-le",
    b"\0<": "utf-16-be",
}
_DECLARED = re.compile(rb"""\s*<\?xml[^>]*?encoding\s*=\s*["']([\w.:-]+)""")
_ASIDES = re.compile(
    rb"<(?:!--.*?-->|!\[CDATA\[.*?\]\]>|\?.*?\?>|!DOCTYPE\s+[\w:]+\s*>|(?P<unfinished>[!?].*))",
    re.DOTALL,
)


def is_xml(head: bytes) -> bool:
    return head.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"<")


def declared_encoding(file: LogFile) -> str:
    for mark, encoding in _BYTE_ORDERS.items():
        if file.head.startswith(mark):
            return encoding
    name = found[1].decode() if (found := _DECLARED.match(file.head)) else "utf-8"
    try:
        # .NET declares UTF-16 in files that it then saves as UTF-8.
        return name.lower() if "<".encode(name) == b"<" else "utf-8"
    except LookupError, UnicodeError:
        raise InputError(
            f"{file.name} declares the unknown encoding {name!r}. Name it with --encoding."
        ) from None


def well_formed_text(file: LogFile, encoding: str, target: object) -> Generator[bytes]:
    """The file in UTF-8 with only its tags and text, in blocks that end before a tag. `target`
    is that of the parser which checks it."""
    parser = etree.XMLParser(target=target, encoding="utf-8", resolve_entities="internal")
    with file.open_text(encoding) as text:
        rest = b""
        data = text.read(min(BLOCK_CHARACTERS, _FIRST_BLOCK)).lstrip("\ufeff \t\n").encode()
        try:
            while data:
                block, rest = _without_asides(rest + data)
                if rest.startswith(b"<!DOCTYPE") and b">" in rest:
                    raise InputError(
                        f"{file.name} defines XML entities or a DTD, which are refused. "
                        "Remove its DOCTYPE."
                    )
                if len(rest) > 2 * MAX_FIELD_CHARACTERS:
                    raise too_long(file)
                parser.feed(data)
                yield block
                data = text.read(BLOCK_CHARACTERS).encode()
            parser.close()
        except etree.XMLSyntaxError as error:
            raise InputError(
                f"{file.name} is cut short or damaged: {error.msg}. Copy or export it again."
            ) from None
    yield rest


def _without_asides(data: bytes) -> tuple[bytes, bytes]:
    """Remove comments, CDATA and instructions, and split off what may be unfinished."""
    if any(mark in data and b"<" + mark in data for mark in (b"!", b"?")):
        *pieces, unfinished, last = [None, *_ASIDES.split(data)]
        data = b"".join(filter(None, [*pieces, last]))
        if unfinished:
            return data, b"<" + unfinished
    cut = data.rfind(b"<")
    return (data, b"") if cut < 0 else (data[:cut], data[cut:])


def too_long(file: LogFile) -> InputError:
    return InputError(f"{file.name} has an XML tag or comment over the limit of 1 MB. Shorten it.")
