"""`fedpm predict`."""

from pathlib import Path
from typing import Annotated

import typer

from fedpm.cli.options import new_app, typed, with_settings
from fedpm.cli.output import write_table
from fedpm.console import say
from fedpm_shared.settings.predicting import PredictSettings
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
    settings: PredictSettings,
    reading: ReadOptions,
    preparation: Preparation,
    site: Site = None,
) -> None:
    """Predict what happens next in each case, when, and how long is left.

    Cases that --complete-when calls finished are left out. Events are prepared as they were for
    training, unless an option says otherwise.
    """
    options = typed(settings, reading, preparation)
    table, notes = Predictor.load(folder, site).predict_with_notes(log, **options)
    for note in notes:
        say(note)
    write_table(table, out, counted(len(table), "prediction"))
