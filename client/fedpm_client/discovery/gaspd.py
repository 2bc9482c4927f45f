"""GASPD (Alkhammash, Polyvyanyy and Moffat, 2024): a genetic search over ALERGIA's parameters."""

import hashlib
import math
from dataclasses import dataclass
from functools import partial
from queue import Empty, SimpleQueue

import numpy as np

from fedpm_client.discovery.alergia import Alergia
from fedpm_shared.arrays import Floats, Ints
from fedpm_shared.cores import side_by_side
from fedpm_shared.discovery.automata.traces import Traces
from fedpm_shared.discovery.search.fitting import Fitted, fit
from fedpm_shared.discovery.search.pareto import pareto_front
from fedpm_shared.settings.discovery import DiscoverSettings
from fedpm_shared.stopping import stop_if_asked

_MAX_TOLERANCE = 15.0
_UNFILTERED_SHARE = 0.3
# Which of three genes come from the father: the two one-point crossovers, and the two-point one.
_CROSSOVERS = np.array([[0, 1, 1], [0, 0, 1], [0, 1, 0]], np.bool_)
_MUTATION_RATE = 0.5
_MUTATION_STEP = 0.15


@dataclass(frozen=True, eq=False)
class _Candidate:
    genes: Floats
    """Each between 0 and 1: the share of variants to keep, the tolerance and the threshold."""
    model: Fitted

    @property
    def size(self) -> int:
        return self.model.size

    @property
    def relevance(self) -> float:
        return self.model.relevance


def gaspd(
    variants: Traces,
    settings: DiscoverSettings,
    min_cases: int,
    random: np.random.Generator,
    patience: float = math.inf,
) -> list[Fitted]:
    """The Pareto front of the models as they would be released. The search ends early after
    `patience` generations in a row that do not lower the front's best relevance by 1%."""
    known = variants.known()
    if not len(known):
        return []
    breeder = _Breeder(variants, known, settings.max_size, min_cases)
    founders = random.random((settings.population, 3))
    # Uniform draws seldom cover much of a varied log.
    founders[: math.ceil(_UNFILTERED_SHARE * len(founders)), ::2] = 1, 0
    front = pareto_front(breeder.hatch(founders))
    record, stale = math.inf, 0
    for _ in range(settings.generations):
        if front and front[-1].relevance < 0.99 * record:
            record, stale = front[-1].relevance, 0
        if (stale := stale + 1) > patience:
            break
        genes = _offspring(front, settings, random) if front else random.random(founders.shape)
        front = pareto_front([*front, *breeder.hatch(genes)])
    return [candidate.model for candidate in front]


class _Breeder:
    """Turns genes into scored models. Many genes give one structure, which is scored once."""

    def __init__(self, variants: Traces, known: Traces, max_size: int, min_cases: int) -> None:
        self._variants, self._known, self._min_cases = variants, known, min_cases
        self._new_learner = partial(Alergia, known, max_size)
        self._idle_learners: SimpleQueue[Alergia] = SimpleQueue()
        self._tried: set[object] = set()

    def hatch(self, brood: Floats) -> list[_Candidate]:
        asked = [(genes, self._parameters(*genes.tolist())) for genes in brood]
        new = [(genes, parameters) for genes, parameters in asked if self._is_new(parameters)]
        tables = side_by_side(self._learn, (parameters for _, parameters in new))
        unseen = [
            (genes, table)
            for (genes, _), table in zip(new, tables, strict=True)
            if table is not None and self._is_new(hashlib.sha256(table.data).digest())
        ]
        return [one for one in side_by_side(self._scored, unseen) if one.model.cases]

    def _is_new(self, key: object) -> bool:
        is_new = key not in self._tried
        self._tried.add(key)
        return is_new

    def _learn(self, parameters: tuple[int, float, int]) -> Ints | None:
        """A learner works in its own prefix tree, so each thread needs one."""
        stop_if_asked()
        try:
            learner = self._idle_learners.get_nowait()
        except Empty:
            learner = self._new_learner()
        table = learner.learn(*parameters)
        self._idle_learners.put(learner)
        return table

    def _scored(self, hatched: tuple[Floats, Ints]) -> _Candidate:
        return _Candidate(hatched[0], fit(hatched[1], self._variants, self._min_cases))

    def _parameters(self, share: float, tolerance: float, rarity: float) -> tuple[int, float, int]:
        """Most of what matters lies at low tolerances and thresholds, so those get more room."""
        return (
            max(math.ceil(share * len(self._known)), 1),
            _MAX_TOLERANCE * max(tolerance, 0.01) ** 2,
            round((self._known.cases + 1) ** rarity) - 1,
        )


def _offspring(
    front: list[_Candidate], settings: DiscoverSettings, random: np.random.Generator
) -> Floats:
    chosen = random.permutation(len(front))[: settings.parents]
    parents = np.array([front[index].genes for index in chosen])
    mothers: Floats = random.choice(parents, settings.population)
    fathers: Floats = random.choice(parents, settings.population)
    from_father = _CROSSOVERS[random.integers(len(_CROSSOVERS), size=len(mothers))]
    genes = np.where(from_father, fathers, mothers)
    mutated = random.random(genes.shape) < _MUTATION_RATE
    offspring: Floats = np.clip(
        genes + mutated * random.normal(0, _MUTATION_STEP, genes.shape), 0, 1
    )
    return offspring
