"""What a task hands to the gate."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from google.protobuf.message import Message as Proto

from fedpm_shared.masking.ring import Integers


@dataclass(frozen=True)
class Disclosure:
    """A message that the coordinator can read."""

    message: Proto
    support: int | None
    """The fewest distinct cases behind any name, count or time in it, counted on the log. None
    if it says nothing of the log, or differential privacy covers it."""
    held_back: dict[str, int] = field(default_factory=dict)
    """For the audit log only: {"cases": 12}."""


@dataclass(frozen=True)
class Summand:
    """Integers that reach the coordinator only as part of a sum."""

    kind: str
    """For the audit log: "model update"."""
    parts: Sequence[Integers]
    """One array for each part of the sum's layout."""
    support: int | None
    shares: Sequence[float] | None = None
    """For each part, the share of its range that this site may use. By default an equal one."""
