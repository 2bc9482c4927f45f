"""Adding and removing a site's logs. Each has a policy, a budget and a count of samples."""

from os import PathLike

from fedpm_client.deployment.folder import SiteFolder
from fedpm_client.deployment.settings import LogSettings
from fedpm_client.logs.cases.filters import has_activity
from fedpm_client.logs.databases.address import Address, is_url, without_password
from fedpm_client.logs.raw import RawLog
from fedpm_client.logs.reading import read_log
from fedpm_client.logs.sources import Stream, absolute, held
from fedpm_client.privacy.policy import Policy
from fedpm_shared.errors import InputError
from fedpm_shared.files import write_file
from fedpm_shared.settings.job import DEFAULT_LOG
from fedpm_shared.settings.reading import ReadOptions


def try_log(log: str | PathLike[str], reading: ReadOptions) -> tuple[LogSettings, RawLog]:
    """Read it once, and give the settings that find it again from any working folder."""
    if isinstance(held(log), Stream):
        raise InputError("A site reads its log for each job. Give a file, a folder or a database.")
    place = (Address.parse(log).file or log) if is_url(log) else log
    return LogSettings(log=str(absolute(place)), reading=reading), read_log(place, reading)


def add_log(folder: SiteFolder, name: str, log: str, reading: ReadOptions) -> None:
    settings = folder.checked_settings()
    if name in settings.logs:
        raise InputError(f"This site has a log {name}. Remove it first, or choose another name.")
    added, events = try_log(log, reading)
    for other, known in settings.logs.items():
        if _events_of(known) == _events_of(added):
            raise InputError(
                f"These events are the log {other} already. Under a second name they would have "
                "a second privacy budget."
            )
    if not (path := folder.policy_file_of(name)).exists():
        write_file(path, _carried_over(folder.policy(), events).to_toml().encode(), private=True)
    more_logs = settings.more_logs | {name: added}
    folder.save_settings(settings.model_copy(update={"more_logs": more_logs}))


def remove_log(folder: SiteFolder, name: str) -> None:
    """Its policy and all that was spent of it stay, for a log that takes its name."""
    settings = folder.checked_settings()
    if name == DEFAULT_LOG:
        fix = f"To close it to jobs, set jobs = [] in {folder.policy_file}."
        raise InputError(f"A site keeps its default log. {fix}")
    check_has_log(folder, name)
    more_logs = {other: log for other, log in settings.more_logs.items() if other != name}
    folder.save_settings(settings.model_copy(update={"more_logs": more_logs}))


def check_has_log(folder: SiteFolder, name: str) -> None:
    if name not in (logs := folder.settings().logs):
        raise InputError(f"This site has no log {name}. It has: {', '.join(sorted(logs))}.")


def _events_of(settings: LogSettings) -> tuple[str | None, ...]:
    reading = settings.reading
    return without_password(settings.log), reading.table, reading.query, reading.sheet


def _carried_over(policy: Policy, log: RawLog) -> Policy:
    """Every limit holds for a new log too, and none of its columns is shared."""
    absent = tuple(name for name in policy.never_name if not has_activity(log, name, locally=True))
    opened = {"shared_attributes": (), "show_own_figures": False}
    return policy.model_copy(update={"not_in_log_yet": absent, **opened})
