"""Our own routes on the sites' port, and the limits that both ends keep to."""

from fedpm_shared.wire.packing import MAX_MESSAGE_BYTES

GREET = "/v1/fedpm/greet"
ENROL = "/v1/fedpm/enrol"
ENDING = "/v1/fedpm/ending"

MAX_BODY_BYTES = MAX_MESSAGE_BYTES + 2**16
"""A message, and Flower's envelope around it."""

POLL_SECONDS = 20
"""How long the coordinator holds a poll. Proxies tend to cut a silent connection at 30 or 60."""


def address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
