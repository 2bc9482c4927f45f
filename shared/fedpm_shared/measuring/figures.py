"""Measured figures, as result.json holds them."""

from pydantic import ConfigDict, Field

from fedpm_shared.results.record import Stored


class Spread(Stored):
    """Seconds. A tenth are shorter than `p10`, and a tenth longer than `p90`."""

    p10: float
    median: float
    p90: float
    mean: float


class Activity(Stored):
    name: str
    cases: int
    events: int
    reworked: int = 0
    """The cases that have it more than once."""
    starts: int = 0
    ends: int = 0
    """The finished cases that end with it."""
    waiting: int = 0
    """The open cases that stand at it."""


class Step(Stored):
    """One event directly after another."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    source: str = Field(alias="from")
    target: str = Field(alias="to")
    count: int
    cases: int
    wait_seconds: Spread | None = None
    total_seconds: float = 0


class Variant(Stored):
    activities: list[str]
    cases: int


class Period(Stored):
    """The cases that started in one month or quarter."""

    name: str
    cases: int
    open_cases: int
    throughput_seconds: Spread | None


class RuleFigures(Stored):
    name: str
    applies: int
    met: int
    seconds: Spread | None


class Deviation(Stored):
    """Where cases first leave the norm."""

    after: str | None
    """None at the start of a case."""
    activity: str | None
    """None if the case ends too soon."""
    cases: int


class NormFigures(Stored):
    fitting: int
    deviating: int
    pending: int
    """Open cases that have followed it so far."""
    deviations: list[Deviation]

    @property
    def share(self) -> float | None:
        """Of the cases that can be judged, those that fit."""
        return self.fitting / judged if (judged := self.fitting + self.deviating) else None


class Withheld(Stored):
    """The shares that are in no row, because too few of a site's cases showed them."""

    events: float = 0
    steps: float = 0
    time: float = 0


class Figures(Stored):
    """Every list has its most common first."""

    cases: int
    open_cases: int = 0
    throughput_seconds: Spread | None = None
    """Of finished cases."""
    activities: list[Activity] = []
    steps: list[Step] = []
    variants: list[Variant] = []
    periods: list[Period] = []
    rules: list[RuleFigures] = []
    norm: NormFigures | None = None
    withheld: Withheld = Withheld()

    @property
    def has_waits(self) -> bool:
        return any(step.wait_seconds for step in self.steps)
