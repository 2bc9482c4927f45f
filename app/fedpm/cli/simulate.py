"""`fedpm simulate`."""

from pathlib import Path
from typing import Annotated

import typer

from fedpm.cli.options import for_each_kind, new_app
from fedpm_shared.settings.job import JobSettings
from fedpm_shared.settings.reading import ReadOptions
lazy from fedpm.cli.summary import show_summary
lazy from fedpm.jobs import run_simulation

app = new_app("Run a job on logs that you hold, one site for each.")

Logs = Annotated[list[Path], typer.Argument(metavar="LOG...", help="One log for each site.")]
Out = Annotated[Path, typer.Option(metavar="DIR", help="The folder for the result and report.")]
Split = Annotated[
    int | None, typer.Option(metavar="N", help="Deal one log's cases out to N sites at random.")
]


@for_each_kind(app)
def simulate(
    logs: Logs, out: Out, settings: JobSettings, reading: ReadOptions, split: Split = None
) -> None:
    run_and_show(logs, reading, settings, out, split)


def run_and_show(
    logs: object, reading: ReadOptions, settings: JobSettings, out: Path, split: int | None = None
) -> None:
    show_summary(run_simulation(logs, reading, settings, split=split, out=out), out)
