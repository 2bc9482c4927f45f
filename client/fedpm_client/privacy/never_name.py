"""A misspelt `never_name` hides nothing. Only the site's own administrator may be told."""

import logging

from fedpm_client.logs.cases.preparation import has_activity
from fedpm_client.logs.names import listed
from fedpm_client.logs.raw import RawLog
from fedpm_client.privacy.policy import Policy

logger = logging.getLogger("fedpm")


def warn_of_stray_names(policy: Policy, log: RawLog) -> None:
    if strays := [name for name in policy.never_name if not has_activity(log, name, locally=True)]:
        logger.warning("never_name: the log has no %s. Check the spelling.", listed(strays))
