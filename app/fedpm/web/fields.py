"""The fields of a job's form, made from the settings' own definitions."""

import types
import typing
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic.fields import FieldInfo

from fedpm_shared.settings.base import Settings, option
from fedpm_shared.settings.job import JobSettings, Membership
from fedpm_shared.settings.preparation import Preparation

Widget = Literal["choice", "lines", "number", "date", "text", "file", "job"]

_SECTIONS: dict[type[Settings], str] = {
    Preparation: "Cases and events",
    JobSettings: "Privacy and seed",
    Membership: "Sites",
}
_BY_METAVAR: dict[object, Widget] = {"FILE": "file", "DIR": "job", "DATE": "date"}


@dataclass(frozen=True)
class FormField:
    name: str
    widget: Widget
    """A "job" stands for the folder of an earlier result."""
    choices: tuple[str, ...]
    default: str
    example: str
    description: str

    @property
    def option(self) -> str:
        return option(self.name)

    @property
    def label(self) -> str:
        return self.option.replace("-", " ").strip().capitalize()


def fields_of(group: type[Settings]) -> Iterator[FormField]:
    return (_field(name, info) for name, info in group.model_fields.items() if name != "kind")


def sections(group: type[JobSettings]) -> dict[str, list[FormField]]:
    """The kind's own settings, and then each group that all kinds share."""
    found: dict[str, list[FormField]] = defaultdict(list, {"Settings": []})
    for field in (*fields_of(group), *fields_of(Membership)):
        shared = (title for base, title in _SECTIONS.items() if field.name in base.model_fields)
        found[next(shared, "Settings")].append(field)
    return {title: fields for title, fields in found.items() if fields}


def spelled(value: object) -> str:
    """A setting's value as people type it."""
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, list | tuple):
        return ", ".join(map(str, value))
    return "" if value is None else str(value).removesuffix(".0" * isinstance(value, float))


def _field(name: str, info: FieldInfo) -> FormField:
    kind = _bare(info.annotation)
    extra = info.json_schema_extra if isinstance(info.json_schema_extra, dict) else {}
    metavar, choices = extra.get("metavar", "FILE" if kind is Path else ""), tuple[str, ...]()
    widget: Widget = "number" if kind in (int, float) else "text"
    if metavar in _BY_METAVAR:
        widget = _BY_METAVAR[metavar]
    elif kind is bool or typing.get_origin(kind) is Literal:
        widget, choices = "choice", tuple(map(spelled, typing.get_args(kind) or (True, False)))
    elif typing.get_origin(kind) is tuple:
        widget = "lines"
    default = "" if info.is_required() else spelled(info.get_default(call_default_factory=True))
    description = " ".join((info.description or "").split())
    description = description.replace("Repeat the option for", "Use a line for")
    return FormField(name, widget, choices, default, str(metavar).lower(), description)


def _bare(annotation: typing.Any) -> typing.Any:
    """Without None and without constraints."""
    if typing.get_origin(annotation) in (typing.Union, types.UnionType, typing.Annotated):
        return _bare(next(kind for kind in typing.get_args(annotation) if kind is not type(None)))
    return annotation
