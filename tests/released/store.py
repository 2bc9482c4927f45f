"""Stores what a release writes, for every later release to open.

Run `python tests/released/store.py` with the release installed, and commit the new folder.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import fedpm
from fedpm.demo.generator import generate_sites

FEDPM = [sys.executable, "-m", "fedpm"]
SMALL = "--rounds 3 --embedding 8 --hidden 8 --readout 8"
PRIVATE = "--rounds 2 --embedding 8 --hidden 8 --epsilon 8 --activities activities.txt"
# Secrets, and what is large and can be made again.
LEFT_OUT = ("*.key", "*.pem", "*.token", "*.invite", "*.html", "lock")


def main():
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)

        def run(command):
            words = [*FEDPM, *command.split()]
            return subprocess.run(words, cwd=work, check=True, stdout=subprocess.PIPE).stdout

        sites = write_logs(work)
        simulate(work, run, " ".join(f"{site}.csv" for site in sites))
        deploy(work, run, sites)
        for other in ("factory", "warehouse"):
            shutil.rmtree(work / "sites" / other)
        kept = Path(__file__).parent / fedpm.__version__
        shutil.copytree(work, kept, ignore=shutil.ignore_patterns(*LEFT_OUT))


def write_logs(work):
    logs = generate_sites(cases=200)
    for site, log in logs.items():
        log.write_csv(work / f"{site}.csv")
    logs["office"].head(60).write_csv(work / "running.csv")
    names = sorted({name for log in logs.values() for name in log["activity"]})
    (work / "activities.txt").write_text("\n".join(names))
    return list(logs)


def simulate(work, run, logs):
    run(f"simulate discover {logs} --max-size 40 --out discover")
    run(f"simulate train {logs} {SMALL} --compare --out train")
    run(f"simulate train {logs} {PRIVATE} --out private")
    run("personalize train office.csv --attribute resource --out personalized")
    (work / "expected").mkdir()
    for model in ("train", "private", "personalized"):
        run(f"predict {model} running.csv --every-prefix --top 2 --out expected/{model}.csv")
    (work / "expected" / "score.json").write_bytes(run("score discover office.csv --json"))


def deploy(work, run, sites):
    run("server init --dir coordinator --host 127.0.0.1 --port 29443")
    with ExitStack() as stack:

        def start(kind, folder):
            process = subprocess.Popen([*FEDPM, kind, "start", "--dir", folder], cwd=work)
            stack.callback(process.wait)
            stack.callback(process.terminate)

        start("server", "coordinator")
        run("job list --dir coordinator")
        for site in sites:
            run(f"server invite {site} --dir coordinator --out {site}.invite")
            run(f"client join {site}.invite --dir sites/{site} --log {site}.csv")
            settings = work / "sites" / site / "site.toml"
            settings.write_text(settings.read_text().replace(str(work), "../.."))
            start("client", f"sites/{site}")
        jobs = [
            run(f"job {job} --dir coordinator --detach").decode().strip()
            for job in ("discover --max-size 20", f"train {PRIVATE}")
        ]
        while not all((work / "sites" / site / "results" / jobs[-1]).exists() for site in sites):
            time.sleep(0.2)
        time.sleep(1)
    (work / "expected" / "jobs.json").write_text(json.dumps(jobs))


if __name__ == "__main__":
    main()
