"""XML documents that hold users' names."""

import re
from xml.etree.ElementTree import Element, indent, tostring

from fedpm.wording import printable

_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def serialize(root: Element) -> bytes:
    """Characters that XML forbids are spelled out. All others are kept."""
    indent(root)
    text = _FORBIDDEN.sub(lambda found: printable(found[0]), tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'.replace("\r", "&#13;").encode()
