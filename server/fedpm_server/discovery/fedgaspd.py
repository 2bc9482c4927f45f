"""FedGASPD and FedCGASPD (Zhian, Buyya and Polyvyanyy, 2025)."""

import warnings
from collections.abc import Sequence

import numpy as np
lazy from scipy.cluster.vq import kmeans2

from fedpm_server.discovery.merge import merge_all
from fedpm_server.discovery.releases import Released
from fedpm_server.discovery.strategy import Choice, DiscoveryStrategy, Scored
from fedpm_shared.discovery.automata.dffa import Dffa
from fedpm_shared.discovery.search.pareto import normalized, pareto_front, select_dffa


class FedGaspd(DiscoveryStrategy):
    """Merges the sites' models into one, in order of site name."""

    def combine(self, releases: Sequence[Released]) -> list[Dffa]:
        depth, max_nodes = self.settings.unfold_depth, self.settings.unfold_nodes
        return [
            merge_all([release.automaton for release in group], depth, max_nodes)
            for group in self.group(releases)
        ]

    def group(self, releases: Sequence[Released]) -> list[Sequence[Released]]:
        return [releases]

    def choose(self, scored: Sequence[Scored]) -> Choice:
        models = sorted(scored, key=lambda model: (model.size, model.relevance))
        return Choice(models, select_dffa(pareto_front(models)))


class FedCGaspd(FedGaspd):
    """Merges the models that are alike in size and relevance, and gives one for each cluster."""

    def group(self, releases: Sequence[Released]) -> list[Sequence[Released]]:
        centres = np.random.default_rng(self.settings.seed).random((len(releases), 2))
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "One of the clusters is empty")
            _, clusters = kmeans2(np.array(normalized(releases)), centres, iter=100, minit="matrix")
        return [
            [releases[member] for member in np.flatnonzero(clusters == cluster).tolist()]
            for cluster in np.unique(clusters)
        ]
