"""`fedpm predict`."""

from pathlib import Path
from typing import Annotated

import typer

from fedpm.cli.options import new_app, typed, with_settings
from fedpm.cli.output import write_table
from fedpm.console import say
from fedpm_shared.settings.preparation import Preparation
from fedpm_shared.settings.reading import ReadOptions
lazy from fedpm.prediction.predictor import Predictor
lazy from fedpm_client.logs.names import counted

app = new_app()

Folder = Annotated[
    Path, typer.Argument(metavar="DIR", help="The folder of a training job, or of personalize.")
]
Site = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="In a simulation's folder: use this site's own model."),
]


@app.command()
@with_settings
def predict(
    folder: Folder,
    log: Annotated[
        str,
        typer.Argument(
            help="The event log of the running cases: a file, a folder, - or a database URL."
        ),
    ],
    out: Annotated[
        Path,
        typer.Option(metavar="FILE.csv", help="Where to write the table. - is standard output."),
    ],
    reading: ReadOptions,
    preparation: Preparation,
    site: Site = None,
    as_of: Annotated[
        str | None,
        typer.Option(
            metavar="TIME|now", help="Allow for how long each case has been silent by this time."
        ),
    ] = None,
    running: Annotated[
        bool, typer.Option("--running", help="No case of the log has ended yet.")
    ] = False,
    explain: Annotated[
        bool,
        typer.Option("--explain", help="Name the events and attributes that weighed the most."),
    ] = False,
    every_prefix: Annotated[
        bool, typer.Option("--every-prefix", help="Write a row after each event of each case.")
    ] = False,
    top: Annotated[int, typer.Option(min=1, metavar="N", help="Next steps to list.")] = 1,
) -> None:
    """Predict what happens next in each case, when, and how long is left.

    Cases that --complete-when calls finished are left out. Events are prepared as they were for
    training, unless an option says otherwise.
    """
    table, notes = Predictor.load(folder, site).predict_with_notes(
        log,
        every_prefix=every_prefix,
        top=top,
        as_of=as_of,
        running=running,
        explain=explain,
        **typed(reading, preparation),
    )
    for note in notes:
        say(note)
    write_table(table, out, counted(len(table), "prediction"))
