"""Setting a model's ranges by held-out cases.

A network is surer of its training cases than it should be of new ones, and a process drifts. So a
site notes where in its predicted distribution each held-out time fell, and reads the distribution
at the quantiles of those places.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from fedpm_client.prediction.heads.durations import share_below
from fedpm_client.prediction.heads.forecast import RANGE, Forecast, Forecaster
from fedpm_client.prediction.inputs.examples import Examples, Lessons
from fedpm_client.prediction.scores.events import EventScores, actual_seconds
from fedpm_shared.prediction.architecture import TIMES
from fedpm_shared.prediction.model import TrainedModel
from fedpm_shared.prediction.totals import Mean, RangeTotals

_LEAST, _MOST = (0.005, 0.7), (0.3, 0.995)
_CASES_OF_DOUBT = 20
"""With so many cases, the shares move half way."""
_GOLDEN_RATIO = (5**0.5 - 1) / 2


def calibrated(
    model: TrainedModel, forecast: Forecast, test: Examples
) -> tuple[TrainedModel, EventScores]:
    """Each half of the cases is scored with the ranges that the other half gives."""
    if not forecast.bins:
        return model, EventScores.of(forecast, test)
    places = {head: _places(forecast, test, head) for head in TIMES}
    cases = np.repeat(np.arange(test.cases), np.diff(test.offsets))

    def set_by(events: NDArray[np.bool_]) -> TrainedModel:
        shares = {head: _shares(of[events], cases[events]) for head, of in places.items()}
        return model.changed(range_shares=shares)

    is_even, no_wait = cases % 2 == 0, np.zeros(test.events)
    by_odd, by_even = (
        Forecaster(set_by(half)).times(forecast.bins, forecast.choices, no_wait)
        for half in (~is_even, is_even)
    )
    times = {head: np.where(is_even[:, None], by_odd[head], by_even[head]) for head in TIMES}
    return set_by(cases >= 0), EventScores.of(replace(forecast, times=times), test)


def range_totals(model: TrainedModel, test: Lessons, min_cases: int) -> RangeTotals:
    """For the shared model, whose shares are the means of the sites'."""
    low, high = RangeTotals().low, RangeTotals().high
    examples, forecaster = test.take(np.arange(test.log.cases)), Forecaster(model)
    forecast = forecaster.read(forecaster.outputs_at(examples, every_prefix=True))
    for head in forecast.bins:
        places = _places(forecast, examples, head)
        if (cases := int(test.log.cases_with(~np.isnan(places)).sum())) >= min_cases:
            found = np.nanquantile(places, RANGE).clip(_LEAST, _MOST)
            low[head], high[head] = (Mean(cases * share, cases) for share in found.round(3))
    return RangeTotals(low, high)


def _places(forecast: Forecast, test: Examples, head: str) -> NDArray[np.float64]:
    """NaN where no time was to come. A time of zero could lie anywhere among the zeros, and one
    that has not ended anywhere further on, so those are spread evenly."""
    seconds = test.seconds[:, TIMES.index(head)]
    place = share_below(forecast.bins[head], seconds)
    first = np.where(seconds > 0, place, 0)
    last = np.where(np.isnan(actual_seconds(test, head)), 1, place)
    spread = first + (last - first) * (np.arange(test.events) * _GOLDEN_RATIO % 1)
    has_ended = test.classes == forecast.chances.shape[1] - 1
    return np.where(has_ended | np.isnan(seconds), np.nan, spread)


def _shares(places: NDArray[np.float64], cases: NDArray[np.int64]) -> tuple[float, ...]:
    if not (count := len(np.unique(cases[~np.isnan(places)]))):
        return RANGE
    found = np.nanquantile(places, RANGE).clip(_LEAST, _MOST)
    return tuple((RANGE + (found - RANGE) * count / (count + _CASES_OF_DOUBT)).tolist())
