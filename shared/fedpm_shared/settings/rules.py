"""Rules that cases should keep, as analysts write them in a TOML file."""

import re
import tomllib
from os import PathLike
from pathlib import Path
from typing import Annotated, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from fedpm_shared.spelling import folded

MAX_RULES = 100

_UNITS = {
    "s sec second": 1,
    "m min minute": 60,
    "h hr hour": 3600,
    "d day": 86400,
    "w week": 604800,
}
_SECONDS = {
    name + plural: seconds
    for names, seconds in _UNITS.items()
    for name in names.split()
    for plural in ("", "s" * (len(name) > 1))
}
_AMOUNT = r"(\d{1,9}(?:\.\d+)?) *([a-z]+)(?![a-z]) *"
_FORMS = (
    {"after", "expect", "within"},
    {"after", "never", "within"},
    {"activity", "only_after"},
    {"activity", "at_most"},
    {"different_people", "person"},
)

Name = Annotated[str, Field(min_length=1, max_length=1000)]


class CaseRule(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)

    name: Name
    after: Name | None = None
    """The clock starts with this activity's first occurrence, or else with the case."""
    expect: Name | None = None
    """It stops when this follows, or else at the end of the case."""
    never: Name | None = None
    within: Name | None = None
    activity: Name | None = None
    only_after: Name | None = None
    at_most: int | None = Field(default=None, ge=0, lt=2**31)
    different_people: tuple[Name, Name] | None = None
    person: Name | None = None
    """The attribute that names who did an event. By default the resource."""

    @field_validator("within", mode="before")
    @classmethod
    def _is_duration(cls, text: object) -> object:
        if text is not None:
            _seconds(text)
        return text

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        given = self.model_dump(exclude={"name"}, exclude_none=True).keys()
        is_whole = (
            self.expect or self.within or self.never or self.different_people or len(given) == 2
        )
        if not (is_whole and any(given <= form for form in _FORMS)):
            raise ValueError(
                "give expect, never or within, perhaps with after; or activity with only_after or "
                "at_most; or different_people"
            )
        return self

    @property
    def seconds(self) -> float | None:
        return None if self.within is None else _seconds(self.within)

    @property
    def activities(self) -> tuple[str, ...]:
        named = (self.after, self.expect, self.never, self.activity, self.only_after)
        return (*filter(None, named), *(self.different_people or ()))

    @property
    def attributes(self) -> tuple[str, ...]:
        return (self.person or "resource",) if self.different_people else ()


def is_named(activity: str, wanted: str, *, labelled: bool = False) -> bool:
    """Whether a rule's name means this activity. If that is `labelled` with its transition, the
    name may be without."""
    spellings = [activity, activity.rpartition("+")[0]] if labelled else [activity]
    return folded(wanted) in map(folded, spellings)


def _seconds(text: object) -> float:
    spelled = text.strip().lower() if isinstance(text, str) else ""
    amounts = re.findall(_AMOUNT, spelled) if re.fullmatch(f"(?:{_AMOUNT})+", spelled) else []
    if not amounts or any(unit not in _SECONDS for _, unit in amounts):
        raise ValueError('give a time with its unit, such as "90min", "1h" or "14 days"')
    return sum(float(amount) * _SECONDS[unit] for amount, unit in amounts)


def _from_file(given: object, info: ValidationInfo) -> object:
    # Settings from the wire arrive as JSON, and must never make their reader open a file.
    if info.mode != "python" or not isinstance(given, str | PathLike):
        return given
    try:
        return rules_in(Path(given).read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise ValueError(f"{given}: {getattr(error, 'strerror', None) or error}") from None


def rules_in(text: str) -> tuple[CaseRule, ...]:
    """Raises ValueError, naming the rule and its fault."""
    tables = tomllib.loads(text)
    if tables.keys() != {"rule"} or not isinstance(tables["rule"], list):
        raise ValueError("begin each rule with the line [[rule]]")
    rules = []
    for number, table in enumerate(tables["rule"], start=1):
        try:
            rules.append(CaseRule.model_validate(table))
        except ValidationError as error:
            fault = error.errors()[0]
            reason = fault["msg"].removeprefix("Value error, ")
            raise ValueError(
                ": ".join([f"rule {number}", *map(str, fault["loc"]), reason])
            ) from None
    return tuple(rules)


def _distinct(rules: tuple[CaseRule, ...]) -> tuple[CaseRule, ...]:
    if len({rule.name for rule in rules}) < len(rules) or len(rules) > MAX_RULES:
        raise ValueError(f"Give at most {MAX_RULES} rules, each with a name of its own")
    return rules


Rules = Annotated[tuple[CaseRule, ...], BeforeValidator(_from_file), AfterValidator(_distinct)]
"""A setting that is given as a file, and travels as the rules themselves."""
