"""Turns groups of settings into a Python function's keywords, as cli/options.py does for a
command's options."""

import difflib
import functools
import inspect
import textwrap
from collections.abc import Callable
from itertools import starmap
from types import FunctionType
from typing import Any

from pydantic.fields import FieldInfo

from fedpm_shared.errors import InputError
from fedpm_shared.settings.base import Settings


def with_keywords[**Given, Made](
    *groups: type[Settings],
) -> Callable[[Callable[Given, Made]], Callable[Given, Made]]:
    """Show the groups' fields in the signature and help in place of `**options`, and meet a
    misspelt keyword with the nearest one."""
    fields = {n: f for group in groups for n, f in group.model_fields.items()}

    def decorate(function: Callable[Given, Made]) -> Callable[Given, Made]:
        signature = _bare_signature(function)
        own = [one for one in signature.parameters.values() if one.kind != one.VAR_KEYWORD]
        added = {
            n: field for n, field in fields.items() if n not in (*signature.parameters, "kind")
        }
        known = {*fields, *(one.name for one in own)}

        @functools.wraps(function)
        def checked(*arguments: Given.args, **keywords: Given.kwargs) -> Made:
            for name in keywords.keys() - known:
                near = difflib.get_close_matches(name, known, 1)
                hint = f"Did you mean {near[0]}?" if near else "Its help lists them."
                raise InputError(f"{function.__name__} has no such setting: {name}. {hint}")
            return function(*arguments, **keywords)

        shown = signature.replace(parameters=[*own, *starmap(_keyword, added.items())])
        checked.__signature__ = shown  # type: ignore[attr-defined]
        entries = "\n".join(starmap(_help, added.items()))
        checked.__doc__ = f"{inspect.getdoc(function)}\n\nKeywords:\n{entries}"
        return checked

    return decorate


def _bare_signature(function: Any) -> inspect.Signature:
    """Reading its annotations would import all that they name."""
    parts = function.__defaults__, function.__closure__, function.__kwdefaults__
    return inspect.signature(FunctionType(function.__code__, {}, None, *parts))


def _keyword(name: str, field: FieldInfo) -> inspect.Parameter:
    default: Any = None if field.default_factory or field.is_required() else field.default
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default)


def _help(name: str, field: FieldInfo) -> str:
    text = f"{name}: {' '.join((field.description or '').split())}"
    return textwrap.fill(text, 96, initial_indent="  ", subsequent_indent="    ")
