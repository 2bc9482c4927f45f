"""Which cells a sum has. Some follow from the job, and the others are named by the sites."""

from collections.abc import Iterable, Mapping, Sequence

from fedpm_shared.measuring.totals import Key
from fedpm_shared.settings.job import JobSettings
from fedpm_shared.settings.measuring import MeasureSettings
from fedpm_shared.wire.measuring_pb2 import Cell, CellList, Group

Lists = dict[str, list[Key]]

WHOLE: list[Key] = [()]
NORM: list[Key] = [("fitting",), ("pending",), ("deviating",)]

MOST_CELLS = {
    "steps": 25_000,
    "shown_steps": 25_000,
    "variants": 1_000,
    "months": 1_200,
    "periods": 1_200,
    "deviations": 1_000,
}
"""In one list. With these, a site's part of the sum fits in a message."""
MOST_COHORTS, MOST_COHORT_STEPS = 20, 500
MOST_VARIANTS = 250
"""That a site names, and that a result lists."""
CALENDAR = ("months", "periods")
"""Sites name both months and quarters. The sum's periods are the one or the other."""


def what_is_measured(settings: JobSettings) -> MeasureSettings:
    """Another kind of job measures with no rules, norm or cohorts."""
    return settings if isinstance(settings, MeasureSettings) else MeasureSettings()


def lists_to_name(settings: JobSettings, *, is_projected: bool) -> list[str]:
    names = ["steps", "variants", *["shown_steps"] * is_projected]
    if isinstance(settings, MeasureSettings):
        names += [*CALENDAR, *["deviations"] * bool(settings.norm)]
    return names


def group_of(cohort: str, lists: Mapping[str, Iterable[Key]]) -> Group:
    named = {name: CellList(cells=(Cell(key=key) for key in keys)) for name, keys in lists.items()}
    return Group(cohort=cohort, lists=named)


def named_lists(group: Group) -> Lists:
    """Raises ValueError for lists that are unknown, too long or repeat a cell."""
    lists = {
        name: [tuple(cell.key) for cell in group.lists[name].cells] for name in sorted(group.lists)
    }
    for name, keys in lists.items():
        if not len(set(keys)) == len(keys) <= most_cells(name, group.cohort):
            raise ValueError("too many or repeated cells")
    return lists


def most_cells(name: str, cohort: str) -> int:
    return min(MOST_CELLS.get(name, -1), MOST_COHORT_STEPS) if cohort else MOST_CELLS.get(name, -1)


def all_lists(group: Group, vocabulary: Sequence[str], settings: MeasureSettings) -> Lists:
    lists: Lists = {"whole": WHOLE, "activities": [(name,) for name in vocabulary]}
    lists |= named_lists(group)
    if settings.rules:
        lists["rules"] = [(rule.name,) for rule in settings.rules]
    if settings.norm:
        lists["norm"] = [*NORM]
    return lists


def are_quarters(lists: Lists) -> bool:
    return any("Q" in name for key in lists.get("periods", ()) for name in key)
