"""What a task hands to the gate."""

from dataclasses import dataclass, field

from google.protobuf.message import Message as Proto

from fedpm_client.privacy.sampling import Support
from fedpm_shared.masking.totals import Totals


@dataclass(frozen=True)
class Disclosure:
    """A message that the coordinator can read."""

    message: Proto
    support: Support | None
    """None if it says nothing of the log, or differential privacy covers it."""
    held_back: dict[str, int] = field(default_factory=dict)
    """For the audit log only: {"cases": 12}."""


@dataclass(frozen=True)
class Summand:
    """Figures that reach the coordinator only as part of a sum."""

    kind: str
    """For the audit log: "model update"."""
    totals: Totals
    support: Support | None
    share: float | None = None
    """The share of the sum's range that this site may use. By default an equal one."""
    cell_cases: Totals | None = None
    """In the shape of `totals`: the distinct cases behind each number."""
