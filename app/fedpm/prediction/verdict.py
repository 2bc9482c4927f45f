"""Did joining help? What the sites end with, against the same network trained alone."""

from dataclasses import dataclass

from fedpm.prediction.rivals import FIGURES, Figure, listed
from fedpm.wording import percent
from fedpm_shared.prediction.result import Metrics, Scores, TrainResult


@dataclass(frozen=True)
class Comparison:
    figure: Figure
    together: float
    alone: float
    margin: float
    """A smaller difference does not count."""
    gain: int
    """1 if joining is better, -1 if it is worse, and 0 if that is not clear."""


@dataclass(frozen=True)
class Verdict:
    word: str | None
    """None where it was not measured."""
    reason: str
    comparisons: tuple[Comparison, ...] = ()

    @property
    def answer(self) -> str:
        return f"{self.word}. {self.reason}" if self.word else self.reason


def verdict_of(result: TrainResult) -> Verdict:
    """A site's copy answers for that site, where it has scores of its own."""
    own = result.at_site(result.copy_for) if result.copy_for else None
    metrics = own if own and own.federated else result.metrics
    if metrics.federated and len(result.participants) == 1:
        right = _gets_right(metrics.personal or metrics.federated)
        return Verdict(None, f"Only one site took part, so there was nobody to join. {right}")
    return verdict_on(metrics, is_one_site=metrics is own)


def verdict_on(metrics: Metrics, *, is_one_site: bool = True) -> Verdict:
    together = metrics.personal or metrics.federated
    if together is None:
        return Verdict(None, "There were too few held-out cases to score the model.")
    if metrics.alone is None:
        right = _gets_right(together)
        return Verdict(None, f"That was not measured, since no site trained alone. {right}")
    comparisons = _compare(together, metrics.joined or together, metrics.alone, metrics.margin)
    better, worse = ([c.figure.measure for c in comparisons if c.gain == way] for way in (1, -1))
    subject = "The shared model"
    if metrics.personal:
        subject = "The site's own model" if is_one_site else "A site's own model, on average,"
    rival = "the same network trained alone"
    if better and worse:
        word = "Partly"
        reason = f"{subject} beats {rival} on {listed(better)}, and trails it on {listed(worse)}."
    elif better:
        word, reason = "Yes", f"{subject} beats {rival} on {listed(better)}."
    elif worse:
        word, reason = "No", f"{subject} trails {rival} on {listed(worse)}."
    else:
        word, reason = "Not clearly", f"Joining gained no more than chance explains over {rival}."
    if metrics.ngram:
        plain = _compare(together, together, metrics.ngram, metrics.margin)
        if lost := [one.figure.measure for one in plain if one.gain < 0]:
            reason += f" A simple baseline does better on {listed(lost)}."
    return Verdict(word, reason, comparisons)


def _gets_right(scores: Scores) -> str:
    return f"The model gets {percent(scores.accuracy)} of next activities right."


def _compare(
    together: Scores, joined: Scores, alone: Scores, margins: Scores | None
) -> tuple[Comparison, ...]:
    found = []
    for figure in FIGURES:
        ours, unmixed, theirs = (getattr(of, figure.field) for of in (together, joined, alone))
        if None in (ours, unmixed, theirs):
            continue
        margin = figure.least_gain(theirs, getattr(margins, figure.field, None) or 0)
        gain = figure.sign_of_gain(ours, theirs, margin)
        # Mixing any two networks gains a little, for which the partners deserve no credit.
        if figure.gain(unmixed, theirs) <= 0:
            gain = min(gain, 0)
        found.append(Comparison(figure, ours, theirs, margin, gain))
    return tuple(found)
