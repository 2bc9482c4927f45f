"""OCEL 2.0 as JSON and as XML."""

import json
from typing import Any

from fedpm_client.logs.formats.files import LogFile
from fedpm_client.logs.formats.xml_text import well_formed_text
from fedpm_client.logs.ocel.flattening import Ocel
from fedpm_shared.errors import InputError

MAX_JSON_BYTES = 2 * 2**30
"""It is parsed whole, into several times its size."""
_OLDER = "is OCEL 1.0. Convert it to OCEL 2.0, or export it as a table."


def read_json(file: LogFile) -> Ocel:
    with file.open() as content:
        data = content.read(MAX_JSON_BYTES + 1)
    if len(data) > MAX_JSON_BYTES:
        raise InputError(f"{file.name} is over the limit of 2 GB for JSON. Export it as SQLite.")
    try:
        document = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{file.name} is cut short or damaged, or is not OCEL 2.0 ({error}). Export it again."
        ) from None
    if isinstance(document, dict) and "ocel:events" in document:
        raise InputError(f"{file.name} {_OLDER}")
    try:
        return _from_json(document)
    except (KeyError, TypeError, AttributeError) as error:
        lack = f": {error} is missing" if isinstance(error, KeyError) else ""
        raise InputError(
            f"{file.name} is JSON, but not OCEL 2.0{lack}. Export it as that, or as CSV."
        ) from None


def _from_json(document: Any) -> Ocel:
    log = Ocel()
    for event in document["events"]:
        name = event["id"]
        log.events.append((name, event["type"], event["time"]))
        log.relations.extend((name, to["objectId"]) for to in event.get("relationships") or ())
        log.event_values.extend(
            (name, found["name"], found.get("value")) for found in event.get("attributes") or ()
        )
    for thing in document["objects"]:
        log.objects.append((thing["id"], thing["type"]))
        log.object_values.extend(
            (thing["id"], found["name"], found.get("value"), found.get("time"))
            for found in thing.get("attributes") or ()
        )
    return log


class _Collector:
    """A parser's target, which is called for each element and builds no tree."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._log = Ocel()
        self._path: list[str] = []
        self._owner: str | None = None
        self._attribute: dict[str, str] = {}
        self._text: list[str] = []
        self.data = self._text.append

    def start(self, tag: str, values: dict[str, str]) -> None:
        self._path.append(tag.rpartition("}")[2])
        self._text.clear()
        match self._path[1:]:
            case ["events", "event", "objects", _]:
                self._log.relations.append((self._owner, values.get("object-id")))
            case ["events" | "objects", _, "attributes", _]:
                self._attribute = dict(values)
            case ["events" | "objects", _] if "id" not in values:
                raise InputError(f"{self._source} has an {tag} with no id, or {_OLDER}")
            case ["events", "event"]:
                self._owner = values["id"]
                self._log.events.append((self._owner, values.get("type"), values.get("time")))
            case ["objects", "object"]:
                self._owner = values["id"]
                self._log.objects.append((self._owner, values.get("type")))

    def end(self, _: str) -> None:
        if len(self._path) == 5 and self._path[3] == "attributes":
            found = self._owner, self._attribute.get("name"), "".join(self._text)
            if self._path[1] == "events":
                self._log.event_values.append(found)
            elif self._path[1] == "objects":
                self._log.object_values.append((*found, self._attribute.get("time")))
        self._path.pop()

    def close(self) -> Ocel:
        return self._log


def read_xml(file: LogFile, encoding: str) -> Ocel:
    collector = _Collector(file.name)
    for _ in well_formed_text(file, encoding, collector):
        pass
    return collector.close()
