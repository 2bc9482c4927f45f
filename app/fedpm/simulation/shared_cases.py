"""Logs that are given as sites, but are pieces of one log, such as its months.

Shared ids alone do not tell, since sites may each number their cases 1, 2, 3."""

import logging
from collections.abc import Mapping

import numpy as np
import polars as pl

from fedpm_client.logs.names import counted, listed
from fedpm_client.logs.raw import RawLog
from fedpm_shared.errors import InputError

MANY = 0.01
"""Of all cases. Fewer shared ids change no total by much."""
NEARLY_ALL = 0.9
COMPARED_CASES = 2000
_AS_ONE = (
    "give their folder or a pattern in quotes, such as 'monthly/*.csv', or in Python "
    "fedpm.read_log([...]). --split N then deals its cases out to sites"
)


def check_shared_cases(sites: Mapping[str, RawLog], *, declared_separate: bool) -> None:
    """Stop where the events show that the shared cases are the same ones, and else warn."""
    own = {name: raw.log.case_ids.unique() for name, raw in sites.items()}
    ids = pl.concat(own.values())
    surplus = len(ids) - ids.n_unique()
    if surplus < max(2, MANY * len(ids)):
        return
    shared = ids.filter(ids.is_duplicated()).unique().sort()
    shares = {
        name: np.mean(found.is_in(shared.implode()).to_numpy()) for name, found in own.items()
    }
    fault = (
        f"{listed(name for name in sites if shares[name])} share "
        f"{counted(len(shared), 'case id')}, so as sites they count {len(ids):,} cases where one "
        f"log would have {len(ids) - surplus:,}."
    )
    if not declared_separate:
        compared = shared.gather_every(len(shared) // COMPARED_CASES + 1)
        events = pl.concat(_events(name, raw, compared) for name, raw in sites.items())
        # Of sites that count from 1, all but the largest share all their ids.
        seem_numbered = sum(0 < share < NEARLY_ALL for share in shares.values()) <= 1
        seem_numbered &= _are_counted(shared)
        if sign := _sign_of_one_log(events.drop_nulls("time"), seem_numbered):
            raise InputError(
                f"{fault} {sign} To read them as one log, {_AS_ONE}. If they really are separate "
                "sites, add --separate-sites, or in Python name them in a dict."
            )
    logging.getLogger("fedpm").warning(
        "%s That is right if each site has its own ids. If they are one log, %s.", fault, _AS_ONE
    )


def _are_counted(ids: pl.Series) -> bool:
    """Whether they end in numbers that lie close together."""
    numbers = ids.str.extract(r"([0-9]{1,18})[^0-9]*$").cast(pl.Int64)
    return not numbers.has_nulls() and bool(np.ptp(numbers.to_numpy()) < 2 * len(ids))


def _events(site: str, raw: RawLog, cases: pl.Series) -> pl.DataFrame:
    """Those of these cases, with the end of their log."""
    log = raw.log.take(np.flatnonzero(raw.log.case_ids.is_in(cases.implode())))
    no_times = np.full(log.events, "NaT", "datetime64[us]")
    events = {
        "case": log.case_ids.gather(log.case_of_events()),
        "activity": pl.Series(log.activities).gather(log.codes),
        "time": no_times if log.times is None else log.times,
    }
    # A quantile, since a log may have a few stray times.
    end = pl.lit(pl.Series(raw.log.time_spans()[1])).quantile(NEARLY_ALL, "lower")
    return pl.DataFrame(events).with_columns(site=pl.lit(site), log_end=end)


def _sign_of_one_log(events: pl.DataFrame, seem_numbered: bool) -> str | None:
    """A piece is what one log has of a case. Each later piece is set against the one before."""
    is_repeat = pl.col("site").n_unique().over("case", "activity", "time") > 1
    pieces = (
        events.with_columns(is_repeat=is_repeat)
        .group_by("case", "site", maintain_order=True)
        .agg(
            pl.col("activity", "log_end").first(),
            start=pl.col("time").min(),
            end=pl.col("time").max(),
            repeats=pl.col("is_repeat").any(),
            is_copy=pl.col("is_repeat").all(),
        )
        .sort("case", "start", "end")
    )
    before = pl.max_horizontal("end", "log_end").shift()
    is_later = pl.col("case").eq_missing(pl.col("case").shift())
    openings = pieces.filter(~is_later)["activity"]
    later = pieces.with_columns(follows=pl.col("start") >= before).filter(is_later)
    if later.is_empty():
        return None
    one_log, repeats, resumes = later.select(
        one_log=(pl.col("follows") | pl.col("repeats")).mean(),
        repeats=pl.col("repeats").mean(),
        resumes=(~pl.col("activity").is_in(openings.mode().implode())).mean(),
    ).row(0)
    unusual_openings = 1 - openings.is_in(openings.mode().implode()).to_numpy().mean()
    if one_log < NEARLY_ALL or (seem_numbered and max(resumes - unusual_openings, repeats) < 0.5):
        return None
    if repeats < 0.5:
        return "Those cases begin in one log and go on in a later one."
    # Generated sites, and one log given twice, are the same throughout or only at their starts.
    copies = pieces.group_by("case").agg(some=pl.col("is_copy").any(), all=pl.col("is_copy").all())
    is_cumulative = copies["some"].to_numpy().mean() >= NEARLY_ALL and not copies["all"].all()
    return (
        "They have the same events of those cases." if is_cumulative or not seem_numbered else None
    )
