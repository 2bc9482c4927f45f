"""The trade-off between a model's size and its relevance. Less is better for both."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from typing import Protocol


class Point(Protocol):
    @property
    def size(self) -> int: ...

    @property
    def relevance(self) -> float: ...


def pareto_front[P: Point](points: Iterable[P]) -> list[P]:
    """Those that no other beats, by growing size. Of equals, the first stays."""
    front: list[P] = []
    for point in sorted(points, key=lambda point: (point.size, point.relevance)):
        if not front or point.relevance < front[-1].relevance:
            front.append(point)
    return front


def best_within[P: Point](points: Iterable[P], sizes: Iterable[int]) -> list[P]:
    """For each size the best point that is no larger, each point once."""
    front = pareto_front(points)
    places = {bisect_right(front, size, key=lambda point: point.size) for size in sizes}
    return [front[place - 1] for place in sorted(places) if place]


def normalized(points: Sequence[Point]) -> list[tuple[float, float]]:
    """Size and relevance as shares of their largest values."""
    size, relevance = max(p.size for p in points), max(p.relevance for p in points) or 1
    return [(point.size / size, point.relevance / relevance) for point in points]


def select_dffa[P: Point](front: Sequence[P]) -> P:
    """The paper's SELECTDFFA: the least mean of normalized size and relevance."""
    means = [sum(position) / 2 for position in normalized(front)]
    return front[means.index(min(means))]


def knee[P: Point](front: Sequence[P], eligible: Iterable[P]) -> P:
    """The eligible model with the least sum of size and relevance, where each is scaled from its
    least to its greatest value on the front."""
    sizes = (front[-1].size - front[0].size) or 1
    relevances = (front[0].relevance - front[-1].relevance) or 1
    return min(eligible, key=lambda p: p.size / sizes + p.relevance / relevances)
