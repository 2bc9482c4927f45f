"""Putting the rows of tables in order: by case, then by time, and then as their file has them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from fedpm_client.logs.times.time_formats import INVALID, Integers
from fedpm_shared.settings.reading import ReadingPlan

RUN_EVENTS = 2**17
"""Cases are sorted in runs of about this size, which stay in the processor's cache."""
CLEAR_SHARE = 0.9
"""Of the steps in a file that runs one way. A table in order of insertion has a few strays."""


@dataclass(frozen=True)
class Order:
    rows: Integers | None
    """The row that each event comes from, or None if they are in order already."""
    times: Integers | None
    """In the new order."""
    newest_first: bool | None = None
    """For the plan. None where no step runs backwards."""
    may_be_backwards: bool = False
    """Whether it runs so, but is too short to be taken so."""


def order_events(
    cases: NDArray[np.int32],
    offsets: Integers,
    times: Integers | None,
    files: Sequence[int],
    plan: ReadingPlan,
) -> Order:
    """`files` has the first row of each file. A row with no time stays behind the one before it
    in its case."""
    grouped = bool((cases[1:] >= cases[:-1]).all())
    seems_backwards = times is not None and _whole_runs_backwards(times, offsets, plan)
    if grouped and not (plan.newest_first or seems_backwards) and _only_forwards(cases, times):
        return Order(None, times)
    rows = np.arange(len(cases)) if grouped else _stable_order(cases)
    if times is None:
        return Order(rows, None)

    bounds = np.array([*files, len(cases)])
    moments = np.empty_like(times)
    steps = np.zeros((len(files), 3), np.int64)
    unsorted = []
    for run, numbers in _runs(offsets):
        moments[run] = times[rows[run]]
        steps += _steps_by_file(numbers, moments[run], _files_of(rows[run], bounds), len(files))
        unsorted.append(not _only_forwards(numbers, moments[run]))
    backwards = _run_backwards(steps, plan, seems_backwards)
    # One case may have been typed in any order.
    doubted = len(offsets) == 2 and backwards.any() and not (plan.is_settled or plan.newest_first)
    backwards &= not doubted

    for (run, numbers), is_unsorted in zip(_runs(offsets), unsorted, strict=True):
        if backwards.any():
            file = _files_of(rows[run], bounds)
            mirrored = bounds[file] + bounds[file + 1] - 1 - rows[run]
            turned = _sorted_within(numbers, np.where(backwards[file], mirrored, rows[run]))
            rows[run], moments[run] = rows[run][turned], moments[run][turned]
        if is_unsorted or backwards.any():
            by_time = _sorted_within(numbers, _filled(numbers, moments[run]))
            rows[run], moments[run] = rows[run][by_time], moments[run][by_time]
    found = bool(backwards.any()) if backwards.any() or steps[:, 0].any() else None
    return Order(rows, moments, found, bool(doubted))


def _only_forwards(cases: NDArray[np.int32], times: Integers | None) -> bool:
    return times is None or bool(((times[1:] >= times[:-1]) | (cases[1:] != cases[:-1])).all())


def _runs(offsets: Integers) -> Iterator[tuple[slice, NDArray[np.int32]]]:
    """Runs of whole cases, with a number for the case of each event."""
    cuts = sorted({*offsets.searchsorted(range(0, offsets[-1], RUN_EVENTS)), len(offsets) - 1})
    for first, last in pairwise(cuts):
        lengths = np.diff(offsets[first : last + 1])
        yield (
            slice(offsets[first], offsets[last]),
            np.arange(last - first, dtype=np.int32).repeat(lengths),
        )


def _files_of(rows: Integers, bounds: Integers) -> Integers:
    return bounds.searchsorted(rows, "right") - 1 if len(bounds) > 2 else np.zeros_like(rows)


def _steps_by_file(
    cases: NDArray[np.int32], times: Integers, file: Integers, files: int
) -> Integers:
    """How many of each file's steps within a case go back in time, stand still, and go on."""
    known = times != INVALID
    counted = (cases[1:] == cases[:-1]) & (file[1:] == file[:-1]) & known[1:] & known[:-1]
    cells = file[1:] * 3 + np.sign(np.diff(times)) + 1
    return np.bincount(cells[counted], minlength=files * 3).reshape(files, 3)


def _whole_runs_backwards(times: Integers, offsets: Integers, plan: ReadingPlan) -> bool:
    """Where each case has a single time, such as its day, only their order shows the direction."""
    if plan.is_settled or times[0] <= times[-1] or times[-1] == INVALID:
        return False
    later, earlier = times[:-1], times[1:]
    return len(times) >= len(offsets) > 3 and bool((later >= earlier).all())


def _run_backwards(steps: Integers, plan: ReadingPlan, seems_so: bool) -> NDArray[np.bool_]:
    """For each file. One that shows no direction goes with the others."""
    back, _, on = steps.T
    if plan.newest_first is not None:
        return np.where(on > CLEAR_SHARE * (back + on), False, plan.newest_first)
    others = seems_so or back.sum() > CLEAR_SHARE * (back + on).sum()
    return np.where(back + on > 0, back > CLEAR_SHARE * (back + on), others)


def _filled(cases: NDArray[np.int32], times: Integers) -> Integers:
    missing = np.append(False, cases[1:] == cases[:-1]) & (times == INVALID)
    return times[np.maximum.accumulate(np.where(missing, 0, np.arange(len(times))))]


def _sorted_within(cases: NDArray[np.int32], keys: Integers) -> Integers:
    by_key = np.argsort(keys, kind="stable")
    return by_key[_stable_order(cases[by_key])]


def _stable_order(numbers: NDArray[np.int32]) -> Integers:
    """A stable argsort, many times faster: each number is sorted with its place in its low bits."""
    keys = np.arange(len(numbers))
    keys.view(np.int32)[int(np.little_endian) :: 2] = numbers
    keys.sort()
    keys &= 2**32 - 1
    return keys
