"""All that a coordinator's folder keeps on record, opened and checked against each other."""

import logging
from collections.abc import Iterable

from fedpm_server.deployment.access.registry import Registry
from fedpm_server.deployment.access.revocations import MarksFile, Revocations, hashed
from fedpm_server.deployment.access.roles import OPERATOR, UnknownCallerError
from fedpm_server.deployment.access.tokens import Tokens, new_token
from fedpm_server.deployment.folder import ServerFolder
from fedpm_server.deployment.history import History
from fedpm_shared.errors import InputError
from fedpm_shared.files import write_file

logger = logging.getLogger("fedpm")


class Records:
    def __init__(self, folder: ServerFolder) -> None:
        self.folder = folder
        self.database = folder.database()
        self.revocations = Revocations(self.database, folder.revocations_file)
        self.registry = Registry(self.database, self.revocations)
        self.tokens = Tokens(self.database, self.revocations)
        self.history = History(self.database)
        if MarksFile.read(folder.revocations_file) is None and self.tokens.latest():
            logger.warning(
                "%s was missing or damaged, and is made again from coordinator.db. If that was "
                "put back too, check `fedpm server sites` and `fedpm server token list`.",
                folder.revocations_file,
            )
        self.catch_up()

    def catch_up(self, marks: Iterable[bytes] = ()) -> None:
        """Revoke what revocations.json or these marks show, and the database does not."""
        if forgotten := self.revocations.reconcile(marks):
            logger.warning(
                "coordinator.db is an older copy. Revoked again: %s.", ", ".join(forgotten)
            )

    def accept_operator_token(self) -> None:
        """A new text in operator.token takes the place of the last. An old one is refused."""
        token, path = self.folder.token(), self.folder.token_file
        if not self.tokens.is_known(token):
            if self._replace_operator_token(token):
                logger.warning("%s has changed. Copies of the last one no longer work.", path)
            return
        try:
            self.tokens.holder(hashed(token))
        except UnknownCallerError:
            raise InputError(f"{path} holds a revoked token. {self.folder.token_fix}") from None

    def renew_operator_token(self) -> None:
        token = new_token()
        write_file(self.folder.token_file, token.encode(), private=True)
        self._replace_operator_token(token)

    def _replace_operator_token(self, token: str) -> bool:
        """Tells whether there was one."""
        with self.database.transaction():
            was_there = self.tokens.revoke(OPERATOR.name)
            self.tokens.add(OPERATOR.name, OPERATOR.role, token)
        return was_there
