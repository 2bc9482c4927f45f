"""Which cases had finished when the log was taken."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fedpm_client.logs.log import EventLog
from fedpm_client.logs.names import folded, listed, quoted
from fedpm_client.logs.raw import EventKind
from fedpm_client.logs.values import attribute_value
from fedpm_shared.errors import InputError

ALWAYS = "always"
END_QUANTILE = 0.999
"""The log ends at this quantile of its times, since one mistyped year must not move its end."""
RECENT_SHARE = 0.1
SURE_ENOUGH = 0.75
"""A false ending teaches something wrong, while a lost one only teaches less."""
_BINS_PER_DOUBLING = 4
_BINS = 60 * _BINS_PER_DOUBLING
"""Ten thousand years are under 2**59 microseconds."""
_ENOUGH_TIMES = 2**22
_RUN_EVENTS = 2**17


def deciding_attribute(rule: str | None) -> str | None:
    """The attribute that a rule such as `status=closed` reads."""
    name, equals, _ = (rule or "").partition("=")
    return name.strip() if equals and name.strip() else None


def finished_cases(
    log: EventLog, kinds: Sequence[EventKind], rule: str | None, *, must_match: bool = True
) -> NDArray[np.bool_]:
    """Apply `--complete-when`. In a whole log, a rule that matches nothing is misspelt."""
    if rule is None and log.times is not None:
        return _chance_of_having_ended(log, log.times) >= SURE_ENOUGH
    if rule is None or folded(rule) == ALWAYS:
        return np.ones(log.cases, np.bool_)
    if attribute := deciding_attribute(rule):
        return _by_attribute(log, attribute, rule.partition("=")[2], must_match)
    return _by_last_activity(log, kinds, rule, must_match)


def _by_attribute(
    log: EventLog, attribute: str, values: str, must_match: bool
) -> NDArray[np.bool_]:
    """A case's value is the last that its events give."""
    events = pl.DataFrame({"case": log.case_of_events(), "value": log.attributes[attribute]})
    last = events.group_by("case", maintain_order=True).agg(pl.col("value").drop_nulls().last())
    present = last["value"].drop_nulls().unique(maintain_order=True).to_list()
    wanted = {folded(attribute_value(value)) for value in (values, *values.split(","))}
    matching = [value for value in present if folded(value) in wanted]
    if must_match and not matching:
        raise InputError(
            f"--complete-when: no case has {attribute} = {quoted(values)}. "
            f"Its values are {listed(present)}."
        )
    return (
        last["value"]
        .is_in(pl.Series(matching, dtype=pl.String).implode())
        .fill_null(False)
        .to_numpy()
    )


def _by_last_activity(
    log: EventLog, kinds: Sequence[EventKind], rule: str, must_match: bool
) -> NDArray[np.bool_]:
    spellings = [{folded(kind.name), folded(kind.local_name)} for kind in kinds]
    known = set[str]().union(*spellings)
    wanted = [rule] if folded(rule) in known else rule.split(",")
    last = log.codes[log.offsets[1:] - 1]
    if must_match and (unknown := [name for name in wanted if folded(name) not in known]):
        endings = sorted({kinds[code].name for code in np.unique(last)})
        raise InputError(
            f"--complete-when: the log has no activity {listed(unknown)}. Give always, "
            f"ATTRIBUTE=VALUE, or some of its last activities: {listed(endings)}."
        )
    final = {folded(name) for name in wanted}
    ends: NDArray[np.bool_] = np.array([bool(names & final) for names in spellings])[last]
    return ends


def _chance_of_having_ended(log: EventLog, times: NDArray[np.datetime64]) -> NDArray[np.float64]:
    """For each case, the chance that nothing more follows, given its last activity and how long
    it has been silent: the Kaplan-Meier estimate that such a wait never ends."""
    last = log.offsets[1:] - 1
    quantiles = [1 - END_QUANTILE, END_QUANTILE]
    some = times[:: len(times) // _ENOUGH_TIMES + 1]
    some = times if np.isnat(some).all() else some
    start, end = np.quantile(some[~np.isnat(some)].view(np.int64), quantiles, method="nearest")
    silences = np.datetime64(int(end), "us") - log.time_spans()[1]
    endings, shape = log.codes[last], (len(log.activities), _BINS)
    silent = np.zeros(shape, np.int64)
    _count_waits(silent, endings, silences)
    waited = silent.copy()
    for first in range(0, log.events - 1, _RUN_EVENTS):
        waits = np.diff(times[first : first + _RUN_EVENTS + 1])
        waits[last[slice(*last.searchsorted([first, first + len(waits)]))] - first] = "NaT"
        _count_waits(waited, log.codes[first : first + len(waits)], waits)
    # A few imagined cases that never resume keep one freak wait from deciding the tail.
    at_risk = np.cumsum(waited[:, ::-1], axis=1) + 1 + waited.sum(axis=1, keepdims=True) / 200
    stays_silent = 1 - (waited - silent)[:, ::-1] / at_risk
    never_resumes = np.cumprod(stays_silent, axis=1)[:, ::-1]
    chance: NDArray[np.float64] = never_resumes[endings, _bins(silences) + 1]

    # A silence longer than any wait seen is still no ending, if it is recent and the activity
    # ended no earlier case: all that stopped there were cut off by the end of the log.
    recent = silences <= np.timedelta64(int(RECENT_SHARE * (end - start)), "us")
    ended_earlier = np.bincount(endings[~recent], minlength=shape[0]) > 0
    cut_off = recent & ~ended_earlier[endings]
    share_of_endings = silent.sum(axis=1) / waited.sum(axis=1).clip(1)
    chance[cut_off] = np.minimum(chance, share_of_endings[endings])[cut_off]
    chance[np.isnat(silences)] = 1
    return chance


def _count_waits(
    counts: NDArray[np.int64], activities: NDArray[np.int32], waits: NDArray[np.timedelta64]
) -> None:
    """Add the known waits after these activities to their bins."""
    np.add.at(counts.reshape(-1), (activities * _BINS + _bins(waits))[~np.isnat(waits)], 1)


def _bins(waits: NDArray[np.timedelta64]) -> NDArray[np.int16]:
    """On a log scale."""
    scale = np.log2(np.maximum(waits.view(np.int64), 1000, dtype=np.float32))
    bins: NDArray[np.int16] = (scale * _BINS_PER_DOUBLING).astype(np.int16)
    return bins
