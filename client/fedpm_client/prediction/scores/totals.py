"""From forecasts to totals. A figure that too few cases stand behind is left at zero."""

import numpy as np
from numpy.typing import NDArray

from fedpm_client.prediction.forecast import Forecast
from fedpm_client.prediction.inputs.examples import Examples
from fedpm_client.prediction.inputs.features import DAY, positions_of
from fedpm_shared.prediction.totals import BAND_STARTS, Tally


def hits(forecast: Forecast, examples: Examples) -> NDArray[np.bool_]:
    """For each event, whether the likeliest class came next."""
    right: NDArray[np.bool_] = forecast.choices[:, 0] == examples.targets
    return right


def tally(forecast: Forecast, examples: Examples, min_cases: int = 1) -> Tally:
    scored = examples.has_target
    if examples.cases_with(scored) < min_cases:
        return Tally()
    times: list[float] = []
    for errors in (np.abs(forecast.durations - examples.durations) / DAY).T:
        known = ~np.isnan(errors)
        enough = examples.cases_with(known) >= min_cases
        times += [int(known.sum()), float(errors[known].sum())] if enough else [0, 0]
    loss = float(forecast.surprise[scored].sum(dtype=np.float64))
    return Tally(int(scored.sum()), int(hits(forecast, examples).sum()), loss, *times)


def band_totals(
    model: Forecast, baseline: Forecast, examples: Examples, min_cases: int
) -> NDArray[np.float64]:
    """For each band of prefix length: its prefixes, and the hits of both forecasts. Prefixes in
    bands that too few cases reach join the last band that enough do. Left out, they would show
    as the total minus the bands."""
    scored = examples.has_target
    bands = np.searchsorted(BAND_STARTS, positions_of(examples.offsets), side="right") - 1
    count = len(BAND_STARTS)
    reached = sum(
        examples.cases_with(scored & (bands == band)) >= min_cases for band in range(count)
    )
    if not reached:
        return np.zeros((count, 3))
    columns = scored, hits(model, examples), hits(baseline, examples)
    return np.stack([np.bincount(bands.clip(max=reached - 1), of, count) for of in columns], axis=1)


def fewest_cases(examples: Examples, min_cases: int) -> int | None:
    """The fewest cases behind any figure of `tally` and `band_totals`, or None if all are zero."""
    scored, positions = examples.has_target, positions_of(examples.offsets)
    figures = [
        *(~np.isnan(examples.durations)).T,
        *(scored & (positions == n) for n in BAND_STARTS),
    ]
    return min((n for n in map(examples.cases_with, figures) if n >= min_cases), default=None)
