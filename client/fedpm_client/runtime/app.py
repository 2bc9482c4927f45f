"""The site as a Flower ClientApp."""

from collections.abc import Callable

from fedpm_client.runtime.site import Site
from fedpm_shared.flower import ClientApp, Context, Message
from fedpm_shared.wire.envelope import unwrap, wrap


def client_app(site_of: Callable[[Context], Site]) -> ClientApp:
    app = ClientApp()

    @app.query()
    def respond(message: Message, context: Context) -> Message:
        try:
            request = unwrap(message)
        except ValueError:
            request = b""
        return Message(wrap(site_of(context).respond(request)), reply_to=message)

    return app
