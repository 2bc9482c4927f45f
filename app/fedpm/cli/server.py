"""fedpm server: set up and run the coordinator."""

from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from fedpm.cli import tokens
from fedpm.cli.administration import Dir, administration
from fedpm.cli.lists import AsJson, iso, show_json
from fedpm.cli.options import new_app, with_settings
from fedpm.cli.service import until_stopped
from fedpm.console import say, show, show_table
from fedpm_server.deployment.administration import INVITE_HOURS, SiteStatus
from fedpm_server.deployment.folder import ServerFolder
from fedpm_server.deployment.settings import ServerSettings
from fedpm_server.deployment.setup import initialize, write_invite
from fedpm_shared.files import replacing
lazy from fedpm.web.app import console_app
lazy from fedpm_server.deployment.serving import run_coordinator
lazy from fedpm_server.deployment.upkeep.backup import check_replaceable
lazy from fedpm_server.deployment.upkeep.recovery import repair_folder, restore_backup
lazy from fedpm_server.operator.channel import UnreachableError
lazy from fedpm_server.operator.client import Operator

app = new_app("Set up and run the coordinator.")
app.add_typer(tokens.app, name="token")

Here = Annotated[Path, typer.Option("--dir", metavar="DIR", help="The coordinator's folder.")]
Name = Annotated[str, typer.Argument(help="The site's name.")]


@app.command()
@with_settings
def init(
    folder: Here,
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
def start(folder: Here) -> None:
    """Run the coordinator until it is stopped."""
    with until_stopped():
        # Named late, so that the sites' port opens before the console's libraries load.
        run_coordinator(ServerFolder(folder), lambda coordinator: console_app(coordinator))


@app.command()
def console(folder: Dir) -> None:
    """Print a link that signs in to the web console."""
    with Operator(folder) as operator:
        show(operator.sign_in_link())
    say("Open it in a browser. It works once, within 15 minutes.")


@app.command()
def invite(
    name: Name,
    folder: Dir,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The invite to write.")],
    hours: Annotated[
        float, typer.Option(metavar="X", help="How long the invite lasts.")
    ] = INVITE_HOURS,
) -> None:
    """Write the file with which one site can enrol, once."""
    with administration(folder) as coordinator:
        written = write_invite(name, out, lambda: coordinator.invite(name, hours))
    say(f"Send {out} to {name} privately. It works once, until {written.expires:%F %R} UTC.")
    say(f"There: fedpm client join {out.name} --dir site --log LOG")


@app.command()
def sites(folder: Dir, as_json: AsJson = False) -> None:
    """List the sites, and when each was last seen."""
    known = _sites(folder)
    if as_json:
        show_json(asdict(site) | {"last_seen": iso(site.last_seen)} for site in known)
        return
    rows = [
        (
            site.name,
            site.state,
            f"{datetime.fromtimestamp(site.last_seen):%F %R}" if site.last_seen else "",
            site.version,
            site.key[:16],
        )
        for site in known
    ]
    show_table(("Site", "State", "Last seen", "Version", "Key begins with"), rows)
    for site in known:
        if site.trouble:
            show(f"{site.name}: {site.trouble}")


@app.command()
def revoke(name: Name, folder: Dir) -> None:
    """Shut a site out at once, or withdraw its invite."""
    with administration(folder) as coordinator:
        coordinator.revoke(name)
    say(f"{name} is revoked. A new invite lets it enrol a new key.")


@app.command()
def backup(
    folder: Dir, out: Annotated[Path, typer.Option(metavar="FILE", help="The backup to write.")]
) -> None:
    """Save the CA, sites, tokens and results, while the coordinator runs."""
    check_replaceable(out)
    with administration(folder) as coordinator, replacing(out, private=True) as file:
        coordinator.backup(file)
    say(f"Wrote {out}. It holds the CA's key, so keep it private, and on another disk.")


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(help="What `fedpm server backup` wrote.")], folder: Here
) -> None:
    """Put a backup into a new folder, or that of a stopped coordinator."""
    for line in restore_backup(file, ServerFolder(folder)):
        say(line)
    say(f"Next: fedpm server start --dir {folder}")


@app.command()
def readmit(
    names: Annotated[list[str], typer.Argument(metavar="NAME...", help="The sites' names.")],
    folder: Dir,
) -> None:
    """Let in the sites that a restore has put on hold."""
    with administration(folder) as coordinator:
        for name in names:
            coordinator.readmit(name)
            say(f"{name} is readmitted.")


@app.command()
def repair(folder: Here) -> None:
    """Go on after server.toml or operator.token was cut short, lost or put back."""
    for line in repair_folder(ServerFolder(folder)):
        say(line)


def _sites(folder: Path) -> list[SiteStatus]:
    if not ServerFolder(folder).is_remote:
        try:
            with Operator(folder, patience=0) as operator:
                return operator.sites()
        except UnreachableError:
            say("The coordinator is not running.")
    with administration(folder) as coordinator:
        return coordinator.sites()
