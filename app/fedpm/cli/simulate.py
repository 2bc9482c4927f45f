"""`fedpm simulate`."""

from pathlib import Path
from typing import Annotated

import typer

from fedpm.cli.options import for_each_kind, new_app
from fedpm_shared.settings.job import JobSettings
from fedpm_shared.settings.reading import ReadOptions
lazy from fedpm.cli.summary import show_summary
lazy from fedpm.jobs import run_simulation
lazy from fedpm.simulation.sites import name_sites

app = new_app("Run a job on logs that you hold, one site for each.")

Logs = Annotated[
    list[str],
    typer.Argument(
        metavar="LOG...", help="One log for each site: a file, a folder, - or a database URL."
    ),
]
Out = Annotated[Path, typer.Option(metavar="DIR", help="The folder for the result and report.")]
Split = Annotated[
    int | None, typer.Option(metavar="N", help="Deal one log's cases out to N sites at random.")
]
Separate = Annotated[
    bool,
    typer.Option("--separate-sites", help="The logs are sites, though they seem to share cases."),
]


@for_each_kind(app)
def simulate(
    logs: Logs,
    out: Out,
    settings: JobSettings,
    reading: ReadOptions,
    split: Split = None,
    separate: Separate = False,
) -> None:
    run_and_show(name_sites(logs) if separate else logs, reading, settings, out, split)


def run_and_show(
    logs: object, reading: ReadOptions, settings: JobSettings, out: Path, split: int | None = None
) -> None:
    show_summary(run_simulation(logs, reading, settings, split=split, out=out), out)
