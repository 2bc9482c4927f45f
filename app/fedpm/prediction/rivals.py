"""The models that a training job scores, by the names that readers see."""

from fedpm_shared.prediction.result import Metrics, Scores

SHARED, ALONE, POOLED, BASELINES = (
    "Shared model",
    "Each site alone",
    "All logs pooled",
    "Own baselines",
)


def scores_by_name(metrics: Metrics) -> dict[str, Scores]:
    named = {
        SHARED: metrics.federated,
        ALONE: metrics.alone,
        POOLED: metrics.pooled,
        BASELINES: metrics.ngram,
    }
    return {name: scores for name, scores in named.items() if scores}
