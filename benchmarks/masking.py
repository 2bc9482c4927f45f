"""What secure aggregation adds to a simulated training job."""

import fedpm
from benchmarks.harness import Table, public_log, timed

REPEATS = 3


def run() -> list[Table]:
    log = fedpm.read_log(public_log("bpi2012"))
    fedpm.train(log, split=3, rounds=1, progress=False)

    def cpu(*, masked: bool) -> float:
        options = {"split": 3, "secure_aggregation": masked, "progress": False}
        return timed(lambda: fedpm.train(log, **options)).cpu

    pairs = [(cpu(masked=False), cpu(masked=True)) for _ in range(REPEATS)]
    plain, masked = map(min, zip(*pairs, strict=True))
    method = f"""CPU seconds of the default training job on BPI 2012 with 3 sites, reading aside.
The least of {REPEATS} runs each, taken in turns. Runs differ by a few percent."""
    row = f"{plain:.1f}", f"{masked:.1f}", f"{masked / plain - 1:.1%}"
    return [Table("The cost of masking", method, ("Unmasked", "Masked", "Added"), [row])]
