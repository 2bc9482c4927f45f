"""What each person may do."""

from dataclasses import dataclass
from enum import StrEnum

from fedpm_shared.errors import InputError


class Role(StrEnum):
    """Each may do all that the ones before it may."""

    VIEWER = "viewer"
    ANALYST = "analyst"
    ADMINISTRATOR = "administrator"


class UnknownCallerError(InputError):
    """The token, link or session is missing, wrong or no longer valid."""


class ForbiddenError(InputError):
    """The caller's role does not allow it."""


@dataclass(frozen=True)
class Caller:
    name: str
    role: Role
    token_hash: bytes = b""

    def is_at_least(self, role: Role) -> bool:
        return list(Role).index(self.role) >= list(Role).index(role)

    def require(self, role: Role) -> None:
        if not self.is_at_least(role):
            raise ForbiddenError(f"That takes the role {role}, and {self.name} has {self.role}.")

    def may_steer(self, submitter: str) -> bool:
        """Whether they may cancel and resume the jobs of this submitter."""
        return self.is_at_least(Role.ANALYST if submitter == self.name else Role.ADMINISTRATOR)


OPERATOR = Caller("operator", Role.ADMINISTRATOR)
"""Whoever can open the coordinator's folder. Its operator.token has this name."""
