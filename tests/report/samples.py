"""The result of a training job, built without running one."""

from fedpm_shared.prediction.result import TrainResult
from fedpm_shared.results.outcome import Outcome
from tests.maps.samples import record


def scores(accuracy, days=None):
    times = {"next_time_mae_days": days and days / 10, "remaining_time_mae_days": days}
    return {"accuracy": accuracy, "cross_entropy": 1.2 - accuracy, **times}


def training(sites=("north", "south", "west"), **fields):
    result = record(["a", "b"], list(sites)) | {
        "settings": {"compare": True},
        "parameters": 1000,
        "effort": {"epochs": 1, "batch_size": 64},
        "metrics": {
            "federated": scores(0.8, 4),
            "alone": scores(0.76, 5),
            "pooled": scores(0.81, 4),
            "ngram": scores(0.7, 6),
            "federated_by_site": {site: scores(0.83 - n / 50) for n, site in enumerate(sites)},
            "local": {site: scores(0.75) for site in sites},
        },
        "rounds": [
            {
                "round": number,
                "bytes_up": 300_000,
                "bytes_down": 200_000,
                "sites": len(sites),
                "accuracy": 0.82 - 0.2 / number,
                "cross_entropy": 0.3 + 1 / number,
                "accuracy_spread": 0.02,
            }
            for number in range(1, 11)
        ],
        "selected_round": 10,
        "prefix_bands": [
            {"shortest": 1, "longest": 1, "prefixes": 50, "accuracy": 0.7, "ngram_accuracy": 0.7},
            {"shortest": 2, "longest": None, "prefixes": 9, "accuracy": 0.9, "ngram_accuracy": 0.7},
        ],
    }
    return Outcome(TrainResult.model_validate(result | fields), {})
