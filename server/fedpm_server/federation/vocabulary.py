"""One list of activities for all sites, and how well their names line up."""

import difflib
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations

from fedpm_shared.settings.job import MAX_VOCABULARY
from fedpm_shared.wire.federation_pb2 import Introduction

_SIMILAR = 0.88
_LITTLE_IN_COMMON = 0.2
_MAX_PAIRS = 200
_MAX_COMPARED = 2_000


def shared_vocabulary(introductions: Mapping[str, Introduction]) -> tuple[str, ...]:
    """The released names, most common first. Sites send ranks and no counts, so each votes with
    its number of cases, less for each step down its list."""
    longest = max(len(site.activities) for site in introductions.values())
    votes: Counter[str] = Counter()
    for site in introductions.values():
        for rank, name in enumerate(site.activities):
            votes[name] += site.profile.cases * (longest - rank)
    return tuple(sorted(votes, key=lambda name: (-votes[name], name))[:MAX_VOCABULARY])


def similar_names(names_of: Mapping[str, Sequence[str]]) -> list[tuple[str, str]]:
    """Pairs that differ only by letter case, spacing or a small edit, and that no site uses side
    by side: a site with both knows them for different steps."""
    users: defaultdict[str, set[str]] = defaultdict(set)
    for site, names in names_of.items():
        for name in names:
            users[name].add(site)
    partial = [name for name, sites in users.items() if len(sites) < len(names_of)]
    plain = {name: re.sub(r"[\W_]+", "", name.casefold())[:200] for name in partial}
    pairs = [
        (first, second)
        for first, second in combinations(sorted(partial[:_MAX_COMPARED]), 2)
        if users[first].isdisjoint(users[second]) and _alike(plain[first], plain[second])
    ]
    return pairs[:_MAX_PAIRS]


def strangers(names_of: Mapping[str, Sequence[str]]) -> list[str]:
    """The sites that share almost none of their activities with any other."""
    users = Counter(name for names in names_of.values() for name in names)
    return [
        site
        for site, names in names_of.items()
        if len(names_of) > 1
        and sum(users[name] > 1 for name in names) < _LITTLE_IN_COMMON * len(names)
    ]


def _alike(first: str, second: str) -> bool:
    # Codes such as "HOOFD_010" and "HOOFD_011" are different steps.
    if re.findall(r"\d", first) != re.findall(r"\d", second):
        return False
    matcher = difflib.SequenceMatcher(None, first, second, autojunk=False)
    return matcher.quick_ratio() >= _SIMILAR and matcher.ratio() >= _SIMILAR
