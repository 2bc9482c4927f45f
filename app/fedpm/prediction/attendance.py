"""How many of a job's rounds its sites took part in."""

from fedpm_shared.prediction.result import TrainResult

_MOST_NAMED = 3


def attendance_of(result: TrainResult) -> str | None:
    """None if every site was in every round."""
    counts = [one.sites for one in result.rounds if one.sites]
    if min(counts, default=None) in (None, len(result.participants)):
        return None
    span = " to ".join(map(str, sorted({min(counts), max(counts)})))
    rounds = {
        site.name: sum(step.endswith("/train") for step in site.steps) for site in result.sites
    }
    fewest = sorted((count, name) for name, count in rounds.items() if count < len(result.rounds))
    named = [f"{name} took part in {count}" for count, name in fewest[:_MOST_NAMED]]
    return f"A round had {span} of the sites" + (
        f". Of {len(result.rounds)} rounds, {', '.join(named)}." if named else "."
    )
