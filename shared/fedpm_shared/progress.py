"""What a running job tells whoever watches it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

SiteState = Literal["working", "done", "away", "missed the step", "awaiting approval", "left"]


@dataclass(frozen=True)
class Progress:
    stage: str
    """What is going on, in words: "Training"."""
    round: int = 0
    rounds: int = 0
    """The most rounds that this stage takes, or 0 if it has none."""
    sites: dict[str, SiteState] = field(default_factory=dict)
    note: str = ""
    """The latest figure or event: "accuracy 84.1%"."""


Watcher = Callable[[Progress], None]


def unwatched(_: Progress) -> None:
    """The watcher of a job that nobody watches."""
