"""The settings that every kind of job has."""

import re
from typing import Self

from pydantic import Field, field_validator

from fedpm_shared.errors import InputError
from fedpm_shared.settings.base import Settings
from fedpm_shared.settings.preparation import Preparation

DEFAULT_MIN_CASES = 5
MAX_VOCABULARY = 5_000
DEFAULT_LOG = "default"
LOG_NAME = r"^[a-z0-9][a-z0-9_-]{0,39}$"

_YEAR = 365 * 24 * 3600


def log_name(typed: str) -> str:
    """Sites agree on names by word of mouth, so letter case does not count."""
    if not re.fullmatch(LOG_NAME, name := typed.strip().lower()):
        raise InputError("A log's name has up to 40 letters, digits, - and _, such as orders-2026.")
    return name


class JobSettings(Preparation):
    kind: str
    seed: int = Field(default=0, ge=0, lt=2**63)
    """The same seed and sites give the same result. Unless it is given, a simulation uses 0 and
    a deployed job draws a fresh one. Deployed sites keep their own randomness secret."""
    min_cases: int | None = Field(default=None, ge=1, le=10**9)
    """Nothing leaves a site unless this many cases show it. In a simulation it sets the policy
    (default 5); a deployed job can only raise a site's own value."""
    leave_out_share: float = Field(default=0, ge=0, le=0.5)
    """Take each set of figures from a sample that leaves out this share of the cases, as deployed
    sites do with 0.1. A deployed job can only raise a site's own value."""
    secure_aggregation: bool = True
    """Mask what is summed, so that the coordinator sees only the sum."""

    def work(self) -> dict[str, int]:
        """What the job asks of a site, by the name of the policy's limit on it."""
        return {}

    def privacy_cost(self) -> tuple[float, float] | None:
        """The (epsilon, delta) that covers all that leaves a site, or None without
        differential privacy."""
        return None

    def disclosed_attributes(self) -> tuple[str, ...]:
        """The attributes that shape what leaves a site."""
        return self.attributes()

    def optional_attributes(self) -> tuple[str, ...]:
        """The attributes that are read where a log has them."""
        return ()

    def announced(self) -> Self:
        """As sites are told them and results record them: without what only the coordinator
        needs."""
        return self

    def is_case_by_case(self) -> bool:
        return self.privacy_cost() is not None

    def public_vocabulary(self) -> tuple[str, ...] | None:
        """The job's activities, where they are given and no site names any."""
        return None


class Membership(Settings):
    """Who takes part in a deployed job, and how long the coordinator waits for them."""

    sites: tuple[str, ...] = ()
    """The sites to ask, separated by commas. By default, every enrolled site."""
    log: str = Field(default=DEFAULT_LOG, json_schema_extra={"metavar": "NAME"})
    """Which of its logs each site uses, by the name under which it was added there."""
    min_sites: int | None = Field(default=None, ge=1)
    """The fewest sites to go on with. By default 2 to discover and otherwise 3, or all that
    are asked if those are fewer."""
    wait: float = Field(default=120, ge=0, le=_YEAR)
    """Seconds to wait for sites to connect, at the start and whenever too few are left."""
    deadline: float = Field(default=1800, gt=0, le=_YEAR)
    """Seconds that a site has to answer one request."""
    approval_wait: float = Field(default=3 * 24 * 3600, ge=0, le=_YEAR)
    """Seconds to wait for sites that approve each job."""

    @field_validator("log")
    @classmethod
    def _valid_name(cls, name: str) -> str:
        return log_name(name)

    @field_validator("sites")
    @classmethod
    def _split_at_commas(cls, lists: tuple[str, ...]) -> tuple[str, ...]:
        names = (name.strip() for listed in lists for name in listed.split(","))
        return tuple(dict.fromkeys(filter(None, names)))
