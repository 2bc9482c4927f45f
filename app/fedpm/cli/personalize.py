"""`fedpm personalize`."""

from pathlib import Path
from typing import Annotated

import typer

from fedpm.cli.options import new_app, typed, with_settings
from fedpm.cli.predict import Folder
from fedpm.console import say, show
from fedpm_shared.results.folder import check_writable
from fedpm_shared.settings.personalizing import PersonalizeSettings
from fedpm_shared.settings.preparation import Preparation
from fedpm_shared.settings.reading import ReadOptions
lazy from fedpm.prediction.personalization import check_not_a_job
lazy from fedpm.prediction.predictor import Predictor
lazy from fedpm.prediction.rivals import show_scores

app = new_app()


@app.command()
@with_settings
def personalize(
    folder: Folder,
    log: Annotated[
        str, typer.Argument(help="This site's event log: a file, a folder, - or a database URL.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR2", help="The folder for the better model.")],
    settings: PersonalizeSettings,
    reading: ReadOptions,
    preparation: Preparation,
    attribute: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A further input, such as the resource. Repeatable."),
    ] = None,
) -> None:
    """Fine-tune a trained predictor on one site's log, and keep the better model.

    Nothing leaves this machine.
    """
    check_not_a_job(out)
    check_writable(out)
    done = Predictor.load(folder).personalize(
        log, attribute or (), **typed(settings, reading, preparation)
    )
    done.save(out)
    for note in done.notes:
        say(note)
    show_scores({"Before": done.before, "After": done.after})
    if done.improved:
        show(f"Kept the personalized model: it does better on {done.held_out_cases:,} cases.")
    else:
        show(f"Kept the shared model: fine-tuning did no better on {done.held_out_cases:,} cases.")
    say(f"Wrote {out}")
