"""The reasons for which a site refuses. The name of the rule is all that the coordinator learns."""

from enum import StrEnum


class Rule(StrEnum):
    JOBS = "jobs"
    MIN_CASES = "min_cases"
    MIN_SITES = "min_sites"
    SECURE_AGGREGATION = "require_secure_aggregation"
    DIFFERENTIAL_PRIVACY = "require_differential_privacy"
    BUDGET = "privacy_budget"
    TRUSTED_KEYS = "trusted_keys"
    LIMITS = "limits"
    AWAITING_APPROVAL = "awaiting_approval"
    DECLINED = "declined"
    CHANGED = "changed"
    LOG = "log"
    POLICY = "policy"
    PROTOCOL = "protocol"
    ONCE = "once"
    FAULT = "fault"

    @property
    def explanation(self) -> str:
        return _EXPLANATIONS[self]

    @property
    def is_final(self) -> bool:
        """Whether the site is out of the job, not just of this step."""
        return self not in (Rule.MIN_SITES, Rule.AWAITING_APPROVAL, Rule.ONCE, Rule.FAULT)


_EXPLANATIONS = {
    Rule.JOBS: "its policy does not allow this kind of job (jobs)",
    Rule.MIN_CASES: "too few of its cases pass min_cases",
    Rule.MIN_SITES: "its policy needs more sites in a sum (min_sites_discover, min_sites_train)",
    Rule.SECURE_AGGREGATION: "its policy requires secure aggregation",
    Rule.DIFFERENTIAL_PRIVACY: "its policy requires differential privacy (train with --epsilon)",
    Rule.BUDGET: "the job costs more than is left of its privacy budget",
    Rule.TRUSTED_KEYS: "its policy does not trust the key of every site (trusted_keys)",
    Rule.LIMITS: "the job asks for more work than its policy's limits allow",
    Rule.AWAITING_APPROVAL: "it has not approved the job",
    Rule.DECLINED: "it declined the job",
    Rule.CHANGED: "its log or policy changed during the job",
    Rule.LOG: "it cannot read or prepare its log; its own output says why",
    Rule.POLICY: "it cannot read its policy; its own output says why",
    Rule.PROTOCOL: "it does not understand the request; run the same version of fedpm everywhere",
    Rule.ONCE: "it has already answered this step in another way",
    Rule.FAULT: "it failed; its own output says why",
}


class RefusalError(Exception):
    """Raised at a site to refuse a request."""

    def __init__(self, rule: Rule) -> None:
        super().__init__(rule.explanation)
        self.rule = rule
