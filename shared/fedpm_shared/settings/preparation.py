"""How events become traces. It must be the same at every site, so it belongs to the job."""

from collections.abc import Mapping
from datetime import date
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from fedpm_shared.settings.base import Settings, option


class Preparation(Settings):
    lifecycle: Literal["instances", "all", "label"] = "instances"
    """instances: a start and its completion are one event. all: keep every event. label: keep
    every event, and append the transition to its name."""
    ties: str = "file"
    """How to order events with one timestamp: file, name, or the name of a column."""
    keep_activity: tuple[str, ...] = ()
    """Keep only the events of this activity. Repeat the option for each."""
    drop_activity: tuple[str, ...] = ()
    """Leave out the events of this activity. Repeat the option for each."""
    where: tuple[str, ...] = Field(default=(), json_schema_extra={"metavar": "ATTRIBUTE=VALUE"})
    """Keep the cases with this value. Repeat the option for other values or further attributes."""
    having: tuple[str, ...] = ()
    """Keep the cases that have this activity. Repeat the option for each that they must have."""
    # Whole days only: a finer range would let a job search for one case's timestamp.
    since: date | None = Field(default=None, json_schema_extra={"metavar": "DATE"})
    """Keep the cases that start on this day (YYYY-MM-DD, in UTC) or later."""
    until: date | None = Field(default=None, json_schema_extra={"metavar": "DATE"})
    """Keep the cases that start on this day or earlier."""
    min_activity_cases: int = Field(default=1, ge=1, lt=2**31)
    """Leave out the activities that fewer of a site's cases show."""
    min_variant_cases: int = Field(default=1, ge=1, lt=2**31)
    """Leave out the cases whose variant fewer of a site's cases follow."""

    @field_validator("keep_activity", "drop_activity", "where", "having", mode="before")
    @classmethod
    def _one_or_many(cls, names: object) -> object:
        if isinstance(names, Mapping):
            return [f"{attribute}={value}" for attribute, value in names.items()]
        return (names,) if isinstance(names, str) else names

    @field_validator("where")
    @classmethod
    def _has_both_sides(cls, conditions: tuple[str, ...]) -> tuple[str, ...]:
        if not all(all(side.strip() for side in one.partition("=")) for one in conditions):
            raise ValueError("Give ATTRIBUTE=VALUE")
        return conditions

    @model_validator(mode="after")
    def _range_is_in_order(self) -> Self:
        if self.since and self.until and self.since > self.until:
            raise ValueError("--since is later than --until")
        return self

    def attributes(self) -> tuple[str, ...]:
        """The attributes that must have been read, beyond case, activity and time."""
        return tuple(dict.fromkeys([*self._tie_column, *self.conditions()]))

    def conditions(self) -> dict[str, list[str]]:
        """For each attribute of --where, the values that will do."""
        values: dict[str, list[str]] = {}
        for attribute, _, value in (one.partition("=") for one in self.where):
            values.setdefault(attribute.strip(), []).append(value.strip())
        return values

    def named_activities(self) -> tuple[str, ...]:
        return (*self.keep_activity, *self.drop_activity, *self.having)

    @property
    def _tie_column(self) -> tuple[str, ...]:
        return () if self.ties in ("file", "name") else (self.ties,)

    def cross_case_options(self) -> list[str]:
        """The options in use under which one case's trace depends on other cases."""
        counts = ("min_activity_cases", "min_variant_cases")
        options = [option(name) for name in counts if getattr(self, name) > 1]
        # One case can decide whether the column exists, and whether it sorts as numbers.
        return options + ["--ties COLUMN"] * bool(self._tie_column)

    def chooses_cases(self) -> bool:
        """Whether it leaves out whole cases, and not only events."""
        filters = self.since, self.until, self.where, self.having, self.min_variant_cases > 1
        return any(filters)

    def is_case_by_case(self) -> bool:
        """Whether no case may affect how another is prepared."""
        return False

    def for_every_case(self) -> Preparation:
        """How a stored model reads new cases: the same events, and no case left out."""
        return Preparation(
            lifecycle=self.lifecycle,
            ties=self.ties,
            keep_activity=self.keep_activity,
            drop_activity=self.drop_activity,
        )
