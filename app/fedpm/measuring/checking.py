"""Which of a log's cases break a rule or leave the norm. It runs where the log is."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from fedpm.keywords import with_keywords
from fedpm_client.logs.cases.preparation import prepare
from fedpm_client.logs.cases.rules import Judge
from fedpm_client.logs.log import EventLog
from fedpm_client.logs.names import folded
from fedpm_client.logs.rereading import read_like
from fedpm_client.measuring.norm_replay import replay_norm
from fedpm_shared.arrays import Flags
from fedpm_shared.errors import InputError
from fedpm_shared.settings.measuring import MeasureSettings
from fedpm_shared.settings.reading import ReadingPlan, ReadOptions

NORM = "(the norm)"

_COLUMNS = pl.Schema(
    {
        "case": pl.String(),
        "breaks": pl.String(),
        "seconds": pl.Float64(),
        "position": pl.Int64(),
        "after": pl.String(),
        "activity": pl.String(),
    }
)


@dataclass(frozen=True)
class Checked:
    summary: pl.DataFrame
    """For each rule and the norm: the cases that it `applies` to, and those that `met` it."""
    cases: pl.DataFrame
    """A row for each case and what it `breaks`. For a rule, `seconds` is what its clock showed. For
    the norm, `position` is how many events follow it, and `activity` comes `after` them."""
    unknown: list[str]
    """The activities of the rules and the norm that the log lacks."""


@with_keywords(MeasureSettings, ReadOptions)
def check(log: object, **options: object) -> Checked:
    """List the cases that break `rules=FILE`, or leave `norm=FILE`. The other keywords say how
    to read and prepare the log."""
    return check_like(None, log, options)


def check_like(plan: ReadingPlan | None, log: object, options: dict[str, object]) -> Checked:
    reading, settings = ReadOptions.take(options), MeasureSettings.parse(options)
    if not (settings.rules or settings.norm):
        raise InputError("There is nothing to check the cases against. Give rules or a norm.")
    cases = prepare(read_like(plan, log, reading, settings.attributes()), settings)
    if not cases.cases:
        raise InputError("The filters leave no case to check. Loosen them.")
    summary, rows = [], []
    for name, met, broken, details in _verdicts(cases, settings):
        summary.append((name, int(met.sum() + broken.sum()), int(met.sum())))
        rows.append(details.with_columns(case=cases.case_ids, breaks=pl.lit(name)).filter(broken))
    named = [name for rule in settings.rules for name in rule.activities]
    named += settings.norm.activities if settings.norm else ()
    present = set(map(folded, cases.activities))
    return Checked(
        pl.DataFrame(summary, schema=["name", "applies", "met"], orient="row"),
        pl.concat([pl.DataFrame(schema=_COLUMNS), *rows], how="diagonal_relaxed"),
        [name for name in dict.fromkeys(named) if folded(name) not in present],
    )


def _verdicts(
    log: EventLog, settings: MeasureSettings
) -> Iterator[tuple[str, Flags, Flags, pl.DataFrame]]:
    judge = Judge(log)
    for rule in settings.rules:
        found = judge.verdicts(rule)
        yield (
            rule.name,
            found.met,
            found.broken,
            pl.DataFrame({"seconds": found.seconds}).fill_nan(None),
        )
    if settings.norm:
        replayed, names = replay_norm(settings.norm, log), pl.Series([*log.activities, None])
        details = {
            "position": replayed.followed,
            "after": names.gather(replayed.before),
            "activity": names.gather(replayed.instead),
        }
        yield (
            NORM,
            replayed.fits,
            ~np.logical_or(replayed.fits, replayed.pending),
            pl.DataFrame(details),
        )
