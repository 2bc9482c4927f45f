"""result.json of a training job."""

from typing import Literal, Self

from fedpm_shared.results.record import JobRecord, Stored
from fedpm_shared.settings.training import TrainSettings

MODEL_FILE = "models/predictor.safetensors"


class Scores(Stored):
    """How well a model predicts held-out cases."""

    accuracy: float
    """The share of prefixes whose next activity, or end, it gets right."""
    cross_entropy: float
    """In nats a prefix."""
    next_time_mae_days: float | None = None
    """None where times are not predicted, or too few cases have them."""
    remaining_time_mae_days: float | None = None


class Metrics(Stored):
    """The first four are scored on the held-out cases of all sites, and the others on each
    site's own, rounded. Whatever rests on too few cases is missing."""

    federated: Scores | None = None
    ngram: Scores | None = None
    """Each site's own baselines: a back-off n-gram, and typical times by last activity."""
    alone: Scores | None = None
    """With --compare: each site's own network, on that site's cases."""
    pooled: Scores | None = None
    """With --compare, in a simulation: one network trained on all logs."""
    federated_by_site: dict[str, Scores] = {}
    ngram_by_site: dict[str, Scores] = {}
    local: dict[str, Scores] = {}
    """With --compare: `alone`, site by site."""


class SiteBytes(Stored):
    bytes_up: int
    bytes_down: int


class Round(Stored):
    round: int
    bytes_up: int
    bytes_down: int
    """Of this round, over all sites, key exchange included."""
    bytes_by_site: dict[str, SiteBytes] = {}
    sites: int = 0
    """How many sites' updates it averaged."""
    void: bool = False
    """A sum was corrupt. The round has no scores, and a corrupt update was not applied."""
    accuracy: float | None = None
    """On the held-out cases. None under differential privacy, like the next three."""
    cross_entropy: float | None = None
    accuracy_spread: float | None = None
    """The standard deviation of the sites' accuracies, each rounded to a whole percent. None
    among fewer than five deployed sites, whose accuracies it would give away."""
    validation_loss: float | None = None
    """With --patience: the cross-entropy on training cases set aside for it."""


class PrefixBand(Stored):
    """Accuracy on the prefixes with `shortest` to `longest` events."""

    shortest: int
    longest: int | None
    """None for the last band."""
    prefixes: int
    accuracy: float
    ngram_accuracy: float


class Effort(Stored):
    """The work of a round, as given or as chosen from the size of the logs."""

    epochs: float
    batch_size: int | None
    """None under differential privacy, where each batch is a random share of the cases."""


class TrainResult(JobRecord):
    """In a site's copy, `own_scores` has keys such as "federated.accuracy", for the models
    "federated", "ngram" and "local" and the fields of Scores. `own` reads them."""

    kind: Literal["train"] = "train"
    settings: TrainSettings
    model: str = MODEL_FILE
    parameters: int
    effort: Effort
    metrics: Metrics
    rounds: list[Round]
    selected_round: int
    """The round that the model comes from: the last, or with --patience the best."""
    prefix_bands: list[PrefixBand] = []

    def own(self, model: Literal["federated", "ngram", "local"]) -> Scores | None:
        """In a site's copy: the exact scores of a model on that site's held-out cases."""
        figures = {
            key.removeprefix(f"{model}."): value
            for key, value in self.own_scores.items()
            if key.startswith(f"{model}.")
        }
        return Scores.model_validate(figures) if figures else None

    def for_site(self, name: str) -> Self:
        def own_part(record: Stored, *fields: str) -> Stored:
            kept = {
                field: {
                    site: value for site, value in getattr(record, field).items() if site == name
                }
                for field in fields
            }
            return record.model_copy(update=kept)

        update = {
            "metrics": own_part(self.metrics, "federated_by_site", "ngram_by_site", "local"),
            "rounds": [own_part(one, "bytes_by_site") for one in self.rounds],
        }
        return super().for_site(name).model_copy(update=update)
