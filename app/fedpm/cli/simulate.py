"""`fedpm simulate`."""

from pathlib import Path
from typing import Annotated

import typer

from fedpm.cli.options import new_app, with_settings
from fedpm_shared.settings.discovery import DiscoverSettings
from fedpm_shared.settings.kinds import AnySettings
from fedpm_shared.settings.reading import ReadOptions
from fedpm_shared.settings.training import TrainSettings
lazy from fedpm.cli.summary import show_summary
lazy from fedpm.jobs import run_simulation

app = new_app("Run a job on logs that you hold, one site for each.")

Logs = Annotated[list[Path], typer.Argument(metavar="LOG...", help="One log for each site.")]
Out = Annotated[Path, typer.Option(metavar="DIR", help="The folder for the result and report.")]
Split = Annotated[
    int | None, typer.Option(metavar="N", help="Deal one log's cases out to N sites at random.")
]


@app.command()
@with_settings
def discover(
    logs: Logs, out: Out, settings: DiscoverSettings, reading: ReadOptions, split: Split = None
) -> None:
    """Find a stochastic process map."""
    run_and_show(logs, reading, settings, out, split)


@app.command()
@with_settings
def train(
    logs: Logs, out: Out, settings: TrainSettings, reading: ReadOptions, split: Split = None
) -> None:
    """Train a predictor of running cases."""
    run_and_show(logs, reading, settings, out, split)


def run_and_show(
    logs: object, reading: ReadOptions, settings: AnySettings, out: Path, split: int | None = None
) -> None:
    show_summary(run_simulation(logs, reading, settings, split=split, out=out), out)
