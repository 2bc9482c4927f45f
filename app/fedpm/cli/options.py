"""Turns groups of settings into a command's options."""

import functools
import inspect
import types
import typing
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal

import click
import typer
from pydantic.fields import FieldInfo
from rich.markup import escape

from fedpm_shared.settings.base import Settings, option

_PANELS = {
    "ReadOptions": "How the file is read",
    "Preparation": "How events become traces",
    "Membership": "Who takes part",
}


def new_app(help_text: str | None = None) -> typer.Typer:
    return typer.Typer(help=help_text, add_completion=False, no_args_is_help=True)


def with_settings(command: Callable[..., None]) -> Callable[..., None]:
    """Replace each parameter whose type is a group of settings by one option for each of its
    fields. The command gets the group back, with only what the user typed counted as set."""
    parameters = inspect.signature(command, eval_str=True).parameters
    groups = {
        name: parameter.annotation
        for name, parameter in parameters.items()
        if inspect.isclass(parameter.annotation) and issubclass(parameter.annotation, Settings)
    }
    fields = {
        name: _option(name, field, _panel(group, name))
        for group in groups.values()
        for name, field in group.model_fields.items()
        if name != "kind"
    }

    @functools.wraps(command)
    def run(**arguments: object) -> None:
        typed = {name: arguments.pop(name) for name in fields}
        given = {name: value for name, value in typed.items() if value not in (None, [], ())}
        command(**arguments, **{name: group.take(given) for name, group in groups.items()})

    own = [p.replace(kind=p.KEYWORD_ONLY) for name, p in parameters.items() if name not in groups]
    signature = inspect.Signature([*own, *fields.values()])
    run.__signature__ = signature  # type: ignore[attr-defined]
    run.__annotations__ = {name: p.annotation for name, p in signature.parameters.items()}
    return run


def _option(name: str, field: FieldInfo, panel: str) -> inspect.Parameter:
    """Most values reach the settings as text, so that they are checked in one place."""
    kind = _without_none(field.annotation)
    flag, choices, metavar = option(name), None, None
    received: object = str | None
    if kind is bool:
        flag, received = f"{flag}/--no-{flag[2:]}", bool | None
    elif typing.get_origin(kind) is Literal:
        choices = click.Choice(
            [str(value) for value in typing.get_args(kind)], case_sensitive=False
        )
    elif isinstance(extra := field.json_schema_extra, dict) and "metavar" in extra:
        metavar = str(extra["metavar"])
    elif typing.get_origin(kind) is tuple:
        received, metavar = list[str] | None, "NAME"
    else:
        metavar = {int: "N", float: "X", Path: "FILE"}.get(kind, "TEXT")
    default = ("off", "on")[field.default] if kind is bool else field.default
    declared = typer.Option(
        flag,
        help=escape(" ".join((field.description or "").split())),
        click_type=choices,
        metavar=metavar,
        show_default=default not in (None, ()) and str(default),
        rich_help_panel=panel,
    )
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[received, declared]
    )


def _panel(group: type[Settings], name: str) -> str:
    """Help lists an option by the class that first defines it."""
    owners = (cls for cls in reversed(group.__mro__) if issubclass(cls, Settings))
    owner = next(cls for cls in owners if name in cls.model_fields)
    return _PANELS.get(owner.__name__, "Options")


def _without_none(annotation: typing.Any) -> typing.Any:
    if typing.get_origin(annotation) in (typing.Union, types.UnionType):
        annotation = next(kind for kind in typing.get_args(annotation) if kind is not type(None))
    if typing.get_origin(annotation) is Annotated:
        return typing.get_args(annotation)[0]
    return annotation
