"""Listening for requests."""

import logging
import ssl
from pathlib import Path

import uvicorn

from fedpm.serving.app import prediction_app
from fedpm.serving.current_model import CurrentModel
from fedpm.serving.guard import Guard, read_token
from fedpm_shared.deployment.listening import BARE_HTTP, listen
from fedpm_shared.errors import InputError
from fedpm_shared.settings.serving import ServeSettings

logger = logging.getLogger("fedpm")


def serve_predictions(folder: Path, site: str | None, settings: ServeSettings) -> None:
    """Returns when the process is told to stop."""
    token = read_token(settings.token_file) if settings.token_file else None
    config = uvicorn.Config(
        Guard(prediction_app(CurrentModel(folder, site)), token),
        ssl_certfile=settings.certificate,
        **BARE_HTTP,
        timeout_graceful_shutdown=5,
    )
    try:
        config.load()
    except ssl.SSLError:
        raise InputError(
            f"{settings.certificate} must hold a certificate and its private key, as PEM."
        ) from None
    host = settings.host
    with listen(str(host), settings.port, "--host or --port") as listener:
        address = f"[{host}]" if host.version == 6 else host
        scheme = "https" if config.is_ssl else "http"
        logger.info("Serving at %s://%s:%d", scheme, address, listener.getsockname()[1])
        if not (config.is_ssl or host.is_loopback):
            logger.warning("Events travel unencrypted. Give --certificate, or use a TLS proxy.")
        uvicorn.Server(config).run([listener])
