"""A site's life: ask for a request, hand it to the installed ClientApp, send the reply."""

import logging
import threading
import time
from contextlib import suppress
from typing import NoReturn

from fedpm_client.link.connection import Connection
from fedpm_client.link.failures import LinkError, ShutOutError, SignatureError
from fedpm_shared import __version__
from fedpm_shared.deployment.routes import HEARTBEAT_SECONDS
from fedpm_shared.errors import FedpmError
from fedpm_shared.flower import ClientApp, Context, Message, RecordDict
from fedpm_shared.stopping import StoppedError, stoppable
from fedpm_shared.wire.link_pb2 import CheckIn, Notices

logger = logging.getLogger("fedpm")

_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 5.0
_TRIES_TO_ANSWER = 3


class Clerk:
    """What a site does beside answering requests. This one does nothing."""

    def check_can_answer(self) -> None:
        """Raises FedpmError if no reply could be recorded now."""

    def report(self, *, is_connecting: bool) -> CheckIn:
        return CheckIn()

    def hear(self, notices: Notices) -> None:
        """Raises ShutOutError if the site must stop."""

    def when_idle(self) -> None:
        """Called on connecting, and after each poll that brought no request."""


class SiteLoop:
    def __init__(self, connection: Connection, app: ClientApp, clerk: Clerk) -> None:
        self._connection = connection
        self._app = app
        self._clerk = clerk
        self._unsent: Message | None = None
        self._work = "", threading.Event()
        """The job at hand, and the request to stop working on it."""
        self._failures = 0
        self._is_able = False
        self._pause = _FIRST_PAUSE
        self._complaint: str | None = None
        self._stopped = threading.Event()

    def run(self) -> NoReturn:
        """Reconnects by itself. Ends only on ShutOutError, or when the process is stopped."""
        heartbeat = threading.Thread(target=self._beat, name="heartbeat", daemon=True)
        try:
            while True:
                try:
                    self._connect()
                    if heartbeat.ident is None:
                        heartbeat.start()
                    while True:
                        self._take_turn()
                except LinkError as error:
                    self._back_off(str(error))
        finally:
            self._stopped.set()
            self._connection.hurry()
            with suppress(FedpmError):
                if heartbeat.ident is not None:
                    self._check_in()
                self._connection.deactivate()

    def _connect(self) -> None:
        self._connection.check_release()
        try:
            self._clerk.check_can_answer()
        except FedpmError as error:
            self._withdraw(f"This site can take part in nothing for now. {error}")
        self._is_able = True
        try:
            self._check_in(is_connecting=True)
            self._connection.activate()
        except SignatureError:
            self._connection.check_clock()
            raise
        if not self._failures:
            logger.info("Connected to %s.", self._connection.address)
            self._complaint = None
        self._clerk.when_idle()

    def _take_turn(self) -> None:
        request = self._connection.pull()
        if request is None:
            self._clerk.when_idle()
        elif (reply := self._answer(request)) is not None:
            self._connection.push(reply)
        else:
            return
        self._unsent, self._pause, self._failures = None, _FIRST_PAUSE, 0

    def _answer(self, request: Message) -> Message | None:
        """A reply that was lost on its way is sent again, not worked out again."""
        metadata = request.metadata
        if self._unsent and self._unsent.metadata.reply_to_message_id == metadata.message_id:
            return self._unsent
        context = Context(metadata.run_id, metadata.dst_node_id, {}, RecordDict(), {})
        job, unwanted = self._work = metadata.group_id, threading.Event()
        self._unsent = None
        try:
            with stoppable(unwanted):
                self._unsent = self._app(request, context)
        except StoppedError:
            logger.info("%s is over, so this site has stopped working on it.", job)
        except Exception as error:
            complaint = f"Nothing was sent in reply to a request: {error}"
            self._failures += 1
            if self._failures >= _TRIES_TO_ANSWER:
                self._withdraw(complaint)
            self._back_off(complaint)
        finally:
            self._work = "", unwanted
        return self._unsent

    def _withdraw(self, complaint: str) -> NoReturn:
        """Count as absent, or a job would wait for this site until its deadline."""
        self._is_able = False
        self._check_in()
        raise LinkError(complaint)

    def _check_in(self, *, is_connecting: bool = False) -> None:
        job, unwanted = self._work
        told = self._clerk.report(is_connecting=is_connecting)
        told.version, told.working_on, told.cannot_answer = __version__, job, not self._is_able
        try:
            notices = self._connection.check_in(told)
        except ShutOutError:
            unwanted.set()
            raise
        if job in notices.over:
            unwanted.set()
        self._clerk.hear(notices)

    def _back_off(self, complaint: str) -> None:
        if complaint != self._complaint:
            self._complaint = complaint
            logger.warning("%s Trying again.", complaint)
        time.sleep(self._pause)
        self._pause = min(2 * self._pause, _LONGEST_PAUSE)

    def _beat(self) -> None:
        """Shows that the site is alive while it computes. The main loop reports failures."""
        while not self._stopped.wait(HEARTBEAT_SECONDS):
            with suppress(FedpmError, RuntimeError):
                self._check_in()
