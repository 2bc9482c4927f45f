"""fedpm server token: who may use the console and the operator's API."""

from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from fedpm.cli.administration import Dir, administration
from fedpm.cli.lists import AsJson, iso, show_json
from fedpm.cli.options import new_app
from fedpm.console import say, show, show_table
from fedpm_server.deployment.access.roles import OPERATOR, Role
from fedpm_server.deployment.folder import ServerFolder
from fedpm_server.deployment.setup import write_remote_folder
from fedpm_shared.deployment.listening import LOOPBACK

app = new_app("Give people tokens, list them and revoke them.")

Name = Annotated[str, typer.Argument(help="Whose token it is. Sites see this name on each job.")]


@app.command()
def add(
    name: Name,
    folder: Dir,
    role: Annotated[
        Role,
        typer.Option(
            case_sensitive=False,
            help="A viewer looks, an analyst also runs jobs, and an administrator does everything.",
        ),
    ] = Role.VIEWER,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Write it into a folder to use as --dir elsewhere."),
    ] = None,
) -> None:
    """Make a token. It is shown only now."""
    with administration(folder) as coordinator:
        if out is None:
            show(coordinator.add_token(name, role))
            say(f"Send it to {name} privately. It signs in to the console as {role}.")
            return
        here, there = ServerFolder(folder), ServerFolder(out)
        write_remote_folder(here, there, lambda: coordinator.add_token(name, role))
    say(f"Send {out} to {name} privately. It is the --dir of `fedpm job` and `fedpm server`.")
    if there.settings().operator_listen == LOOPBACK:
        say('For another machine, set operator_listen = "0.0.0.0" in both server.toml files.')


@app.command()
def revoke(name: Name, folder: Dir) -> None:
    """End a token at once, with its sessions in the console."""
    with administration(folder) as coordinator:
        coordinator.revoke_token(name)
    renewed = " The coordinator's own folder has a new one." if name == OPERATOR.name else ""
    say(f"The token of {name} is revoked.{renewed}")


@app.command("list")
def list_tokens(folder: Dir, as_json: AsJson = False) -> None:
    """List the tokens' names and roles."""
    with administration(folder) as coordinator:
        tokens = coordinator.tokens()
    if as_json:
        show_json(asdict(token) | {"created": iso(token.created)} for token in tokens)
        return
    rows = [
        (
            token.name,
            token.role,
            f"{datetime.fromtimestamp(token.created):%F %R}",
            "revoked" if token.revoked else "valid",
        )
        for token in tokens
    ]
    show_table(("Name", "Role", "Made", "State"), rows)
