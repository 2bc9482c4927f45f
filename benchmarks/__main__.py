"""`python -m benchmarks [NAME...]` runs benchmarks, and rewrites their part of the docs.

A benchmark is a module of this package with a function `run() -> list[Table]`. Its tables go
between the lines `<!-- NAME -->` and `<!-- /NAME -->` of docs/benchmarks.md.
"""

import importlib
import re
import subprocess
import sys

from benchmarks.harness import ROOT

PAGE = ROOT / "docs" / "benchmarks.md"


def run(name: str) -> None:
    if not (tables := importlib.import_module(f"benchmarks.{name}").run()):
        print(f"This machine cannot run {name}, so its figures stay.")
        return
    text = "\n".join(table.to_markdown() for table in tables)
    print(text, flush=True)
    opening, closing = f"<!-- {name} -->\n", f"<!-- /{name} -->\n"
    before, _, rest = PAGE.read_text().partition(opening)
    PAGE.write_text(f"{before}{opening}{text}\n{closing}{rest.partition(closing)[2]}")


def main(names: list[str]) -> None:
    if len(names) == 1:
        run(names[0])
        return
    # A process each, so that none inherits another's imports, threads or memory.
    for name in names or re.findall(r"^<!-- (\w+) -->$", PAGE.read_text(), re.MULTILINE):
        subprocess.run([sys.executable, "-m", "benchmarks", name], check=True, cwd=ROOT)


main(sys.argv[1:])
