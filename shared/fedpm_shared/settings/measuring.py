"""The settings of a measuring job."""

from typing import Literal, override

from pydantic import Field

from fedpm_shared.measuring.norm import NormFile
from fedpm_shared.settings.job import JobSettings
from fedpm_shared.settings.rules import Rules


class MeasureSettings(JobSettings):
    kind: Literal["measure"] = "measure"
    rules: Rules = Field(default=(), json_schema_extra={"metavar": "FILE"})
    """Rules that cases should keep, in a TOML file."""
    norm: NormFile = Field(default=None, json_schema_extra={"metavar": "FILE"})
    """A BPMN or PNML model that cases should follow."""
    by: str | None = Field(default=None, min_length=1, json_schema_extra={"metavar": "ATTRIBUTE"})
    """Compare the cases with each value of this attribute."""
    period: Literal["month", "quarter"] | None = None
    """Show cases over time by month or by quarter. By default, by month for up to three years."""

    @override
    def attributes(self) -> tuple[str, ...]:
        people = (name for rule in self.rules for name in rule.attributes)
        return tuple(dict.fromkeys([*self.disclosed_attributes(), *people]))

    @override
    def disclosed_attributes(self) -> tuple[str, ...]:
        """Who did an event is only compared within its case."""
        return (*super().attributes(), *filter(None, [self.by]))

    @override
    def named_activities(self) -> tuple[str, ...]:
        in_rules = (name for rule in self.rules for name in rule.activities)
        return (*super().named_activities(), *in_rules)
