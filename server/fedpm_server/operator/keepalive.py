"""A watch can be silent for days. Pings keep a firewall from forgetting its connection, and show
each end that the other is gone."""

PING_SECONDS = 20.0


def keepalive_options() -> dict[str, int]:
    milliseconds = round(1000 * PING_SECONDS)
    return {
        "grpc.keepalive_time_ms": milliseconds,
        "grpc.keepalive_timeout_ms": milliseconds,
        "grpc.http2.ping_timeout_ms": milliseconds,
        "grpc.http2.max_pings_without_data": 0,
        "grpc.http2.min_ping_interval_without_data_ms": milliseconds // 2,
    }
