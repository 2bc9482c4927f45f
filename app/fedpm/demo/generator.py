"""Purchase-to-pay logs of three sites that run one process in different ways."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from random import Random

import polars as pl

from fedpm.demo.purchasing import Habits, purchase

# Each site's share of all cases, and its habits.
_SITES = {
    "factory": (0.5, Habits(0.10, 0.42, 0.15, 0.15, 0.10, 0.18, pace=1.0)),
    "office": (0.3, Habits(0.45, 0.25, 0.20, 0.15, 0.40, 0.05, pace=0.9)),
    "warehouse": (0.2, Habits(0.15, 0.25, 0.38, 0.38, 0.20, 0.10, pace=1.1)),
}
_FIRST_MONDAY = datetime(2024, 1, 8, 8, tzinfo=UTC)
_HOURS_A_DAY = 9
_OFFICE_HOURS = 50 * 5 * _HOURS_A_DAY
_PEOPLE_A_ROLE = 3
_SCHEMA = pl.Schema(
    {
        "case": pl.String(),
        "activity": pl.String(),
        "timestamp": pl.Datetime("us", "UTC"),
        "resource": pl.String(),
        "amount": pl.Float64(),
    }
)


def generate_sites(cases: int = 1500, seed: int = 0) -> dict[str, pl.DataFrame]:
    """A year's log for each of three sites, which have about `cases` cases between them.
    The latest purchases are still open when the logs end."""
    return {
        name: pl.DataFrame(
            list(_events(name, habits, round(cases * share), Random(f"{seed} {name}"))),
            schema=_SCHEMA,
            orient="row",
        ).sort("timestamp", maintain_order=True)
        for name, (share, habits) in _SITES.items()
    }


def _events(
    site: str, habits: Habits, cases: int, random: Random
) -> Iterator[tuple[str, str, datetime, str, float]]:
    openings = sorted(random.uniform(0, _OFFICE_HOURS) for _ in range(cases))
    for number, clock in enumerate(openings, start=1):
        case = f"{site[0].upper()}-{number:05}"
        steps = list(purchase(habits, random))
        quoted = any(step.activity == "Request quotes" for step in steps)
        amount = round(random.lognormvariate(9.3 if quoted else 6.5, 0.6), 2)
        for position, step in enumerate(steps):
            if position:
                clock += step.hours * habits.pace * random.lognormvariate(0, 0.45)
            if clock > _OFFICE_HOURS:
                break
            person = f"{step.role} {random.randint(1, _PEOPLE_A_ROLE)}"
            yield case, step.activity, _moment(clock), person, amount


def _moment(office_hours: float) -> datetime:
    """The time at which this many office hours have passed, skipping nights and weekends."""
    days, hours = divmod(office_hours, _HOURS_A_DAY)
    weeks, weekday = divmod(days, 5)
    return _FIRST_MONDAY + timedelta(weeks=weeks, days=weekday, seconds=int(hours * 3600))
