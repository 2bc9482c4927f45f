"""Every command that works on a log, and its Python form, on logs of four shapes."""

import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl

import fedpm
from benchmarks.harness import Table, public_log, timed
from benchmarks.startup import FEDPM, seconds

SITES = 3


def long_traces(path: Path, cases: int = 120, length: int = 2_000) -> Path:
    """Each case wanders round a ring of twelve activities."""
    rng = np.random.default_rng(0)
    shape = cases, length
    steps = rng.choice([1, 2, -1], shape, p=[0.7, 0.2, 0.1]).cumsum(axis=1) % 12
    starts = 1.7e9 + 86_400 * np.arange(cases)[:, None]
    times = (starts + rng.exponential(600, shape).cumsum(axis=1)).astype(np.int64)
    columns = {"case": np.repeat(np.arange(cases), length), "activity": steps.ravel()}
    pl.DataFrame({**columns, "timestamp": times.ravel()}).write_csv(path)
    return path


def shapes(scratch: Path) -> dict[str, Path]:
    return {
        "Small: BPI 2020": public_log("bpi2020_request_for_payment"),
        "Large: Road Traffic Fines": public_log("road_traffic_fines"),
        "Wide: BPI 2015, site 3": public_log("bpi2015_3"),
        "Long: 120 cases of 2,000 events": long_traces(scratch / "long.csv"),
    }


def commands(log: Path, scratch: Path) -> dict[str, tuple[list[object], Callable[[], object]]]:
    """Each command's arguments, and its Python form."""
    found, trained, own = scratch / "map", scratch / "predictor", scratch / "own"
    simulated = {"split": SITES, "progress": False}
    return {
        "inspect": (["inspect", log], lambda: fedpm.inspect(log)),
        "simulate measure": (
            ["simulate", "measure", log, "--split", SITES, "--out", scratch / "measured"],
            lambda: fedpm.measure(log, out=scratch / "measured", **simulated),
        ),
        "simulate discover": (
            ["simulate", "discover", log, "--split", SITES, "--out", found],
            lambda: fedpm.discover(log, out=found, **simulated),
        ),
        "score": (["score", found, log], lambda: fedpm.load(found).selected.score(log)),
        "export": (
            ["export", found, "--to", scratch / "map.bpmn"],
            lambda: fedpm.load(found).selected.export(scratch / "map.bpmn"),
        ),
        "simulate train": (
            ["simulate", "train", log, "--split", SITES, "--out", trained],
            lambda: fedpm.train(log, out=trained, **simulated),
        ),
        "predict": (
            ["predict", trained, log, "--out", scratch / "next.csv"],
            lambda: fedpm.load(trained).predict(log),
        ),
        "personalize": (
            ["personalize", trained, log, "--out", own],
            lambda: fedpm.load(trained).predictor.personalize(log).save(own),
        ),
    }


def timings(log: Path, scratch: Path) -> dict[str, str]:
    return {
        name: f"{seconds(FEDPM, *arguments):.1f} / {timed(call).wall:.1f}"
        for name, (arguments, call) in commands(log, scratch).items()
    }


def first_runs(log: Path, scratch: Path) -> dict[str, str]:
    return {
        name: f"{seconds(FEDPM, *arguments, NUMBA_CACHE_DIR=str(scratch / name)):.1f}"
        for name, (arguments, _) in commands(log, scratch).items()
    }


def run() -> list[Table]:
    warnings.simplefilter("ignore", UserWarning)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        logs = shapes(scratch)
        timings(public_log("helpdesk"), scratch)
        columns = [timings(log, scratch) for log in logs.values()]
        columns.append(first_runs(next(iter(logs.values())), scratch))
    rows = [(f"`{name}`", *(column[name] for column in columns)) for name in columns[0]]
    method = f"""Wall seconds of one run, as "command / Python call", with default settings and
{SITES} sites. Both read the file and write the result; the command also starts Python and imports.
A pass over another log compiles the kernels first. The last column is the command on the small log
with no kernel compiled, as it runs once after installing."""
    return [Table("Every command", method, ("Command", *logs, "First run"), rows)]
