"""`fedpm export`."""

from pathlib import Path
from typing import Annotated

import typer

from fedpm.cli.options import new_app
from fedpm.console import say
from fedpm_shared.errors import InputError
lazy from fedpm.discovery.finished import Discovery
lazy from fedpm.discovery.process_model import ProcessModel
lazy from fedpm.maps.process_map import View
lazy from fedpm.measuring.finished import Measurement
lazy from fedpm.results import load

app = new_app()

_FORMATS = (
    "Its extension is the format: .svg, .png, .dot, .dfg or .bpmn, and for a model also .sdfa, "
    ".dffa or .pnml."
)
_OBSERVED = "Write the measured steps of a discovery job, and not its model."
_ARCS = "How many of the measured arcs a picture has. By default as many as can be read."


@app.command()
def export(
    model: Annotated[Path, typer.Argument(help="A job's folder, or an .sdfa or .dffa file.")],
    to: Annotated[Path, typer.Option(metavar="FILE", help=_FORMATS)],
    times: Annotated[bool, typer.Option("--times", help="Show waits in a picture.")] = False,
    observed: Annotated[bool, typer.Option("--observed", help=_OBSERVED)] = False,
    arcs: Annotated[int | None, typer.Option(min=1, metavar="N", help=_ARCS)] = None,
) -> None:
    """Write a process model, or the steps that a job measured, as a picture or for another tool."""
    view: View = "time" if times else "frequency"
    job = load(model) if model.is_dir() else None
    if observed or arcs or isinstance(job, Measurement):
        if not isinstance(job, Measurement | Discovery):
            raise InputError("Measured steps are in the folder of a measuring or discovery job.")
        job.observed.export(to, view, arcs)
        say(f"Wrote {to}: the steps as they were measured.")
    else:
        ProcessModel.load(model).export(to, view)
        say(f"Wrote {to}: a model. What it says is expected, and was not counted.")
