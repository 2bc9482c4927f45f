"""result.json of a training job."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field

from fedpm_shared.results.record import JobRecord, Stored
from fedpm_shared.settings.training import TrainSettings, as_it_ran

MODEL_FILE = "models/predictor.safetensors"

BY_SITE = {
    "personal": "personal_by_site",
    "federated": "federated_by_site",
    "joined": "joined_by_site",
    "alone": "local",
    "ngram": "ngram_by_site",
    "margin": "margin_by_site",
}
"""The fields of Metrics that sites measure, each with the field that has it site by site."""


class Scores(Stored):
    """How well a model predicts held-out cases."""

    accuracy: float
    """The share of prefixes whose next activity, or end, it gets right."""
    cross_entropy: float
    """In nats a prefix."""
    next_time_mae_days: float | None = None
    """None where times are not predicted, or too few cases have them."""
    remaining_time_mae_days: float | None = None
    next_time_in_range: float | None = None
    """The share of times that lay within the predicted range, of those that were still to come."""
    remaining_time_in_range: float | None = None


class Metrics(Stored):
    """Scores on the held-out cases of all sites, and then on each site's own, rounded. Whatever
    rests on too few cases is missing."""

    personal: Scores | None = None
    """Each site's own model, before it also learned from the held-out cases."""
    federated: Scores | None = None
    """The shared model by itself, as a newcomer gets it."""
    joined: Scores | None = None
    """The shared network with each site's local parts. `personal` mixes it with the next."""
    alone: Scores | None = None
    """The same network, trained by each site alone."""
    ngram: Scores | None = None
    """Each site's own baselines: a back-off n-gram, and typical times by last activity."""
    pooled: Scores | None = None
    """With --compare, in a simulation: one network trained on all logs."""
    margin: Scores | None = None
    """How far the draw of held-out cases may move a difference from `alone`: two standard
    errors."""
    personal_by_site: dict[str, Scores] = {}
    federated_by_site: dict[str, Scores] = {}
    joined_by_site: dict[str, Scores] = {}
    local: dict[str, Scores] = {}
    """`alone`, site by site."""
    ngram_by_site: dict[str, Scores] = {}
    margin_by_site: dict[str, Scores] = {}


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
    """On the held-out cases. Like the next three, None with --epsilon or --asynchronous."""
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
    personal_accuracy: float | None = None


class Calibration(Stored):
    """Prefixes that were given about the same chance of an outcome."""

    predicted: float
    """The mean of those chances."""
    observed: float
    """The share of them whose case had it."""
    prefixes: int


class OutcomeScores(Stored):
    """On the prefixes of finished, held-out cases that do not show the outcome yet. A site adds
    to a figure only with min_cases cases that have the outcome, and as many that do not."""

    name: str
    share: float | None = None
    """Of the cases, those that have it."""
    auc: dict[str, float] = {}
    """By field of Metrics: how often a prefix with the outcome ahead gets a higher chance than
    one without. It is the mean over sites, weighted by their cases."""
    auc_by_prefix: dict[int, float] = {}
    """By the shortest prefix of each band. Like the next, it is of the sites' own models, or
    without those of the shared one."""
    calibration: list[Calibration] = []


class Effort(Stored):
    """The work of a round, as given or as chosen from the size of the logs."""

    epochs: float
    batch_size: int | None
    """None under differential privacy, where each batch is a random share of the cases."""


class TrainResult(JobRecord):
    """In a site's copy, `own_scores` has keys such as "federated.accuracy", for the fields of
    Metrics and of Scores. There `alone` is called "local". `own` reads them."""

    kind: Literal["train"] = "train"
    settings: Annotated[TrainSettings, BeforeValidator(as_it_ran)]
    model: str = MODEL_FILE
    own_models: dict[str, Annotated[str, Field(pattern=r"^models/[\w-]+\.safetensors$")]] = {}
    """By site, the file of its own model. A simulation has every site's, and a copy has one."""
    parameters: int
    effort: Effort
    metrics: Metrics
    rounds: list[Round]
    selected_round: int
    """The round that the model comes from: the last, or with --patience the best."""
    prefix_bands: list[PrefixBand] = []
    outcomes: list[OutcomeScores] = []
    own_outcomes: list[OutcomeScores] = []
    """In a site's copy: the same on its own cases."""

    def own(self, model: str) -> Scores | None:
        """In a site's copy: the exact scores of a model on that site's held-out cases."""
        model = own_name(model)
        figures = {
            key.removeprefix(f"{model}."): value
            for key, value in self.own_scores.items()
            if key.startswith(f"{model}.")
        }
        return Scores.model_validate(figures) if figures else None

    def at_site(self, site: str) -> Metrics:
        """The scores on one site's held-out cases. In its copy they are exact."""
        by_site = {model: getattr(self.metrics, field) for model, field in BY_SITE.items()}
        if site == self.copy_for and self.own_scores:
            return Metrics.model_validate({model: self.own(model) for model in BY_SITE})
        return Metrics.model_validate({model: of.get(site) for model, of in by_site.items()})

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
            "metrics": own_part(self.metrics, *BY_SITE.values()),
            "rounds": [own_part(one, "bytes_by_site") for one in self.rounds],
        }
        return super().for_site(name).model_copy(update=update)


def own_name(model: str) -> str:
    """What `own_scores` calls a field of Metrics."""
    return "local" if model == "alone" else model
