"""The settings of a training job."""

import math
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Self, override

from pydantic import Field, ValidationInfo, field_validator, model_validator

from fedpm_shared.settings.base import option
from fedpm_shared.settings.earlier_model import EarlierModel
from fedpm_shared.settings.job import JobSettings
from fedpm_shared.settings.rules import MAX_RULES, CaseRule, Name, Rules

MOST_CHOSEN_EPOCHS = 3.0
"""The most passes in a round, unless --epochs asks for more."""
PRIVATE_EPOCHS = 1.0
"""The default under differential privacy, where the size of the logs is secret."""
WIDEST_CHOSEN = 96
"""The widest layer, unless an option asks for more."""
MAX_ATTRIBUTES = 100

PLAIN = {"personal": False, "seen_set": False}
"""One plain GRU for all. A job of 0.1.0 had these settings without naming them."""
_PAPER = {
    **PLAIN,
    "rounds": 5,
    "epochs": 5,
    "embedding": 128,
    "hidden": 128,
    "layers": 2,
    "readout": 0,
    "dropout": 0.3,
    "times": False,
    "learning_rate": 0.001,
    "anneal": False,
    "weight_decay": 0,
    "batch_size": 512,
}
# Noise is added to every weight, so a private network is best kept small. Noise also swells
# the scale that Adam divides by, which a higher rate makes up for.
_PRIVATE = {
    **PLAIN,
    "embedding": 24,
    "hidden": 32,
    "readout": 0,
    "dropout": 0,
    "weight_decay": 0,
    "learning_rate": 0.05,
    "holdout": "random",
}


