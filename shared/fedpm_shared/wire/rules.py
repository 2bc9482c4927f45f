"""The reasons for which a site refuses. The name of the rule is all that the coordinator learns."""

from enum import StrEnum
from typing import Self


class Rule(StrEnum):
    explanation: str

    JOBS = "jobs", "its policy does not allow this kind of job (jobs)"
    MIN_CASES = "min_cases", "too few of its cases pass min_cases"
    MIN_SITES = "min_sites", "its policy needs more sites in a sum (min_sites_*)"
    SECURE_AGGREGATION = "require_secure_aggregation", "its policy requires secure aggregation"
    DIFFERENTIAL_PRIVACY = (
        "require_differential_privacy",
        "its policy requires differential privacy (train with --epsilon)",
    )
    BUDGET = "privacy_budget", "the job costs more than is left of its privacy budget"
    TRUSTED_KEYS = "trusted_keys", "its policy does not trust the key of every site (trusted_keys)"
    ATTRIBUTES = "shared_attributes", "its policy does not share a column (shared_attributes)"
    LIMITS = "limits", "the job asks for more work than its policy's limits allow"
    AWAITING_APPROVAL = "awaiting_approval", "it has not approved the job"
    DECLINED = "declined", "it declined the job"
    CHANGED = "changed", "its policy changed during the job, or it lost its snapshot of the log"
    LOG = "log", "it cannot read or prepare its log; its own output says why"
    NO_LOG = "no_log", "it has no log of that name"
    POLICY = "policy", "it cannot read its policy; its own output says why"
    PROTOCOL = (
        "protocol",
        "it does not understand the request; run the same version of fedpm everywhere",
    )
    ONCE = "once", "it has already answered this step in another way"
    FAULT = "fault", "it failed; its own output says why"

    def __new__(cls, name: str, explanation: str = "") -> Self:
        rule = str.__new__(cls, name)
        rule._value_, rule.explanation = name, explanation
        return rule

    @property
    def is_final(self) -> bool:
        """Whether the site is out of the job, not just of this step."""
        return self not in (Rule.MIN_SITES, Rule.AWAITING_APPROVAL, Rule.ONCE, Rule.FAULT)


class RefusalError(Exception):
    """Raised at a site to refuse a request."""

    def __init__(self, rule: Rule) -> None:
        super().__init__(rule.explanation)
        self.rule = rule
