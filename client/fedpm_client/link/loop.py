"""A site's life: ask for a request, hand it to the installed ClientApp, send the reply."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from fedpm_client.link.connection import HEARTBEAT_SECONDS, Connection
from fedpm_client.link.failures import LinkError, SignatureError
from fedpm_shared.errors import InputError
from fedpm_shared.flower import ClientApp, Context, Message, RecordDict

logger = logging.getLogger("fedpm")

_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 5.0


class SiteLoop:
    def __init__(
        self, connection: Connection, app: ClientApp, when_idle: Callable[[], None]
    ) -> None:
        """`when_idle` is called on connecting, and after each poll that brought no request."""
        self._connection = connection
        self._app = app
        self._when_idle = when_idle
        self._unsent: Message | None = None
        self._pause = _FIRST_PAUSE
        self._complaint: str | None = None
        self._stopped = threading.Event()

    def run(self) -> NoReturn:
        """Reconnects by itself. Ends only on ShutOutError, or when the process is stopped."""
        threading.Thread(target=self._beat, name="heartbeat", daemon=True).start()
        try:
            while True:
                try:
                    self._connect()
                    while True:
                        self._take_turn()
                except LinkError as error:
                    self._back_off(str(error))
        finally:
            self._stopped.set()
            with suppress(InputError):
                self._connection.deactivate()

    def _connect(self) -> None:
        try:
            self._connection.activate()
        except SignatureError:
            self._connection.check_clock()
            raise
        logger.info("Connected to %s.", self._connection.address)
        self._complaint = None
        self._when_idle()

    def _take_turn(self) -> None:
        request = self._connection.pull()
        if request is None:
            self._when_idle()
        elif (reply := self._answer(request)) is not None:
            self._connection.push(reply)
        else:
            return
        self._unsent, self._pause = None, _FIRST_PAUSE

    def _answer(self, request: Message) -> Message | None:
        """A reply that was lost on its way is sent again, not worked out again."""
        metadata = request.metadata
        if self._unsent is None or self._unsent.metadata.reply_to_message_id != metadata.message_id:
            context = Context(metadata.run_id, metadata.dst_node_id, {}, RecordDict(), {})
            try:
                self._unsent = self._app(request, context)
            except Exception as error:
                self._back_off(f"Nothing was sent in reply to a request: {error}")
                return None
        return self._unsent

    def _back_off(self, complaint: str) -> None:
        if complaint != self._complaint:
            self._complaint = complaint
            logger.warning("%s Trying again.", complaint)
        time.sleep(self._pause)
        self._pause = min(2 * self._pause, _LONGEST_PAUSE)

    def _beat(self) -> None:
        """Shows that the site is alive while it computes. The main loop reports failures."""
        while not self._stopped.wait(HEARTBEAT_SECONDS):
            with suppress(InputError, RuntimeError):
                self._connection.beat()
