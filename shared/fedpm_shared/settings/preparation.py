"""How events become traces. It must be the same at every site, so it belongs to the job."""

from typing import Literal

from fedpm_shared.settings.base import Settings


class Preparation(Settings):
    lifecycle: Literal["instances", "all", "label"] = "instances"
    """instances: a start and its completion are one event. all: keep every event. label: keep
    every event, and append the transition to its name."""
    ties: str = "file"
    """How to order events with one timestamp: file, name, or the name of a column."""

    def attributes(self) -> tuple[str, ...]:
        """The attributes that must have been read, beyond case, activity and time."""
        return () if self.ties in ("file", "name") else (self.ties,)
