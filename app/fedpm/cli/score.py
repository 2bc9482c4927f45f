"""`fedpm score`."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from fedpm.cli.options import new_app, typed, with_settings
from fedpm.cli.output import write_table
from fedpm.cli.predict import Site
from fedpm.console import say, show, show_table
from fedpm_shared.errors import InputError
from fedpm_shared.settings.reading import ReadOptions
from fedpm_shared.settings.scoring import ScoreSettings
lazy from fedpm.cli.checking import show_checked
lazy from fedpm.discovery.process_model import ProcessModel
lazy from fedpm.discovery.scoring import worst_first
lazy from fedpm.measuring.checking import Checked, check
lazy from fedpm.measuring.finished import Measurement
lazy from fedpm.prediction.decay import PredictorScores
lazy from fedpm.prediction.predictor import Predictor
lazy from fedpm.results import load
lazy from fedpm_client.discovery.conformance import Conformance
lazy from fedpm_shared.prediction.result import MODEL_FILE

app = new_app()

_MOST_EXPECTED = 3
_MODEL = "A job's folder, an .sdfa or .dffa model, a .bpmn or .pnml norm, or a .toml file of rules."
_CHECKED_AGAINST = {".bpmn": "norm", ".pnml": "norm", ".toml": "rules"}


@app.command()
@with_settings
def score(
    model: Annotated[Path, typer.Argument(help=_MODEL)],
    log: Annotated[
        str, typer.Argument(help="The event log: a file, a folder, - or a database URL.")
    ],
    settings: ScoreSettings,
    reading: ReadOptions,
    site: Site = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    top: Annotated[int, typer.Option(min=0, metavar="N", help="Cases to list of each kind.")] = 10,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE.csv", help="Write every case, the worst first. - is standard output."
        ),
    ] = None,
) -> None:
    """Score a model or rules on a log, and list the cases that deviate.

    Of a predictor, it gives the accuracy on new cases and says whether that has decayed.

    A model in its job's folder prepares the log as that job did, unless an option says otherwise.
    """
    if as_json and str(out) == "-":
        raise InputError("--json and --out - would both write to standard output. Choose one.")
    is_predictor = (model / MODEL_FILE).is_file() or model.suffix == Path(MODEL_FILE).suffix
    if is_predictor and out:
        raise InputError("For a predictor's cases, use `fedpm predict --every-prefix --out`.")
    if site and not is_predictor:
        raise InputError(f"--site chooses a predictor, and {model} holds none.")
    options = typed(settings, reading)
    if is_predictor:
        _show_decay(Predictor.load(model, site).score(log, **options), as_json=as_json)
    elif isinstance(scored := _scorer(model)(log, **options), Conformance):
        _show_conformance(scored, top, out, as_json=as_json)
    else:
        show_checked(scored, top, out, as_json=as_json)


def _scorer(model: Path) -> Callable[..., Conformance | Checked]:
    if not model.is_dir() and (setting := _CHECKED_AGAINST.get(model.suffix.lower())):
        return partial(check, **{setting: model})
    if model.is_dir() and isinstance(job := load(model), Measurement):
        return job.score
    return ProcessModel.load(model).score


def _show_decay(scored: PredictorScores, *, as_json: bool) -> None:
    for note in scored.notes:
        say(note)
    if as_json:
        print(scored.model_dump_json(indent=1))
    else:
        scored.show()


def _show_conformance(scored: Conformance, top: int, out: Path | None, *, as_json: bool) -> None:
    cases = worst_first(scored.cases)
    write_table(cases, out)
    deviating, unlikely = (cases.filter(fits=fits).head(top).to_dicts() for fits in (False, True))
    if as_json:
        figures = {"relevance": scored.relevance, "coverage": scored.coverage, "size": scored.size}
        listed = {"cases": len(cases), "deviating": deviating, "least_likely": unlikely}
        print(json.dumps(figures | listed, indent=1))
    else:
        _show(scored, deviating, unlikely)


def _show(
    scored: Conformance, deviating: list[dict[str, Any]], unlikely: list[dict[str, Any]]
) -> None:
    cases, fitting = len(scored.cases), int(scored.cases["fits"].sum())
    show(f"Relevance  {scored.relevance:.2f} bits a case (lower is better)")
    show(f"Coverage   {scored.coverage:.1%}: {fitting:,} of {cases:,} cases fit")
    show(f"Size       {scored.size:,} states and transitions")
    if deviating:
        show(f"\nCases that deviate ({len(deviating)} of {cases - fitting:,})")
        show_table(
            ["Case", "Events", "Leaves at", "With", "The model expects"],
            map(_departure, deviating),
            numeric=["Events", "Leaves at"],
        )
    if unlikely:
        show("\nThe least likely cases that fit")
        rows = [(case["case"], case["events"], f"{case['bits']:.1f}") for case in unlikely]
        show_table(["Case", "Events", "Bits"], rows, numeric=["Events", "Bits"])


def _departure(case: dict[str, Any]) -> list[object]:
    expected = [*case["expected"], *(["(the end)"] if case["may_end"] else [])]
    if len(expected) > _MOST_EXPECTED + 1:
        expected[_MOST_EXPECTED:] = [f"or {len(expected) - _MOST_EXPECTED} more"]
    found = case["activity"] or "(the end)"
    return [case["case"], case["events"], case["position"] + 1, found, ", ".join(expected)]
