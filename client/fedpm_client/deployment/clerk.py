"""What a running site and its coordinator tell each other beside a job's requests."""

from contextlib import suppress
from itertools import batched
from typing import override

from fedpm_client.deployment.endings import Endings
from fedpm_client.deployment.folder import SiteFolder
from fedpm_client.link.failures import LinkError, ShutOutError
from fedpm_client.link.loop import Clerk
from fedpm_client.privacy.approval import Approvals
from fedpm_client.privacy.receipts import Receipt
from fedpm_shared.deployment.routes import MARK_BYTES, MAX_MARKS
from fedpm_shared.errors import StorageError
from fedpm_shared.files import check_room
from fedpm_shared.wire.link_pb2 import CheckIn, Notices

_MARKS = "coordinator/marks"


class SiteClerk(Clerk):
    def __init__(self, folder: SiteFolder, endings: Endings) -> None:
        self._folder, self._endings = folder, endings
        self._records, self._identity = folder.records, folder.identity()
        self._store = self._records.store
        self._approvals = Approvals(self._store)

    @override
    def check_can_answer(self) -> None:
        check_room(self._folder.path)
        self._records.check()

    @override
    def report(self, *, is_connecting: bool) -> CheckIn:
        receipt = self._records.receipt()
        return CheckIn(
            undecided=self._approvals.undecided(),
            entries=receipt.entries,
            receipt=receipt.seal(self._identity),
            marks=self._marks() if is_connecting else (),
        )

    @override
    def hear(self, notices: Notices) -> None:
        if notices.HasField("later_receipt"):
            self._stop_as_older_copy(notices.later_receipt)
        # The next heartbeat brings the same notices again.
        with suppress(StorageError):
            for job in self._approvals.undecided().intersection(notices.over):
                self._approvals.withdraw(job)
            known = self._marks()
            given = [mark for mark in notices.marks if len(mark) == MARK_BYTES]
            if new := [*{*given}.difference(known)]:
                self._store.put(_MARKS, b"".join([*known, *new][-MAX_MARKS:]))

    @override
    def when_idle(self) -> None:
        self._endings.collect()

    def _marks(self) -> list[bytes]:
        return list(map(bytes, batched(self._store.get(_MARKS) or b"", MARK_BYTES, strict=False)))

    def _stop_as_older_copy(self, sealed: bytes) -> None:
        if (receipt := Receipt.unseal(sealed, self._identity)) is None:
            raise LinkError("The coordinator shows a receipt that this site did not write.")
        raise ShutOutError(self._records.fall_behind(receipt))
