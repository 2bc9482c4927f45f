"""What is asked and answered. The OpenAPI document is made from these."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

MAX_EVENTS = 100_000
MAX_KEYS = 500
MAX_EXPLAINED_EVENTS = 10_000

_Text = Annotated[str, Field(max_length=2**20)]
_Event = Annotated[dict[_Text, _Text | bool | int | float | None], Field(max_length=MAX_KEYS)]
_EXAMPLE = [
    {"case": "T-17", "activity": "Create requisition", "timestamp": "2026-03-02T09:15:00Z"},
    {"case": "T-17", "activity": "Approve requisition", "timestamp": "2026-03-03T11:40:00Z"},
]


class _Documented(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class Question(_Documented):
    events: list[_Event] = Field(max_length=MAX_EVENTS, examples=[_EXAMPLE])
    """All events so far of each case. Each has case, activity and timestamp, or the columns of the
    training log, and the attributes that the model learned from."""
    as_of: _Text | None = Field(default=None, examples=["now"])
    """An ISO 8601 time, or "now". Allows for how long each case has been silent by then."""
    running: bool = False
    """Says that none of these cases has ended."""
    top: int = Field(default=1, ge=1, le=20)
    """How many next steps to list."""
    explain: bool = False
    """Also name the events and attributes that weighed the most."""


class Answer(_Documented):
    predictions: list[dict[str, str | bool | int | float | None]]
    """For each case, its row of `fedpm predict`: case, position, next_activity, probability,
    next_time_seconds, remaining_time_seconds, expected_end, each outcome:NAME, and more."""
    notes: list[str]
    """What was skipped or assumed, and which activities the model does not know."""
    model: str
    """The version of the model that answered."""


class Health(_Documented):
    status: Literal["ok", "stale"]
    """stale: the folder has changed and does not open, so the earlier model answers."""
    model: str
    """The version of the model that answers."""


class Fault(_Documented):
    detail: str
    """What is wrong with the request."""
