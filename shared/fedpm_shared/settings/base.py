"""What all groups of settings share."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from fedpm_shared.errors import InputError


class Settings(BaseModel):
    """A group of settings. A field `max_size` is the option `--max-size`, and its docstring is
    the option's help."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", use_attribute_docstrings=True, allow_inf_nan=False
    )

    @classmethod
    def parse(cls, values: Mapping[str, object]) -> Self:
        """Check what a user gave, naming the options that are wrong."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise InputError(" ".join(_complaints(error))) from None

    def given(self) -> dict[str, Any]:
        """The settings that were not left at their defaults."""
        return {name: getattr(self, name) for name in self.model_fields_set}

    @classmethod
    def take(cls, values: dict[str, object]) -> Self:
        """Remove this group's settings from `values`, and parse them."""
        return cls.parse({name: values.pop(name) for name in cls.model_fields if name in values})


def option(field: str) -> str:
    return "--" + field.removesuffix("_").replace("_", "-")


def _complaints(error: ValidationError) -> list[str]:
    complaints = []
    for fault in error.errors():
        reason = fault["msg"].removeprefix("Value error, ").rstrip(".")
        if fault["type"] == "extra_forbidden":
            reason = "There is no such setting"
        elif fault["type"].startswith("date_"):
            reason = "Give a day as YYYY-MM-DD"
        elif fault["type"] == "path_type":
            reason = "Give the path of a file"
        complaints.append(
            f"{option(str(fault['loc'][0]))}: {reason}." if fault["loc"] else f"{reason}."
        )
    return complaints
