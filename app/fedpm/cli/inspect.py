"""`fedpm inspect`."""

import json
from typing import Annotated

import typer

from fedpm.cli.options import new_app, with_settings
from fedpm.console import show
from fedpm_shared.settings.inspection import InspectSettings
from fedpm_shared.settings.reading import ReadOptions
lazy from fedpm.inspection.summary import summarize
lazy from fedpm_client.logs.reading import read_log

app = new_app()


@app.command(no_args_is_help=True)
@with_settings
def inspect(
    log: Annotated[
        str, typer.Argument(help="A file, a folder, - for standard input, or a database URL.")
    ],
    options: ReadOptions,
    settings: InspectSettings,
    as_json: Annotated[bool, typer.Option("--json", help="Print the summary as JSON.")] = False,
) -> None:
    """Show what a log holds, how it was read, and what a site's policy would hold back."""
    found = summarize(read_log(log, options, settings.attributes(), warn=False), settings)
    if as_json:
        print(json.dumps(found.to_dict(), indent=2))
    else:
        show(found)
