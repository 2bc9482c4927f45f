"""Our own routes on the sites' port, and the limits that both ends keep to."""

from fedpm_shared.wire.packing import MAX_MESSAGE_BYTES

GREET = "/v1/fedpm/greet"
ENROL = "/v1/fedpm/enrol"
ENDING = "/v1/fedpm/ending"
CHECK_IN = "/v1/fedpm/check-in"

PROTOCOL_HEADER = "fedpm-protocol"
PROCESS_HEADER = "fedpm-process"
"""A random name of the calling process, which tells two copies of one site apart."""

HEARTBEAT_SECONDS = 4
"""Between two check-ins. httpx closes a connection that has been idle for five."""

PROMISED_HEARTBEAT_SECONDS = 15
"""Flower counts a site as gone after twice this, which leaves time for a restart."""

MARK_BYTES = 16

MAX_OPEN_JOBS = 500
MAX_MARKS = 2000
"""Both keep a check-in small."""

MAX_BODY_BYTES = MAX_MESSAGE_BYTES + 2**16
"""A message, and Flower's envelope around it."""

MAX_SUBMISSION_BYTES = 2**22
"""A call to the operator's API, or a form of the console."""

POLL_SECONDS = 20
"""How long the coordinator holds a poll. Proxies tend to cut a silent connection at 30 or 60."""


def address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
