"""fedpm client log: the logs that a site holds."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from fedpm.cli.lists import AsJson, show_json
from fedpm.cli.options import new_app, with_settings
from fedpm.console import say, show_table
from fedpm_shared.settings.job import log_name
from fedpm_shared.settings.reading import ReadOptions
lazy from fedpm_client.deployment.folder import SiteFolder
lazy from fedpm_client.deployment.logs import add_log, remove_log
lazy from fedpm_client.logs.databases.address import without_password
lazy from fedpm_client.privacy.budget import Budget
lazy from fedpm_client.privacy.sampling import drawn_samples

app = new_app("Hold several logs, each with its own policy and budget.")

Dir = Annotated[Path, typer.Option("--dir", metavar="DIR", help="The site's folder.")]
Name = Annotated[str, typer.Argument(help="What jobs call it, the same at every site.")]


@app.command()
@with_settings
def add(
    name: Name,
    log: Annotated[str, typer.Argument(help="A file, a folder or a database.")],
    folder: Dir,
    reading: ReadOptions,
) -> None:
    """Add a log. A running site offers it from the next job."""
    site, name = SiteFolder(folder), log_name(name)
    add_log(site, name, log, reading)
    say(f"Added {name}. Review {site.policy_file_of(name)}: it says what may leave.")


@app.command()
def remove(name: Name, folder: Dir) -> None:
    """Stop offering a log. Its policy, and the record of what it has released, stay."""
    remove_log(SiteFolder(folder), log_name(name))
    say(f"Removed {log_name(name)}.")


@app.command("list")
def list_logs(folder: Dir, as_json: AsJson = False) -> None:
    """List the logs, and what has been spent of each."""
    site = SiteFolder(folder)
    logs = [
        {
            "name": name,
            "source": without_password(settings.log),
            "policy": str(site.policy_file_of(name)),
            "samples": len(drawn_samples(site.store(), name)),
            "epsilon": min(Budget(site.store(), name).spent()[0], sys.float_info.max),
        }
        for name, settings in sorted(site.settings().logs.items())
    ]
    if as_json:
        show_json(logs)
    else:
        headers = "Name", "Source", "Policy", "Samples", "Epsilon"
        show_table(headers, ([*log.values()] for log in logs), numeric=headers[3:])
