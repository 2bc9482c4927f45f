"""The option --json of every list."""

import json
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Annotated

import typer

AsJson = Annotated[bool, typer.Option("--json", help="One JSON object a line.")]


def show_json(objects: Iterable[Mapping[str, object]]) -> None:
    for one in objects:
        typer.echo(json.dumps(one))


def iso(seconds: float) -> str | None:
    """A time since 1970, where 0 is never."""
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds") if seconds else None
