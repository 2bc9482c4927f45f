"""The models of a result or a folder, and which of them predicts."""

from dataclasses import dataclass
from pathlib import Path

from fedpm.prediction.personalization import FIGURES_FILE, TuningFigures
from fedpm_client.logs.names import folded, listed, quoted
from fedpm_shared.errors import InputError
from fedpm_shared.prediction.model import TrainedModel
from fedpm_shared.prediction.result import MODEL_FILE, Scores, TrainResult
from fedpm_shared.results.folder import read_folder, read_unchanged
from fedpm_shared.results.outcome import RESULT_FILE, Outcome, outcome_from_files
from fedpm_shared.results.plans import PLANS_FILE, plan_of, plans_in
from fedpm_shared.settings.reading import ReadingPlan


@dataclass(frozen=True)
class Record:
    """How a model did on held-out cases."""

    scores: Scores
    cases: float
    """About how many those were."""


@dataclass(frozen=True)
class Chosen:
    model: TrainedModel
    record: Record | None = None
    site: str | None = None
    """Whose own model it is."""
    shared: TrainedModel | None = None
    """The one that an own model was built on."""
    plan: ReadingPlan | None = None
    """How its training log was read."""


def from_folder(given: Path, site: str | None) -> Chosen:
    """`given` is the folder of a training job or of `personalize`, or a model's own file."""
    path = given if given.is_file() else given / MODEL_FILE
    if not path.is_file():
        raise InputError(f"{given} holds no {MODEL_FILE}. Give the --out folder of a training job.")
    if (given / RESULT_FILE).is_file():
        outcome = outcome_from_files(read_folder(given))
        if isinstance(result := outcome.result, TrainResult):
            return from_outcome(Outcome(result, outcome.models, outcome.plans), site)
    if site is not None:
        raise InputError(f"{given} holds a single model. Leave out --site.")
    model, record = TrainedModel.from_bytes(read_unchanged(path), str(path)), None
    if (given / FIGURES_FILE).is_file():
        figures = TuningFigures.read(given)
        record = Record(figures.of_kept, figures.held_out_cases)
    plans = plans_in({one.name: read_unchanged(one) for one in given.glob(PLANS_FILE)})
    return Chosen(model, record, plan=plan_of(plans))


def from_outcome(outcome: Outcome[TrainResult], site: str | None) -> Chosen:
    """By default the own model in a site's copy or in a job of one site, and else the shared."""
    result = outcome.result

    def opened(file: str) -> TrainedModel:
        return TrainedModel.from_bytes(outcome.models.get(file, b""), file)

    site = _default_site(result) if site is None else _site_named(site, result)
    cases = sum(one.cases or 0 for one in result.sites if site in (None, one.name))
    scores = result.metrics.federated if site is None else result.at_site(site).personal
    record = Record(scores, cases * result.settings.test_share) if scores and cases else None
    shared, plan = opened(MODEL_FILE), plan_of(outcome.plans, site)
    if site is None:
        return Chosen(shared, record, plan=plan)
    return Chosen(opened(result.own_models[site]), record, site, shared, plan)


def _default_site(result: TrainResult) -> str | None:
    site = result.copy_for or (result.participants[0] if len(result.participants) == 1 else None)
    return site if site in result.own_models else None


def _site_named(name: str, result: TrainResult) -> str:
    alike = [site for site in result.own_models if folded(site) == folded(name)]
    if name in alike or len(alike) == 1:
        return name if name in alike else alike[0]
    if result.own_models:
        held = f"It has those of {listed(result.own_models)}."
    elif result.settings.personal:
        held = "Each site's is in its own copy of the result."
    else:
        held = "Its job made only the shared one. Leave out --site."
    raise InputError(f"This result has no model of {quoted(name)}. {held}")
