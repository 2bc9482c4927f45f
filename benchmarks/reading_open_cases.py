"""How well the default of `--complete-when` tells open cases from finished ones."""

import numpy as np

from benchmarks.harness import Table, public_log
from fedpm import read_log
from fedpm_client.logs.cases.completion import finished_cases

LOGS = {
    "Helpdesk": "helpdesk",
    "Sepsis": "sepsis",
    "BPI 2012": "bpi2012",
    "BPI 2013 incidents": "bpi2013_incidents",
    "BPI 2015, site 1": "bpi2015_1",
    "Road Traffic Fines": "road_traffic_fines",
}
CUTS = (0.02, 0.1, 0.5, 1)
WINDOW = 0.05


def judge(name: str) -> list[list[str]]:
    raw = read_log(public_log(LOGS[name]), complete_when="always")
    rows = []
    for share in CUTS:
        cut = np.sort(raw.log.times)[min(int(share * raw.events), raw.events - 1)]
        starts, ends = raw.log.time_spans()
        is_open = (ends > cut)[starts <= cut]
        export = raw.log.keep(raw.log.times <= cut)
        by_default = finished_cases(export, raw.kinds, None)
        by_window = export.time_spans()[1] < cut - WINDOW * (cut - starts.min())
        errors = [
            f"{wrong.mean():.1%}"
            for finished in (by_default, by_window)
            for wrong in (finished & is_open, ~finished & ~is_open)
        ]
        rows.append([name, f"{share:.0%}", f"{is_open.mean():.1%}", *errors])
    return rows


def run() -> list[Table]:
    method = f"""
Each log is cut off at the time by which a share of its events had happened, as if exported then.
A case is open if the whole log has later events of it. A false ending is an open case taken as
finished, and a lost ending is the reverse; both are shares of all cases in the export. The window
rule takes a case as open if it has an event in the last {WINDOW:.0%} of the export's period.
At 100% no case is known to be open, so each one that is taken as open counts as a lost ending."""
    headers = ["Log", "Events kept", "Open", "False endings", "Lost endings"]
    headers += ["Window rule: false", "Window rule: lost"]
    return [Table("Open cases", method, headers, [row for name in LOGS for row in judge(name)])]
