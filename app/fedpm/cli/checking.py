"""`fedpm score` for rules and norms."""

import json
from pathlib import Path
from typing import Any

from fedpm.cli.output import write_table
from fedpm.console import say, show, show_table
from fedpm.measuring.checking import NORM, Checked
from fedpm.measuring.standing import deviation
from fedpm.wording import duration, percent


def show_checked(checked: Checked, top: int, out: Path | None, *, as_json: bool) -> None:
    if checked.unknown:
        names = ", ".join(map(repr, checked.unknown[:5]))
        say(f"The log has no {names}. If it has other names, use --rename.")
    write_table(checked.cases, out)
    worst = checked.cases.sort("seconds", descending=True, nulls_last=True, maintain_order=True)
    checks: list[dict[str, Any]] = [
        row | {"cases": worst.filter(breaks=row["name"]).head(top).drop("breaks").to_dicts()}
        for row in checked.summary.to_dicts()
    ]
    if as_json:
        print(json.dumps({"checks": checks}, indent=1))
        return
    for one in checks:
        name, met, applies = one["name"], one["met"], one["applies"]
        what = "The norm fits" if name == NORM else f"“{name}” is met by"
        show(f"{what} {met:,} of {applies:,} cases ({percent(met / max(applies, 1))}).")
        if one["cases"]:
            rows = [(case["case"], _breach(case)) for case in one["cases"]]
            show_table([f"Case ({len(rows)} of {applies - met:,})", "What happened"], rows)


def _breach(case: dict[str, Any]) -> str:
    if case["position"] is not None:
        return deviation(case["after"], case["activity"])
    return (
        "Not as the rule asks" if case["seconds"] is None else f"After {duration(case['seconds'])}"
    )
