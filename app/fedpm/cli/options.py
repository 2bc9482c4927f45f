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
import typer.core
from pydantic.fields import FieldInfo

from fedpm_shared.settings.base import Settings, option
lazy from fedpm_shared.kinds import KINDS

# Plain help reads best at 80 columns. With this on, typer still escapes it for rich.
typer.core.HAS_RICH = False


def new_app(help_text: str | None = None) -> typer.Typer:
    return typer.Typer(
        help=help_text, add_completion=False, no_args_is_help=True, rich_markup_mode=None
    )


def with_settings(command: Callable[..., None], **narrowed: type[Settings]) -> Callable[..., None]:
    """Replace each parameter whose type is a group of settings by one option for each of its
    fields. The command gets the group back, with only what the user typed counted as set.
    `narrowed` gives a parameter a subclass of its type."""
    parameters = inspect.signature(command, eval_str=True).parameters
    groups = {
        name: parameter.annotation
        for name, parameter in parameters.items()
        if inspect.isclass(parameter.annotation) and issubclass(parameter.annotation, Settings)
    } | narrowed
    fields = {
        name: field
        for group in groups.values()
        for name, field in group.model_fields.items()
        if name != "kind"
    }

    @functools.wraps(command)
    def run(**arguments: object) -> None:
        values = {name: arguments.pop(name) for name in fields}
        given = {name: value for name, value in values.items() if value not in (None, [], ())}
        command(**arguments, **{name: group.take(given) for name, group in groups.items()})

    own = [p.replace(kind=p.KEYWORD_ONLY) for name, p in parameters.items() if name not in groups]
    signature = inspect.Signature([*own, *(_option(name, field) for name, field in fields.items())])
    run.__signature__ = signature  # type: ignore[attr-defined]
    run.__annotations__ = {name: p.annotation for name, p in signature.parameters.items()}
    return run


def for_each_kind(app: typer.Typer) -> Callable[[Callable[..., None]], None]:
    """Add a command for each kind of job, with that kind's `settings`."""

    def add(command: Callable[..., None]) -> None:
        for name, kind in KINDS.items():
            app.command(name, help=kind.purpose)(with_settings(command, settings=kind.settings))

    return add


def typed(*groups: Settings) -> dict[str, typing.Any]:
    """What the user gave, as the keywords of the Python API."""
    return {name: value for group in groups for name, value in group.given().items()}


def _option(name: str, field: FieldInfo) -> inspect.Parameter:
    """Most values reach the settings as text, so that they are checked in one place."""
    kind = _without_none(field.annotation)
    flag, choices, metavar = option(name), None, None
    received: object = str | None
    extra = field.json_schema_extra if isinstance(field.json_schema_extra, dict) else {}
    if kind is bool:
        flag, received = f"{flag}/--no-{flag[2:]}", bool | None
    elif typing.get_origin(kind) is Literal:
        choices = click.Choice(
            [str(value) for value in typing.get_args(kind)], case_sensitive=False
        )
    elif typing.get_origin(kind) is tuple and extra.get("metavar") != "FILE":
        received, metavar = list[str] | None, str(extra.get("metavar", "NAME"))
    elif "metavar" in extra:
        metavar = str(extra["metavar"])
    else:
        metavar = {int: "N", float: "X", Path: "FILE"}.get(kind, "TEXT")
    help_text = " ".join((field.description or "").split())
    if field.default not in (None, ()) and not field.is_required() and not field.default_factory:
        default = ("off", "on")[field.default] if kind is bool else field.default
        help_text += f"  [default: {default}]"
    declared = typer.Option(
        flag, help=help_text, click_type=choices, metavar=metavar, show_default=False
    )
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[received, declared]
    )


def _without_none(annotation: typing.Any) -> typing.Any:
    if typing.get_origin(annotation) in (typing.Union, types.UnionType):
        annotation = next(kind for kind in typing.get_args(annotation) if kind is not type(None))
    if typing.get_origin(annotation) is Annotated:
        return typing.get_args(annotation)[0]
    return annotation
