"""report.html: one file that works offline, rendered from a job's result where it is read."""

import html
from typing import cast

from fedpm.discovery.report import discovery_files
from fedpm.prediction.report import training_page
from fedpm.report.page import REPORT_FILE
from fedpm_shared.discovery.result import DiscoverResult
from fedpm_shared.results.outcome import AnyResult, Outcome


def render(outcome: Outcome[AnyResult]) -> dict[str, bytes]:
    """report.html and, for discovery, map.svg of the selected model."""
    if outcome.result.kind == "train":
        return {REPORT_FILE: training_page(outcome.result)}
    return discovery_files(cast(Outcome[DiscoverResult], outcome))


def notebook_html(outcome: Outcome[AnyResult]) -> str:
    """The report in a frame of its own, so that its script cannot reach the notebook."""
    page = html.escape(render(outcome)[REPORT_FILE].decode())
    return (
        '<iframe title="fedpm report" sandbox="allow-scripts allow-downloads" '
        f'style="width: 100%; height: 780px; border: 0" srcdoc="{page}"></iframe>'
    )
