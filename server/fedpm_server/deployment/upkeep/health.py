"""Whether a running coordinator can go on, and its figures for Prometheus."""

import shutil
from collections.abc import Callable, Iterator, Mapping
from datetime import UTC, datetime, timedelta
from typing import override

from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from fedpm_server.deployment.certificate import own_authority
from fedpm_server.deployment.coordinator import Coordinator
from fedpm_server.deployment.operations import Operations
from fedpm_shared import __version__
from fedpm_shared.errors import FedpmError

_LEAST_FREE_BYTES = 100 * 10**6
_LEAST_VALIDITY = timedelta(days=7)


def problems(coordinator: Coordinator) -> dict[str, str]:
    """For each check, what is wrong. The text is empty where nothing is."""
    checks: dict[str, Callable[[Coordinator], str]] = {
        "disk": _disk,
        "database": _database,
        "certificate": _certificate,
    }
    found = {}
    for name, check in checks.items():
        try:
            found[name] = check(coordinator)
        except (FedpmError, OSError) as error:
            found[name] = str(error)
    return found


def _disk(coordinator: Coordinator) -> str:
    free = shutil.disk_usage(coordinator.folder.path).free
    low = f"The coordinator's disk has {free // 10**6} MB left." if free < _LEAST_FREE_BYTES else ""
    return coordinator.queue.trouble or low


def _database(coordinator: Coordinator) -> str:
    coordinator.records.registry.sites()
    folder = coordinator.folder
    return "" if folder.database_file.exists() else f"coordinator.db is gone. {folder.restoring}"


def _certificate(coordinator: Coordinator) -> str:
    if coordinator.settings.certificate is None:
        own_authority(coordinator.folder)
    expires = coordinator.certificate.current().expires
    is_near = expires - datetime.now(UTC) < _LEAST_VALIDITY
    return f"The certificate is valid until {expires:%F}. Renew it." if is_near else ""


def metrics(coordinator: Coordinator, operations: Operations) -> bytes:
    return generate_latest(_Figures(coordinator, operations))


class _Figures(Collector):
    def __init__(self, coordinator: Coordinator, operations: Operations) -> None:
        self._coordinator, self._operations = coordinator, operations

    @override
    def collect(self) -> Iterator[Metric]:
        coordinator, operations = self._coordinator, self._operations
        sites = [s for s in operations.sites() if s.state in ("connected", "enrolled", "on hold")]
        healthy = {check: not problem for check, problem in problems(coordinator).items()}
        connected = {site.name: site.state == "connected" for site in sites}
        seen = {site.name: site.last_seen for site in sites}
        yield _gauge("info", "The release that runs.", "version", {__version__: 1})
        yield _gauge("healthy", "Whether the check passes.", "check", healthy)
        yield _gauge("site_connected", "Whether the site is connected.", "site", connected)
        yield _gauge("site_last_seen_timestamp_seconds", "Or 0 for never.", "site", seen)
        yield _gauge("jobs", "The jobs that are kept.", "state", operations.job_counts())
        yield GaugeMetricFamily(
            "fedpm_jobs_awaiting_approval",
            "The queued jobs that wait for a site's approval.",
            coordinator.queue.awaiting_approval,
        )
        yield GaugeMetricFamily(
            "fedpm_disk_free_bytes",
            "On the disk of the coordinator's folder.",
            shutil.disk_usage(coordinator.folder.path).free,
        )
        yield GaugeMetricFamily(
            "fedpm_certificate_expiry_timestamp_seconds",
            "Of the TLS certificate in use.",
            coordinator.certificate.current().expires.timestamp(),
        )


def _gauge[Key: str](name: str, meaning: str, label: str, values: Mapping[Key, float]) -> Metric:
    family = GaugeMetricFamily(f"fedpm_{name}", meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family
