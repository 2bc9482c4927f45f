"""What the reader of a training job's result should know."""

from collections.abc import Iterable, Iterator

from fedpm_server.federation.federation import Federation
from fedpm_server.prediction.checkpoint import TrainingHistory
from fedpm_shared.settings.rules import is_named
from fedpm_shared.settings.training import TrainSettings


def job_notes(
    federation: Federation, settings: TrainSettings, history: TrainingHistory
) -> Iterator[str]:
    yield from _of_training(settings, history)
    if history.overlaps:
        yield (
            "At some sites most training cases were still running when the held-out ones began. "
            "They were used whole, so the scores may flatter the model."
        )
    of_rules = (name for rule in settings.rules for name in rule.activities)
    if unnamed := unnamed_activities(of_rules, federation, settings):
        yield (
            f"No site has {', '.join(map(repr, unnamed))} in enough training cases, so to the "
            "rules it never happens. Check the spelling."
        )
    if shared := ", ".join(repr(one.name) for one in history.attributes):
        yield f"Sites that share {shared} named the common values, and the shared model holds them."
    if settings.from_ and settings.holdout == "random":
        yield (
            "The model of --from may have learned from cases that are now held out, unless its "
            "job held out the same ones. The scores would then flatter it."
        )


def unnamed_activities(
    wanted: Iterable[str], federation: Federation, settings: TrainSettings
) -> list[str]:
    labelled = settings.lifecycle == "label"
    return [
        name
        for name in dict.fromkeys(wanted)
        if not any(is_named(known, name, labelled=labelled) for known in federation.vocabulary)
    ]


def _of_training(settings: TrainSettings, history: TrainingHistory) -> Iterator[str]:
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
