"""Timing, the public logs, and the tables of docs/benchmarks.md."""

import os
import resource
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parent.parent


@dataclass(frozen=True)
class Table:
    title: str
    method: str
    """A paragraph that says what was measured, and how."""
    headers: Sequence[str]
    rows: Sequence[Sequence[object]]

    def to_markdown(self) -> str:
        lines = [self.headers, ["---"] * len(self.headers), *self.rows] if self.rows else []
        table = "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)
        return f"### {self.title}\n\n{self.method.strip()}\n\n{table}"


@dataclass(frozen=True)
class Timed[T]:
    value: T
    wall: float
    cpu: float
    """Of all threads, and of child processes that have ended."""


def timed[T](work: Callable[[], T], repeats: int = 1) -> Timed[T]:
    """The least wall and CPU seconds of `repeats` runs."""
    walls, cpus = [], []
    for _ in range(repeats):
        wall, cpu = time.perf_counter(), _cpu_seconds()
        value = work()
        walls.append(time.perf_counter() - wall)
        cpus.append(_cpu_seconds() - cpu)
    return Timed(value, min(walls), min(cpus))


def public_log(name: str) -> Path:
    """A log such as "sepsis", in the folder logs/ under FEDPM_DATA."""
    found = sorted(Path(os.environ.get("FEDPM_DATA", ""), "logs").glob(f"{name}.*"))
    if not found:
        raise SystemExit(f"Set FEDPM_DATA to a folder whose logs/ holds {name}.xes.gz.")
    return found[0].resolve()


def _cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime
