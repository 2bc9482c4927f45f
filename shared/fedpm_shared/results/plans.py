"""How each site read its log, so that the result's models read new events alike. A site adds its
plan to its own copy of a result, and never sends it."""

from collections.abc import Mapping
from typing import Literal

from fedpm_shared.errors import InputError
from fedpm_shared.results.record import Stored
from fedpm_shared.settings.reading import ReadingPlan

PLANS_FILE = "reading.json"

type Plans = Mapping[str, ReadingPlan]
"""By site."""


class _File(Stored):
    format: Literal[1] = 1
    plans: dict[str, ReadingPlan]


def plan_files(plans: Plans) -> dict[str, bytes]:
    text = _File(format=1, plans=dict(sorted(plans.items()))).model_dump_json(
        indent=1, exclude_unset=True
    )
    return {PLANS_FILE: text.encode()} if plans else {}


def plans_in(files: Mapping[str, bytes]) -> Plans:
    try:
        return _File.model_validate_json(files[PLANS_FILE]).plans if PLANS_FILE in files else {}
    except ValueError as error:
        raise InputError(f"{PLANS_FILE} is damaged, or is from a newer fedpm.") from error


def plan_of(plans: Plans, site: str | None = None) -> ReadingPlan | None:
    """That site's, or else what all of them agree on."""
    if site in plans or not plans:
        return plans.get(site or "")
    first, *others = plans.values()
    agreed = {
        name: value
        for name, value in first.given().items()
        if all(getattr(other, name) == value for other in others)
    }
    agreed["own_statuses"] = any(plan.own_statuses for plan in plans.values())
    return ReadingPlan.of(ReadingPlan(), **agreed)
