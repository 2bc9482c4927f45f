"""`fedpm export`."""

from pathlib import Path
from typing import Annotated

import typer

from fedpm.cli.options import new_app
from fedpm.console import say
lazy from fedpm.discovery.process_model import ProcessModel

app = new_app()

Model = Annotated[
    Path, typer.Argument(help="An .sdfa or .dffa file, or a job's folder for its selected model.")
]
_FORMATS = "Its extension is the format: .svg, .png, .dot, .sdfa, .dffa, .dfg, .pnml or .bpmn."


@app.command()
def export(
    model: Model,
    to: Annotated[Path, typer.Option(metavar="FILE", help=_FORMATS)],
    times: Annotated[
        bool, typer.Option("--times", help="Colour a picture by waiting time, not by frequency.")
    ] = False,
) -> None:
    """Write a process model as a picture, or for another tool."""
    ProcessModel.load(model).export(to, "time" if times else "frequency")
    say(f"Wrote {to}")
