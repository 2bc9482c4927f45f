"""Positions and times as numbers. The transform is fixed, so sites exchange no statistics, and
an event's features depend on no later event."""

import numpy as np
from numpy.typing import NDArray

from fedpm_client.logs.log import EventLog
from fedpm_shared.prediction.architecture import FEATURES

Seconds = NDArray[np.float64]

DAY = 86_400.0
_LONGEST = 100 * 365 * DAY
_FIRST_WEEKDAY, _FRIDAY_TO_SUNDAY = 3, (4, 5, 6)
_CENTRE, _SPREAD = 10.0, 4.0
_WAIT_MARKS = np.log1p([0.5, 30, 600, 3 * 3600, DAY, 5 * DAY, 30 * DAY], dtype=np.float32)
_AGE_MARKS = np.log1p([3600, DAY, 4 * DAY, 14 * DAY, 45 * DAY, 150 * DAY], dtype=np.float32)


def seconds_since_1970(times: NDArray[np.datetime64] | np.datetime64) -> Seconds:
    return np.asarray((times - np.datetime64(0, "us")) / np.timedelta64(1, "s"))


def seconds_of(log: EventLog) -> Seconds:
    """For each event, its time, or NaN."""
    return np.full(log.events, np.nan) if log.times is None else seconds_since_1970(log.times)


def positions_of(offsets: NDArray[np.int64]) -> NDArray[np.int64]:
    """For each event, the length of the prefix that it ends."""
    return np.arange(1, offsets[-1] + 1) - np.repeat(offsets[:-1], np.diff(offsets))


def from_scale(scaled: NDArray[np.float32]) -> Seconds:
    """Durations, from the outputs of the time heads of format 1."""
    logarithm = scaled.astype(np.float64) * _SPREAD + _CENTRE
    seconds: Seconds = np.expm1(logarithm.clip(0, np.log1p(_LONGEST)))
    return seconds


def event_features(log: EventLog) -> NDArray[np.float32]:
    """For each event: its position, the wait before it, the age of its case, its time of day,
    and whether the weekend is at hand. What a missing timestamp leaves unknown is zero."""
    seconds, positions = seconds_of(log), positions_of(log.offsets)
    waits = np.where(positions > 1, np.diff(seconds, prepend=np.nan), np.nan)
    ages = seconds - np.repeat(seconds[log.offsets[:-1]], log.lengths)
    wait, age = (np.log1p(span.clip(0).astype(np.float32)) for span in (waits, ages))
    weekday, time_of_day = np.divmod((seconds + _FIRST_WEEKDAY * DAY) % (7 * DAY), DAY)
    angle = (time_of_day * (2 * np.pi / DAY)).astype(np.float32)
    features = np.empty((FEATURES, log.events), np.float32)
    features[:] = [
        np.log(positions, dtype=np.float32) / 2 - 1,
        *(np.tanh(wait - mark) for mark in _WAIT_MARKS),
        *(np.tanh(age - mark) for mark in _AGE_MARKS),
        *(wave(turns * angle) for turns in (1, 2, 3) for wave in (np.sin, np.cos)),
        # The other days look alike. In a short log they would stand in for the date.
        *(weekday == day for day in _FRIDAY_TO_SUNDAY),
        (wait - _CENTRE) / 8,
        (age - _CENTRE) / 8,
        np.isnan(seconds),
    ]
    features[np.isnan(features)] = 0
    return features.T
