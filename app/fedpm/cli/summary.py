"""The few lines that a command prints about a finished job."""

from pathlib import Path

from fedpm.console import show
from fedpm.results import REPORT_FILE, Finished


def show_summary(job: Finished, folder: Path) -> None:
    job.show_findings()
    result = job.result
    for name, reason in result.absent.items():
        show(f"Absent: {name}, because {reason}.")
    for site in result.sites:
        if site.left:
            show(f"Left early: {site.name}, because {site.left}.")
    for note in result.notes:
        show(f"Note: {note}")
    show(f"Report: {folder / REPORT_FILE}")
