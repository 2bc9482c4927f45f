"""What a network's inputs and outputs mean."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from fedpm_shared.prediction.architecture import FEATURES, NEXT_ACTIVITY, OUTCOMES, Architecture
from fedpm_shared.settings.training import TrainSettings, as_it_ran

FORMAT = 2
MOST_VALUES = 1000
"""Of one attribute."""

Share = Annotated[float, Field(ge=0, le=1)]
LowShare = Annotated[float, Field(gt=0, lt=0.5)]
HighShare = Annotated[float, Field(gt=0.5, lt=1)]

OTHER = None
"""Stands for any activity or value that a model does not know."""


@dataclass(frozen=True)
class Attribute:
    name: str
    values: tuple[str, ...] = ()
    """Those that have a token. One more token stands for all others."""
    marks: tuple[float, ...] = ()
    """If it is a number: rising marks of its scale. A feature tells how far it is past each."""
    lasting: bool = True
    """A value holds until the case gives another, and a feature tells that it changed. In format
    1 it held for its own event."""

    @property
    def features(self) -> list[Hashable]:
        scale = ["known", "below", *self.marks] if self.marks else []
        return ["changed", *scale] if self.lasting else []


class Description(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    format: Literal[2] = 2
    architecture: Architecture
    vocabulary: tuple[str, ...]
    settings: Annotated[TrainSettings, BeforeValidator(as_it_ran)]
    """The job's: they give the preparation of events, the outcomes and the holdout."""
    predicts_times: bool = True
    """Whether the time heads exist and had timestamps to learn from."""
    knows_endings: bool = True
    """False if next to all of its training cases were open."""
    secret_holdout: bool = False
    """Whether sites drew their held-out cases by secrets of their own."""
    is_own: bool = False
    """Whether it has learned what only one site knows, and must stay there."""
    attributes: tuple[Attribute, ...] = ()
    periods: tuple[float, ...] = ()
    """In a site's own model: times, in seconds since 1970, that cut its training events into
    equal parts. A feature tells how far an event is past each."""
    alone_shares: dict[str, Share] = {}
    """In a site's own model: by head, the share that the network trained alone has in it."""

    range_shares: dict[str, tuple[LowShare, HighShare]] = {}
    """By time head, where to read its distribution so that a tenth of the held-out times lay
    below, and a tenth above."""

    @classmethod
    def of(
        cls,
        settings: TrainSettings,
        vocabulary: Sequence[str],
        attributes: Sequence[Attribute] = (),
    ) -> Description:
        plain = Architecture.of(settings, len(vocabulary))
        bare = cls(architecture=plain, vocabulary=tuple(vocabulary), settings=settings.announced())
        return bare.with_inputs(vocabulary, attributes)

    def with_inputs(
        self,
        vocabulary: Sequence[str],
        attributes: Sequence[Attribute],
        periods: Sequence[float] = (),
    ) -> Self:
        """A network of the same widths, for these."""
        inputs = {"vocabulary": vocabulary, "attributes": attributes, "periods": periods}
        new = self.model_copy(update={name: tuple(given) for name, given in inputs.items()})
        architecture = replace(
            self.architecture,
            activities=len(vocabulary),
            features=len(new.features),
            attribute_values=len(new.tokens) - len(vocabulary) - 1,
            heads=self.architecture.heads | {NEXT_ACTIVITY: len(vocabulary) + 2},
        )
        return new.model_copy(update={"architecture": architecture})

    @property
    def tokens(self) -> list[tuple[Hashable, ...]]:
        """What each stands for, like the next two: a group, and a member of it."""
        values = [(one.name, value) for one in self.attributes for value in (*one.values, OTHER)]
        return [*self.outputs[: len(self.vocabulary) + 1], *values]

    @property
    def features(self) -> list[tuple[Hashable, ...]]:
        return [
            *((0, place) for place in range(FEATURES * self.settings.times)),
            *((one.name, feature) for one in self.attributes for feature in one.features),
            *((1, start) for start in self.periods[:-1]),
        ]

    @property
    def outputs(self) -> list[tuple[Hashable, ...]]:
        members: dict[str, Sequence[Hashable]] = {
            NEXT_ACTIVITY: [*self.vocabulary, OTHER, ("end",)],
            OUTCOMES: self.settings.outcomes,
        }
        return [
            ((head,), member)
            for head, width in self.architecture.heads.items()
            for member in members.get(head, [(place, width) for place in range(width)])
        ]

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, stored: Any) -> Any:
        """It had no architecture, and always the same inputs and heads."""
        if not isinstance(stored, dict) or stored.get("format") != 1:
            return stored
        job, activities, known = stored["settings"], len(stored["vocabulary"]), stored["attributes"]
        times = {"next_time": 1, "remaining_time": 1} if job["times"] else {}
        architecture = {
            **{name: job[name] for name in ("embedding", "hidden", "layers", "readout")},
            "activities": activities,
            "features": 26 if times else 0,
            "heads": {"next_activity": activities + 2, **times},
            "attribute_values": sum(1 + len(values) for values in known.values()),
        }
        attributes = [{"name": name, "values": known[name], "lasting": False} for name in known]
        new = {"architecture": architecture, "attributes": attributes, "is_own": bool(known)}
        return stored | new | {"format": FORMAT}
