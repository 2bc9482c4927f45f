"""What secure aggregation adds to a simulated training job."""

import fedpm
from benchmarks.harness import Table, public_log, timed

REPEATS = 2
CASES_A_SITE = 130


def cpu_seconds(sites: list[object], rounds: int) -> tuple[float, float]:
    """Unmasked and masked."""

    def cpu(*, masked: bool) -> float:
        options = {"secure_aggregation": masked, "rounds": rounds, "progress": False}
        return timed(lambda: fedpm.train(sites, **options)).cpu

    plain, masked = zip(
        *((cpu(masked=False), cpu(masked=True)) for _ in range(REPEATS)), strict=True
    )
    return min(plain), min(masked)


def run() -> list[Table]:
    log = fedpm.read_log(public_log("bpi2012"))
    fedpm.train(log, split=3, rounds=1, progress=False)
    hundred = log.split(100, seed=0)
    many = [*hundred, *log.split(100, seed=1), *log.split(100, seed=2)][:256]
    rows = []
    for sites, rounds in ((log.split(3, seed=0), 20), (hundred, 5), (many, 5)):
        plain, masked = cpu_seconds(sites, rounds)
        each = 1000 * (masked - plain) / len(sites) / rounds
        added = f"{masked / plain - 1:.0%}"
        rows.append((len(sites), rounds, f"{plain:.1f}", f"{masked:.1f}", added, f"{each:.1f}"))
    method = f"""CPU seconds of the default training job on BPI 2012, reading aside, with the sites
and the coordinator in one process. The 256 sites have {CASES_A_SITE} cases each, like the 100, so
some cases are at several. The least of {REPEATS} runs each, taken in turns. Runs differ by a few
percent."""
    headers = "Sites", "Rounds", "Unmasked", "Masked", "Added", "Added for a site and round (ms)"
    return [Table("The cost of masking", method, headers, rows)]
