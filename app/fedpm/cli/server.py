"""fedpm server: set up and run the coordinator."""

from datetime import timedelta
from pathlib import Path
from typing import Annotated

import typer

from fedpm.cli.options import new_app, with_settings
from fedpm.cli.service import until_stopped
from fedpm.console import say, show_table
from fedpm_server.deployment.folder import ServerFolder
from fedpm_server.deployment.registry import Registry
from fedpm_server.deployment.settings import ServerSettings
from fedpm_server.deployment.setup import initialize, invite_site
from fedpm_shared.errors import InputError
from fedpm_shared.masking.identity import fingerprint
lazy from fedpm_server.deployment.coordinator import run_coordinator
lazy from fedpm_server.operator.client import Operator, UnreachableError

app = new_app("Set up and run the coordinator.")

Dir = Annotated[Path, typer.Option("--dir", metavar="DIR", help="The coordinator's folder.")]
Name = Annotated[str, typer.Argument(help="The site's name.")]

_MAX_INVITE_HOURS = 24 * 365


@app.command()
@with_settings
def init(
    folder: Dir,
    settings: ServerSettings,
    ca: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The root of your own certificate, for sites to pin."),
    ] = None,
) -> None:
    """Make a coordinator's folder, with its CA and its token."""
    initialize(ServerFolder(folder), settings, ca)
    say(f"The coordinator is set up in {folder}. Sites must be able to reach port {settings.port}.")
    say(f"Next: fedpm server start --dir {folder}")


@app.command()
def start(folder: Dir) -> None:
    """Run the coordinator until it is stopped."""
    with until_stopped():
        run_coordinator(ServerFolder(folder))


@app.command()
def invite(
    name: Name,
    folder: Dir,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The invite to write.")],
    hours: Annotated[float, typer.Option(metavar="X", help="How long the invite lasts.")] = 72,
) -> None:
    """Write the file with which one site can enrol, once."""
    if not 0 < hours <= _MAX_INVITE_HOURS:
        raise InputError(f"--hours must be more than 0, and at most {_MAX_INVITE_HOURS}.")
    written = invite_site(ServerFolder(folder), name, out, timedelta(hours=hours))
    say(f"Send {out} to {name} privately. It works once, until {written.expires:%F %R} UTC.")
    say(f"There: fedpm client join {out.name} --dir site --log LOG")


@app.command()
def sites(folder: Dir) -> None:
    """List the sites, and which of them are connected."""
    known = Registry(ServerFolder(folder).database()).sites().values()
    try:
        with Operator(folder, patience=0) as operator:
            connected = operator.connected_sites()
    except UnreachableError:
        say("The coordinator is not running.")
        connected = []
    rows = [
        (
            site.name,
            "connected" if site.name in connected else site.state,
            fingerprint(site.identity)[:16] if site.identity else "",
        )
        for site in known
    ]
    show_table(("Site", "State", "Key begins with"), rows)


@app.command()
def revoke(name: Name, folder: Dir) -> None:
    """Shut a site out at once, or withdraw its invite."""
    Registry(ServerFolder(folder).database()).revoke(name)
    say(f"{name} is revoked. A new invite lets it enrol a new key.")
