"""`fedpm demo`."""

from importlib.resources import read_binary
from pathlib import Path
from typing import Annotated

import typer

from fedpm.cli.options import new_app
from fedpm.cli.simulate import run_and_show
from fedpm.console import show
from fedpm_shared.results.folder import check_writable, write_folder
from fedpm_shared.settings.discovery import DiscoverSettings
from fedpm_shared.settings.measuring import MeasureSettings
from fedpm_shared.settings.reading import ReadOptions
from fedpm_shared.settings.training import TrainSettings
lazy from fedpm.demo.generator import generate_sites

app = new_app()

_RULES = "rules.toml"


@app.command()
def demo(
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="The folder for the logs and the results.")
    ] = Path("fedpm-demo"),
) -> None:
    """Run all three jobs on three generated sites of a purchase-to-pay process."""
    for name in ("logs", "measure", "discover", "train"):
        check_writable(out / name)
    files = {f"{site}.csv": log.write_csv().encode() for site, log in generate_sites().items()}
    write_folder(out / "logs", files | {_RULES: read_binary("fedpm.demo", _RULES)})
    logs = [out / "logs" / name for name in files]
    show(f"Generated the logs of {len(logs)} sites in {out / 'logs'}\n")
    measuring = MeasureSettings.parse({"rules": out / "logs" / _RULES})
    run_and_show(logs, ReadOptions(), measuring, out / "measure")
    show()
    run_and_show(logs, ReadOptions(), DiscoverSettings(), out / "discover")
    show()
    run_and_show(logs, ReadOptions(), TrainSettings(), out / "train")
