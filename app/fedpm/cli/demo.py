"""`fedpm demo`."""

from pathlib import Path
from typing import Annotated

import typer

from fedpm.cli.options import new_app
from fedpm.cli.simulate import run_and_show
from fedpm.console import show
from fedpm_shared.results.folder import check_writable, write_folder
from fedpm_shared.settings.discovery import DiscoverSettings
from fedpm_shared.settings.reading import ReadOptions
from fedpm_shared.settings.training import TrainSettings
lazy from fedpm.demo.generator import generate_sites

app = new_app()


@app.command()
def demo(
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="The folder for the logs and both results.")
    ] = Path("fedpm-demo"),
) -> None:
    """Run both jobs on three generated sites of a purchase-to-pay process."""
    for name in ("logs", "discover", "train"):
        check_writable(out / name)
    files = {f"{site}.csv": log.write_csv().encode() for site, log in generate_sites().items()}
    write_folder(out / "logs", files)
    logs = [out / "logs" / name for name in files]
    show(f"Generated the logs of {len(logs)} sites in {out / 'logs'}\n")
    run_and_show(logs, ReadOptions(), DiscoverSettings(), out / "discover")
    show()
    run_and_show(logs, ReadOptions(), TrainSettings(), out / "train")
