"""How the `fedpm server` commands reach a coordinator: by its folder, or from another machine."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from fedpm_server.deployment.access.roles import OPERATOR
from fedpm_server.deployment.administration import Administration
from fedpm_server.deployment.folder import ServerFolder
from fedpm_server.deployment.records import Records
lazy from fedpm_server.operator.client import Operator

Dir = Annotated[
    Path,
    typer.Option("--dir", metavar="DIR", help="The coordinator's folder, or one that reaches it."),
]


@contextmanager
def administration(path: Path) -> Iterator[Administration | Operator]:
    """In its own folder, the coordinator need not be running."""
    if (folder := ServerFolder(path)).is_remote:
        with Operator(path) as operator:
            yield operator
    else:
        yield Administration(Records(folder), OPERATOR)