class TrainSettings(JobSettings):
    kind: Literal["train"] = "train"
    preset: Literal["default", "paper"] = "default"
    """paper: the network and schedule of Thakur et al., on activities only. Other options
    override it."""
    attribute: tuple[Name, ...] = Field(default=(), max_length=MAX_ATTRIBUTES)
    """Also learn from this attribute of events or cases. It stays in each site's own model,
    unless the site's policy shares it. Repeat the option for each."""
    share_attributes: bool = False
    """Have every site share each --attribute, so that the shared model learns it too. In a
    simulation it sets the policy; a deployed site refuses unless its policy lists them."""
    outcome: tuple[Name, ...] = Field(
        default=(), max_length=MAX_RULES, json_schema_extra={"metavar": "ACTIVITY"}
    )
    """Also predict whether a case will have this activity. Repeat the option for each."""
    rules: Rules = Field(default=(), json_schema_extra={"metavar": "FILE"})
    """Also predict whether a case will break each rule of this TOML file."""
    from_: EarlierModel | None = Field(default=None, json_schema_extra={"metavar": "DIR"})
    """Start from the shared model in this folder of an earlier job, and keep its widths."""
    personal: bool = True
    """Give each site a model of its own, and compare it with the same network trained alone."""
    rounds: int = Field(default=20, ge=1)
    """Rounds of training."""
    epochs: float | None = Field(default=None, gt=0, le=1000)
    """Passes over a site's cases in each round. By default from 3 on small logs to a fraction of
    one on very large logs."""
    test_share: float = Field(default=0.2, ge=0, lt=1)
    """The share of each site's cases that is held out, to score the model."""
    holdout: Literal["time", "random"] = "time"
    """Hold out the latest cases that had time to finish and train on what came before them, or
    hold out random ones."""
    compare: bool = False
    """In a simulation, also train on the pooled logs. With --no-personal, also train each site
    alone."""
    patience: int | None = Field(default=None, ge=1)
    """Stop after this many rounds without progress on a tenth of the training cases, and keep
    the best round."""
    site_share: float = Field(default=1.0, gt=0, le=1)
    """The share of sites that train in each round."""
    asynchronous: bool = False
    """Close a round once half of the sites are ready. A slow site's update joins a later round,
    with less weight. Own models then need --personal, since the job must wait for those."""
    strategy: Literal["fedavg", "fedprox", "fedadam"] = "fedavg"
    """How updates are combined. fedprox and fedadam are for sites that differ much."""
    proximal_mu: float = Field(default=0.01, gt=0)
    """For fedprox: how strongly a site is held to the shared model."""
    server_rate: float = Field(default=0.03, gt=0, le=1)
    """For fedadam: the coordinator's learning rate."""
    quantize: Literal["off", "16", "8"] = "off"
    """Send models and updates with this many bits a weight, not 32."""
    send_share: float = Field(default=1.0, ge=0.01, le=1)
    """The share of its update that a site sends in each round. It keeps the rest for later."""
    times: bool = True
    """Learn from timestamps, and predict times."""
    seen_set: bool = True
    """Tell the network which activities a case has had so far."""
    embedding: int | None = Field(default=None, ge=1)
    """The width of an event's embedding. By default, like the other widths, it grows with the
    number of activities."""
    hidden: int | None = Field(default=None, ge=1)
    """The width of each GRU layer."""
    layers: int = Field(default=1, ge=1, le=64)
    """The number of GRU layers."""
    readout: int | None = Field(default=None, ge=0)
    """The width of a layer between the GRU and the heads, or 0 for none."""
    dropout: float = Field(default=0.1, ge=0, le=0.9)
    """The share of each GRU layer's outputs that is dropped in training."""
    learning_rate: float = Field(default=0.015, gt=0, le=1)
    """Adam's learning rate at the sites."""
    anneal: bool = True
    """Lower the learning rate to zero over the rounds."""
    weight_decay: float | None = Field(default=None, ge=0, le=1)
    """Decoupled weight decay, as in AdamW. By default stronger, the smaller a site's log."""
    batch_size: int | None = Field(default=None, ge=1, le=2**20)
    """Events in a batch of whole cases. By default it grows with the logs."""
    epsilon: float | None = Field(default=None, ge=0.2, le=100)
    """Train with differential privacy for each case, at this epsilon. Needs --activities."""
    delta: float = Field(default=1e-5, ge=1e-12, le=0.01)
    """The delta that goes with --epsilon."""
    activities: tuple[str, ...] | None = Field(default=None, json_schema_extra={"metavar": "FILE"})
    """For --epsilon: a public list of the activities' names, one a line."""

    @model_validator(mode="before")
    @classmethod
    def _fill_in_defaults(cls, given: object) -> object:
        if not isinstance(given, Mapping):
            return given
        private = _PRIVATE if given.get("epsilon") is not None else {}
        paper = _PAPER if given.get("preset") == "paper" else {}
        hurried = {"personal": False} if given.get("asynchronous") else {}
        return private | paper | hurried | dict(given)

    @model_validator(mode="before")
    @classmethod
    def _read_earlier_model(cls, given: object, info: ValidationInfo) -> object:
        if not isinstance(given, Mapping):
            return given
        match given.get("from_"):
            # Settings from the wire arrive as JSON, and must never make their reader open a file.
            case str() | PathLike() as folder if info.mode == "python":
                earlier = EarlierModel.read(folder)
            case {"file": str(file)} as sent if file:
                earlier = EarlierModel.model_validate(sent)
            case _:
                return given
        for name, width in (widths := earlier.widths()).items():
            if str(given.get(name) or width) != str(width):
                raise ValueError(f"The model of --from has {option(name)} {width}. Leave it out")
        return {**given, **widths, "from_": earlier}

    @field_validator("attribute", "outcome", mode="before")
    @classmethod
    def _each_once(cls, given: object) -> object:
        names = [given] if isinstance(given, str) else given
        if isinstance(names, list | tuple) and all(isinstance(name, str) for name in names):
            return tuple(dict.fromkeys(name.strip() for name in names))
        return names

    @field_validator("quantize", mode="before")
    @classmethod
    def _take_number(cls, given: object) -> object:
        return str(given) if isinstance(given, int) else given

    @field_validator("activities", mode="before")
    @classmethod
    def _read_names(cls, given: object, info: ValidationInfo) -> object:
        # Settings from the wire arrive as JSON, and must never make their reader open a file.
        if info.mode != "python" or not isinstance(given, str | PathLike):
            return tuple(given) if isinstance(given, list) else given
        try:
            lines = Path(given).read_text("utf-8-sig").splitlines()
        except (OSError, UnicodeError) as error:
            raise ValueError(f"Cannot read {given} as UTF-8 text: {error}") from None
        return tuple(dict.fromkeys(name for line in lines if (name := line.strip())))

    @field_validator("activities")
    @classmethod
    def _check_names(cls, names: tuple[str, ...] | None) -> tuple[str, ...] | None:
        if names is not None and (not names or "" in names or len(set(names)) < len(names)):
            raise ValueError("Give at least one name, and each name once")
        return names

    @model_validator(mode="after")
    def _check_privacy(self) -> Self:
        if (self.epsilon is None) != (self.activities is None):
            raise ValueError(
                "--epsilon and --activities go together: under differential privacy no site "
                "names an activity, so give a public list of names, one a line"
            )
        unaccounted = {
            "--compare": self.compare,
            "--personal": self.personal,
            "--seen-set": self.seen_set,
            "--attribute": bool(self.attribute),
            "--outcome": bool(self.outcome),
            "--rules": bool(self.rules),
            "--from": self.from_ is not None,
            "--patience": self.patience is not None,
            "--holdout time": self.holdout == "time",
            "--batch-size": self.batch_size is not None and self.preset != "paper",
            **dict.fromkeys(self.cross_case_options(), True),
        }
        if self.epsilon is not None and (used := [name for name, on in unaccounted.items() if on]):
            raise ValueError(f"--epsilon cannot cover {' or '.join(used)}. Leave it out")
        return self

    @model_validator(mode="after")
    def _check_what_is_learned(self) -> Self:
        if self.attribute and not (self.personal or self.share_attributes):
            raise ValueError("--attribute needs --personal or --share-attributes")
        if self.asynchronous and self.patience:
            raise ValueError("--asynchronous scores no rounds, so leave out --patience")
        if twice := {rule.name for rule in self.rules} & set(self.outcome):
            raise ValueError(f"A rule and an --outcome are both named {min(twice)!r}. Rename it")
        return self

    @property
    def outcomes(self) -> tuple[CaseRule, ...]:
        """Each as the rule that a case with that outcome breaks."""
        return (*(CaseRule(name=name, never=name) for name in self.outcome), *self.rules)

    @property
    def scores_rounds(self) -> bool:
        """That would spend a privacy budget, or wait for the slowest site."""
        return self.epsilon is None and not self.asynchronous

    @property
    def bits(self) -> int:
        """Of each weight on the wire."""
        return 32 if self.quantize == "off" else int(self.quantize)

    @property
    def most_epochs(self) -> float:
        return self.epochs or MOST_CHOSEN_EPOCHS

    @override
    def attributes(self) -> tuple[str, ...]:
        people = (name for rule in self.rules for name in rule.attributes)
        return tuple(dict.fromkeys([*super().attributes(), *people]))

    @override
    def optional_attributes(self) -> tuple[str, ...]:
        return self.attribute

    @override
    def disclosed_attributes(self) -> tuple[str, ...]:
        """Who did an event is only compared within its case."""
        return (*super().attributes(), *(self.attribute if self.share_attributes else ()))

    @override
    def named_activities(self) -> tuple[str, ...]:
        named = (name for rule in self.outcomes for name in rule.activities)
        return (*super().named_activities(), *named)

    @override
    def announced(self) -> Self:
        return self.model_copy(
            update={"from_": self.from_ and EarlierModel(sha256=self.from_.sha256)}
        )

    def work(self) -> dict[str, int]:
        widths = (self.embedding, self.hidden, self.readout)
        return {
            "max_rounds": self.rounds,
            "max_epochs": math.ceil(self.most_epochs),
            "max_width": max(WIDEST_CHOSEN if width is None else width for width in widths),
            "max_layers": self.layers,
        }

    def privacy_cost(self) -> tuple[float, float] | None:
        return None if self.epsilon is None else (self.epsilon, self.delta)

    def public_vocabulary(self) -> tuple[str, ...] | None:
        return self.activities


def as_it_ran(stored: Any) -> Any:
    """Stored settings name every field that existed then. The others were off."""
    return PLAIN | stored if isinstance(stored, dict) else stored
