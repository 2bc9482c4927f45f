"""From a site's log and a job's settings to the cases that the job works on."""

from collections.abc import Callable, Container, Sequence

from fedpm_client.logs.cases.filters import unseen_names
from fedpm_client.logs.cases.preparation import prepare
from fedpm_client.logs.formats.columns import MissingColumnError
from fedpm_client.logs.log import EventLog
from fedpm_client.logs.raw import RawLog
from fedpm_client.privacy.never_name import check_never_name
from fedpm_client.privacy.policy import Policy
from fedpm_shared.settings.job import JobSettings


def read_where_present(
    read: Callable[[Sequence[str]], RawLog], needed: Sequence[str], optional: Sequence[str]
) -> RawLog:
    """With the `needed` attributes, and those of the `optional` ones that the log has."""
    try:
        return read(list(dict.fromkeys([*needed, *optional])))
    except MissingColumnError as error:
        if error.names.isdisjoint(set(optional) - set(needed)):
            raise
        return read_where_present(read, needed, [n for n in optional if n not in error.names])


def job_log(raw: RawLog, settings: JobSettings, policy: Policy) -> EventLog:
    check_never_name(policy, raw)
    # Under differential privacy no case may decide what becomes of another.
    min_cases = 1 if settings.is_case_by_case() else policy.min_cases_for(settings)
    log = prepare(raw, settings, policy.never_name, min_cases)
    return log.respell(public) if (public := settings.public_vocabulary()) else log


def basis_of_samples(raw: RawLog, settings: JobSettings, policy: Policy) -> object:
    """The settings but for the seed, and with one blank for each name that counts as absent.

    A filter is part of it even where it changes nothing. Otherwise two equal answers would show
    that no case came on some day."""
    min_cases = policy.min_cases_for(settings)
    asked = settings.model_dump(mode="json", exclude={"seed", "min_cases", "leave_out_share"})
    return min_cases, _blanked(asked, unseen_names(raw, policy.never_name, settings, min_cases))


def _blanked(value: object, names: Container[str]) -> object:
    match value:
        case dict():
            return {key: _blanked(part, names) for key, part in value.items()}
        case list():
            return [_blanked(part, names) for part in value]
    return "" if isinstance(value, str) and value in names else value
