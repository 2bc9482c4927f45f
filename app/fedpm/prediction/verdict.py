"""Did joining help? The shared predictor against what the sites could have had on their own."""

from dataclasses import dataclass

from fedpm.wording import days, percent
from fedpm_shared.prediction.result import Scores, TrainResult

# Smaller differences come and go with the seed.
_LEAST_ACCURACY_GAIN = 0.005
_LEAST_ERROR_GAIN = 0.02


@dataclass(frozen=True)
class Comparison:
    measure: str
    together: str
    apart: str
    gain: int
    """1 if joining is better, -1 if it is worse, and 0 if the difference is too small to count."""


@dataclass(frozen=True)
class Verdict:
    answer: str
    comparisons: tuple[Comparison, ...] = ()


def verdict_of(result: TrainResult) -> Verdict:
    """A site's copy answers for that site, where it has scores of its own."""
    metrics = result.metrics
    together, alone, ngram = metrics.federated, metrics.alone, metrics.ngram
    if own := result.own("federated"):
        together, alone, ngram = own, result.own("local"), result.own("ngram")
    apart = alone or ngram
    if together is None:
        return Verdict("There were too few held-out cases to score the model.")
    if apart is None:
        return Verdict(
            f"The shared model gets {percent(together.accuracy)} of next activities right. "
            "This job has no baseline to compare it with."
        )
    comparisons = _compare(together, apart)
    rival = "a network trained alone" if alone else "a site's own simple baseline"
    answer = _answer(comparisons, rival)
    if alone and ngram:
        lost = [one.measure for one in _compare(together, ngram) if one.gain < 0]
        if lost:
            answer += f" A site's own simple baseline beats the shared model on {_listed(lost)}."
    if len(result.participants) == 1:
        answer = "Only one site took part, so there was nobody to join."
    return Verdict(answer, comparisons)


def _compare(together: Scores, apart: Scores) -> tuple[Comparison, ...]:
    gain = _sign(together.accuracy - apart.accuracy, _LEAST_ACCURACY_GAIN)
    accuracy = Comparison(
        "the next activity", percent(together.accuracy), percent(apart.accuracy), gain
    )
    errors = {
        "the time to the next event": (together.next_time_mae_days, apart.next_time_mae_days),
        "the remaining time": (together.remaining_time_mae_days, apart.remaining_time_mae_days),
    }
    return accuracy, *(
        Comparison(
            measure,
            f"± {days(ours)}",
            f"± {days(theirs)}",
            _sign(theirs - ours, _LEAST_ERROR_GAIN * theirs),
        )
        for measure, (ours, theirs) in errors.items()
        if ours is not None and theirs is not None
    )


def _sign(gain: float, least: float) -> int:
    return (gain > least) - (gain < -least)


def _answer(comparisons: tuple[Comparison, ...], rival: str) -> str:
    better = _listed([one.measure for one in comparisons if one.gain > 0])
    worse = _listed([one.measure for one in comparisons if one.gain < 0])
    if better and worse:
        return f"Partly. The shared model beats {rival} on {better}, and trails it on {worse}."
    if better:
        return f"Yes. The shared model beats {rival} on {better}."
    if worse:
        return f"No. The shared model trails {rival} on {worse}."
    return f"Hardly. The shared model does about as well as {rival}."


def _listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
