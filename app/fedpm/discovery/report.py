"""The report of a discovery job.

Only the selected map is laid out here. The page lays out each view when it is asked for.
"""

import base64
from concurrent.futures import ThreadPoolExecutor

from fedpm.discovery.process_model import ProcessModel
from fedpm.maps.dot import LOOK, label
from fedpm.maps.layout import LayoutError
from fedpm.maps.pictures import to_svg
from fedpm.maps.process_map import ProcessMap
from fedpm.report.charts import Axis, Chart, Series
from fedpm.report.page import ASSETS, page
from fedpm.results import REPORT_FILE
from fedpm.wording import printable
from fedpm_shared.discovery.automata.views import likeliest_traces
from fedpm_shared.discovery.result import DiscoverResult, ScoredModel
from fedpm_shared.results.outcome import Outcome

MAP_FILE = "map.svg"
LAYOUT_SECONDS = 10
MOST_ELEMENTS = 60_000
"""Of all models in the page together. It keeps the file small enough to mail."""

_PATHS = 8
_SCRIPTS = ("process_map", "main_paths", "drawing", "layout", "viewport", "details", "explorer")


def discovery_files(outcome: Outcome[DiscoverResult]) -> dict[str, bytes]:
    result = outcome.result
    models = dict(
        zip((model.file for model in result.models), ProcessModel.all_of(outcome), strict=True)
    )
    selected = models[result.selected]
    front = _thinned(result)
    with ThreadPoolExecutor(1) as beside:
        drawing = beside.submit(_drawing, selected.process_map())
        names = sorted({name for model in models.values() for name in model.dffa.activities})
        index = {name: position for position, name in enumerate(names)}
        paths = likeliest_traces(selected.dffa, _PATHS)
        data = {
            "models": [
                {**scored.model_dump(), **_packed(models[scored.file].process_map(), index)}
                for scored in front
            ],
            "selected": [scored.file for scored in front].index(result.selected),
            "names": [printable(name) for name in names],
            "labels": [label(name) for name in names],
            "paths": [[index[name] for name in path.activities] for path in paths],
            "look": LOOK,
            "graphviz": base64.b64encode(
                (ASSETS / "vendor/viz-global.js.gz").read_bytes()
            ).decode(),
        }
    svg = drawing.result()
    charts = {"front": _front_chart(result, front)}
    report = page(
        "discovery/report.html", result, charts, scripts=_SCRIPTS, data=data, svg=svg, paths=paths
    )
    return {REPORT_FILE: report} | ({MAP_FILE: svg.encode()} if svg else {})


def _drawing(process_map: ProcessMap) -> str:
    """A job keeps its result even if the map cannot be drawn in time."""
    try:
        return to_svg(process_map, seconds=LAYOUT_SECONDS)
    except LayoutError:
        return ""


def _thinned(result: DiscoverResult) -> list[ScoredModel]:
    """The whole front or, if that is too much, every second or third model, and so on."""
    for stride in range(1, len(result.models) + 1):
        kept = [
            model
            for position, model in enumerate(result.models)
            if position % stride == 0 or model.file == result.selected
        ]
        if sum(model.size for model in kept) <= MOST_ELEMENTS:
            break
    return kept


def _packed(process_map: ProcessMap, index: dict[str, int]) -> dict[str, object]:
    def short(value: float) -> float:
        return round(value, 2) if value >= 1 else float(f"{value:.3g}")

    return {
        "nodes": [(index.get(node.activity), short(node.frequency)) for node in process_map.nodes],
        "arcs": [
            (source, target, short(frequency), wait and short(wait))
            for source, target, frequency, wait in process_map.arcs
        ],
    }


def _front_chart(result: DiscoverResult, front: list[ScoredModel]) -> Chart:
    selected = result.selected_model
    series = [
        Series("Shown", "marker", [(selected.size, selected.relevance)]),
        Series("Models", "main", [(model.size, model.relevance) for model in front]),
    ]
    if plain := result.directly_follows:
        series.append(Series("Directly-follows", "other", [(plain.size, plain.relevance)]))
    size = Axis("Size", scale="logarithmic")
    return Chart("Relevance against size", size, Axis("Relevance (bits)"), series)
