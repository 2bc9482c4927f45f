"""A misspelt `never_name` hides nothing. Only the site's own administrator may be told."""

from fedpm_client.logs.cases.filters import has_activity
from fedpm_client.logs.names import folded, listed
from fedpm_client.logs.raw import RawLog
from fedpm_client.privacy.policy import Policy
from fedpm_shared.errors import InputError


def check_never_name(policy: Policy, log: RawLog) -> None:
    excused = {*map(folded, policy.not_in_log_yet)}
    expected = (name for name in policy.never_name if folded(name) not in excused)
    if strays := [name for name in expected if not has_activity(log, name, locally=True)]:
        raise InputError(
            f"never_name: the log has no {listed(strays)}. Correct the spelling in policy.toml or, "
            "if it is right, list it under not_in_log_yet too."
        )
