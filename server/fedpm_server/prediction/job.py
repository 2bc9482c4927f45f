"""A training job, from the agreed vocabulary to the predictor and its scores."""

from fedpm_server.federation.federation import Federation, VoidSumError
from fedpm_server.federation.record import job_record
from fedpm_server.prediction.assessment import assess, set_ranges
from fedpm_server.prediction.attributes import shared_attributes
from fedpm_server.prediction.checkpoint import Checkpoint, TrainingHistory
from fedpm_server.prediction.fedbuff import SecureFedBuff
from fedpm_server.prediction.notes import job_notes, unnamed_activities
from fedpm_server.prediction.strategy import SecureFedAvg
from fedpm_shared.errors import InputError, TooLittleDataError
from fedpm_shared.flower import ArrayRecord
from fedpm_shared.prediction.architecture import Architecture, Weights
from fedpm_shared.prediction.attribute_messages import to_wire
from fedpm_shared.prediction.compression import decode_model, encode_model, first_span
from fedpm_shared.prediction.description import Description
from fedpm_shared.prediction.effort import choose_effort
from fedpm_shared.prediction.inheritance import inherited
from fedpm_shared.prediction.model import TrainedModel
from fedpm_shared.prediction.result import MODEL_FILE, TrainResult
from fedpm_shared.prediction.totals import TargetCount
from fedpm_shared.progress import Progress
from fedpm_shared.results.outcome import Outcome
from fedpm_shared.settings.training import TrainSettings
from fedpm_shared.wire.packing import MAX_MESSAGE_BYTES
from fedpm_shared.wire.prediction_pb2 import AssessModel, CountTargets, Range, SetRanges, Workload

MOST_SITES_AT_8_BITS = 32
_MOST_PARAMETERS = MAX_MESSAGE_BYTES // 5


def train(federation: Federation, settings: TrainSettings) -> Outcome[TrainResult]:
    _check(federation, settings)
    stored = federation.last_checkpoint()
    state = Checkpoint.from_bytes(stored) if stored else _begin(federation, settings)
    history = state.history
    description = Description.of(settings, federation.vocabulary, history.attributes)
    per_site = history.targets / len(federation.introductions)
    effort = choose_effort(settings, per_site, len(federation.vocabulary))
    work = Workload(epochs=effort.epochs, batch_size=effort.batch_size or 0)
    attributes = to_wire(history.attributes)
    kind = SecureFedBuff if settings.asynchronous else SecureFedAvg
    strategy = kind(federation, settings, work, attributes, state)
    strategy.start(federation.grid, ArrayRecord(), settings.rounds)
    if not history.selected_round:
        raise VoidSumError("no round gave an update")

    federation.report(Progress("Finishing the own models" if settings.personal else "Scoring"))
    model = encode_model(state.selected, settings.bits)
    question = AssessModel(
        model=model, workload=work, rounds=history.selected_round, attributes=attributes
    )
    ranges = set_ranges(federation, SetRanges(model=model, attributes=attributes), settings)
    for head, (low, high) in ranges.items():
        question.ranges[head].CopyFrom(Range(low=low, high=high))
    assessed = assess(federation, question, settings)
    sampled = any(site.leave_out_share for site in federation.introductions.values())
    learned = {
        "predicts_times": settings.times and assessed.timed,
        "knows_endings": history.shows_endings,
        "secret_holdout": sampled,
        "range_shares": ranges,
    }
    # The file holds the very weights that were scored.
    weights = decode_model(model, settings.bits, len(state.weights))
    notes = [*job_notes(federation, settings, history), *assessed.notes]
    result = TrainResult(
        **job_record(federation, notes),
        parameters=len(weights),
        effort=effort,
        metrics=assessed.metrics,
        rounds=history.rounds,
        selected_round=history.selected_round,
        prefix_bands=assessed.bands,
        outcomes=assessed.outcomes,
    )
    trained = TrainedModel(description.model_copy(update=learned), weights)
    return Outcome(result, {MODEL_FILE: trained.to_bytes()})


def _check(federation: Federation, settings: TrainSettings) -> None:
    if not federation.vocabulary:
        raise TooLittleDataError(
            "No activity is in enough training cases of any site to be named. Use larger logs, "
            "or lower min_cases (--min-cases in a simulation, else the site's policy)."
        )
    if unnamed := unnamed_activities(settings.outcome, federation, settings):
        raise InputError(
            f"--outcome: no site has {unnamed[0]!r} in enough training cases to name it. The "
            f"commonest activities are {', '.join(map(repr, federation.vocabulary[:30]))}."
        )
    architecture = Architecture.of(settings, len(federation.vocabulary))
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


def _begin(federation: Federation, settings: TrainSettings) -> Checkpoint:
    count = TargetCount(targets=len(federation.introductions), sites_with_endings=1)
    if settings.epsilon is None:
        count = federation.sum("count", CountTargets(), TargetCount()).figures
    if count.targets <= 0:
        raise TooLittleDataError(
            "There is nothing to learn: every training case is open and has a single event. "
            "Say which cases are finished with --complete-when."
        )
    history = TrainingHistory(
        targets=count.targets,
        shows_endings=count.sites_with_endings > 0,
        overlaps=count.sites_with_overlap > 0,
        attributes=shared_attributes(federation, settings),
        span=first_span(settings.bits),
    )
    description = Description.of(settings, federation.vocabulary, history.attributes)
    weights = _first_weights(description, settings)
    return Checkpoint(history, weights, weights, moments={})


def _first_weights(description: Description, settings: TrainSettings) -> Weights:
    if settings.from_ is None:
        return description.architecture.initial_weights(settings.seed)
    earlier = settings.from_.opened()
    if set(description.vocabulary).isdisjoint(earlier.description.vocabulary):
        raise InputError(
            "The model of --from knows none of the sites' activities. Prepare the logs as its "
            "job did, with the same --lifecycle and --rename."
        )
    return inherited(description, earlier)
