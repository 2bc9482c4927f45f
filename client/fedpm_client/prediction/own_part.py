"""What a site keeps at home until the job has ended, and then adds to the result."""

from dataclasses import replace

from fedpm_shared.prediction.model import TrainedModel
from fedpm_shared.prediction.result import OutcomeScores, TrainResult
from fedpm_shared.results.outcome import Outcome
from fedpm_shared.results.record import Stored
from fedpm_shared.store import Store

_FINDINGS, _MODEL = "scratch/own findings", "scratch/own model"


class OwnPart(Stored):
    outcomes: list[OutcomeScores] = []
    notes: list[str] = []

    def keep(self, store: Store, model: TrainedModel | None) -> None:
        store.put(_FINDINGS, self.model_dump_json().encode())
        if model is not None:
            store.put(_MODEL, model.to_bytes())


def with_own_part(outcome: Outcome[TrainResult], site: str, store: Store) -> Outcome[TrainResult]:
    result, models = outcome.result, dict(outcome.models)
    own = OwnPart.model_validate_json(store.get(_FINDINGS) or b"{}")
    is_copy, notes = result.copy_for is not None, [*result.notes, *own.notes]
    files = {} if is_copy else dict(result.own_models)
    if (model := store.get(_MODEL)) is not None:
        number = "" if is_copy else f"-{result.participants.index(site) + 1}"
        files[site] = f"models/own{number}.safetensors"
        models[files[site]] = model
    elif result.settings.personal:
        notes.append(f"{site} missed the last step of the job, so it has only the shared model.")
    added = {
        "own_models": files,
        "own_outcomes": own.outcomes if is_copy else [],
        "notes": list(dict.fromkeys(notes)),
    }
    return replace(outcome, result=result.model_copy(update=added), models=models)
