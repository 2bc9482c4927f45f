"""The report of a discovery job: what was observed, and then the models."""

from fedpm.discovery.process_model import ProcessModel
from fedpm.report.charts import Axis, Chart, Series
from fedpm.report.explorer import SCRIPTS, SHOWN_VARIANTS, Shown, explorer_of, observed_views
from fedpm.report.page import page
from fedpm.results import REPORT_FILE
from fedpm_shared.discovery.result import DiscoverResult, ScoredModel
from fedpm_shared.results.outcome import Outcome

MOST_ELEMENTS = 12_000
"""Of all models in the page together."""


def discovery_files(outcome: Outcome[DiscoverResult]) -> dict[str, bytes]:
    result, front = outcome.result, _thinned(outcome.result)
    models = [
        Shown(
            model.process_map(),
            "model",
            scores=scored.model_dump() | {"is_selected": scored.file == result.selected},
        )
        for scored, model in zip(result.models, ProcessModel.all_of(outcome), strict=True)
        if scored in front
    ]
    models.sort(key=lambda shown: not shown.scores["is_selected"])
    explorer = explorer_of([*(observed_views(result.observed) if result.observed else []), *models])
    report = page(
        "discovery/report.html",
        result,
        {"front": _front_chart(result, front)},
        scripts=SCRIPTS,
        data=explorer.data,
        explorer=explorer,
        shown_variants=SHOWN_VARIANTS,
        named="which activities, steps and variants are common there, and sent it a model of them",
    )
    return {REPORT_FILE: report} | explorer.files()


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
