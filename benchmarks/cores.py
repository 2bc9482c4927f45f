"""What one site gains from a second core."""

from benchmarks.harness import Table, public_log
from benchmarks.reading import measure

_ONE_CORE = "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])\n"
_READY = """import sys, fedpm
log = fedpm.read_log(sys.argv[1])
small = log.split(100, 0)[0]
for job, options in {fedpm.measure: {}, fedpm.discover: {}, fedpm.train: {"rounds": 1}}.items():
    job(small, progress=False, **options)"""
JOBS = {
    "`train`, with a partner": ("bpi2012", "train([log, small], epochs=0.35, batch_size=512"),
    "`train`, by itself": ("bpi2012", "train(log, epochs=0.35, batch_size=512"),
    "`discover`": ("bpi2012", "discover(log"),
    "`discover --method fedgaspd`": ("bpi2012", "discover(log, method='fedgaspd'"),
    "`measure`": ("road_traffic_fines", "measure(log"),
}


def row(title: str) -> tuple[str, ...]:
    name, call = JOBS[title]
    job = f"fedpm.{call}, progress=False) is not None"
    one, two = (measure((limit + _READY, job), public_log(name))[1] for limit in (_ONE_CORE, ""))
    return title, f"{one:.2f}", f"{two:.2f}", f"{one / two:.2f}x"


def run() -> list[Table]:
    method = """Wall seconds of one run on a log that is already read, the coordinator's part
included: BPI 2012, or Road Traffic Fines for `measure`. The partner holds a hundredth of the log,
so the time is that of the one site. With a partner, a site trains two networks side by side. By
itself it needs only one, which has one core."""
    headers = "Job", "One core", "Two cores", "Ratio"
    return [Table("One site on two cores", method, headers, list(map(row, JOBS)))]
