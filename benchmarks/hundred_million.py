"""Reading, measuring and mapping a hundred million events."""

from benchmarks.harness import Table
from benchmarks.scale import table


def run() -> list[Table]:
    method = "The same again, one step further. The larger file has over 5 GB."
    sizes = 10_000_000, 100_000_000
    return [table("A hundred million events", method, sizes, ("read_log", "measure", "discover"))]
