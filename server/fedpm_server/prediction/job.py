"""A training job, from the agreed vocabulary to the predictor and its scores."""

from collections.abc import Iterator

from fedpm_server.federation.federation import Federation, VoidSumError
from fedpm_server.federation.record import job_record
from fedpm_server.prediction.assessment import assess
from fedpm_server.prediction.checkpoint import Checkpoint, TrainingHistory
from fedpm_server.prediction.strategy import SecureFedAvg
from fedpm_shared.errors import InputError, TooLittleDataError
from fedpm_shared.flower import ArrayRecord
from fedpm_shared.prediction.accounting import NoisePlan
from fedpm_shared.prediction.architecture import Architecture
from fedpm_shared.prediction.compression import decode_model, encode_model, first_span
from fedpm_shared.prediction.effort import choose_effort
from fedpm_shared.prediction.model import Description, TrainedModel
from fedpm_shared.prediction.result import MODEL_FILE, TrainResult
from fedpm_shared.prediction.totals import TargetCount
from fedpm_shared.progress import Progress
from fedpm_shared.results.outcome import Outcome
from fedpm_shared.settings.training import TrainSettings
from fedpm_shared.wire.packing import MAX_MESSAGE_BYTES
from fedpm_shared.wire.prediction_pb2 import AssessModel, CountTargets, Workload

MOST_SITES_AT_8_BITS = 32
_MOST_PARAMETERS = MAX_MESSAGE_BYTES // 5


def train(federation: Federation, settings: TrainSettings) -> Outcome[TrainResult]:
    architecture = Architecture.of(settings, len(federation.vocabulary))
    _check(federation, settings, architecture)
    plan = None if settings.epsilon is None else NoisePlan.of(settings)
    stored = federation.last_checkpoint()
    state = Checkpoint.from_bytes(stored) if stored else _begin(federation, settings, architecture)
    effort = choose_effort(settings, state.history.targets / len(federation.introductions))
    work = Workload(epochs=effort.epochs, batch_size=effort.batch_size or 0)
    strategy = SecureFedAvg(federation, settings, work, state)
    strategy.start(federation.grid, ArrayRecord(), settings.rounds)
    if not state.history.selected_round:
        raise VoidSumError("no round gave an update")

    federation.report(Progress("Training each site alone" if settings.compare else "Scoring"))
    model = encode_model(state.selected, settings.bits)
    question = AssessModel(model=model, workload=work, rounds=state.history.selected_round)
    assessed = assess(federation, question, plan)
    description = Description(
        vocabulary=federation.vocabulary,
        architecture=architecture,
        settings=settings,
        predicts_times=settings.times and assessed.timed,
        knows_endings=state.history.shows_endings,
    )
    # The file holds the very weights that were scored.
    weights = decode_model(model, settings.bits, architecture.parameters)
    result = TrainResult(
        **job_record(federation, [*_notes(settings, state.history), *assessed.notes]),
        parameters=architecture.parameters,
        effort=effort,
        metrics=assessed.metrics,
        rounds=state.history.rounds,
        selected_round=state.history.selected_round,
        prefix_bands=assessed.bands,
    )
    return Outcome(result, {MODEL_FILE: TrainedModel(description, weights).to_bytes()})


def _check(federation: Federation, settings: TrainSettings, architecture: Architecture) -> None:
    if not federation.vocabulary:
        raise TooLittleDataError(
            "No activity is in enough training cases of any site to be named. Use larger logs, "
            "or lower min_cases (--min-cases in a simulation, else the site's policy)."
        )
    if architecture.parameters > _MOST_PARAMETERS:
        raise InputError(
            f"The network would have {architecture.parameters:,} weights, and a message holds "
            f"{_MOST_PARAMETERS:,}. Lower --hidden, --embedding or --layers."
        )
    if settings.bits == 8 and len(federation.introductions) > MOST_SITES_AT_8_BITS:
        raise InputError(
            f"More than {MOST_SITES_AT_8_BITS} sites cannot share a sum of 8 bits. "
            "Use --quantize 16."
        )


def _begin(
    federation: Federation, settings: TrainSettings, architecture: Architecture
) -> Checkpoint:
    targets = endings = len(federation.introductions)
    if settings.epsilon is None:
        count = federation.sum("count", CountTargets(), TargetCount()).figures
        targets, endings = count.targets, count.sites_with_endings
    if targets <= 0:
        raise TooLittleDataError(
            "There is nothing to learn: every training case is open and has a single event. "
            "Say which cases are finished with --complete-when."
        )
    weights = architecture.initial_weights(settings.seed)
    history = TrainingHistory(
        targets=targets, shows_endings=endings > 0, span=first_span(settings.bits)
    )
    return Checkpoint(history, weights, weights, moments={})


def _notes(settings: TrainSettings, history: TrainingHistory) -> Iterator[str]:
    if settings.epsilon is not None:
        yield (
            "Under differential privacy no baseline or time error leaves a site, every case counts "
            "as finished unless its site sets --complete-when, and cases are held out at random. "
            "Compare the accuracy with that of a job with --holdout random."
        )
    if not history.shows_endings:
        yield (
            "Too few cases are finished to learn how they end, so the model gives no remaining "
            "times. Check --complete-when."
        )
    if void := [str(one.round) for one in history.rounds if one.void]:
        yield f"A site sent a corrupt part of a sum, which voided these rounds: {', '.join(void)}."
    if settings.patience and all(one.validation_loss is None for one in history.rounds):
        yield "No site has enough cases to set some aside for --patience, so every round was run."
    elif history.selected_round < len(history.rounds) and settings.patience:
        yield f"The model is that of round {history.selected_round}, which later ones did not beat."
