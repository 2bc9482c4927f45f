"""Reading several logs with one set of options, although their columns may differ."""

import logging
from collections import Counter
from collections.abc import Mapping
from functools import partial

from fedpm_client.logs.formats.columns import USUAL_NAMES, MissingColumnError
from fedpm_client.logs.names import quoted
from fedpm_client.logs.raw import RawLog
from fedpm_client.logs.reading import is_database, read_log
from fedpm_client.runtime.job_cases import read_where_present
from fedpm_shared.settings.base import option
from fedpm_shared.settings.job import JobSettings
from fedpm_shared.settings.reading import ReadOptions

logger = logging.getLogger("fedpm")


def read_each(
    logs: Mapping[str, object], options: ReadOptions, settings: JobSettings
) -> dict[str, RawLog]:
    """An option that names a column applies to the logs that have it, and one of them must. The
    others are read by their usual names. Likewise --table and --query apply to the databases."""
    lacking: Counter[str] = Counter()
    optional = settings.optional_attributes()

    def read(log: object, how: ReadOptions) -> RawLog:
        try:
            return read_where_present(partial(read_log, log, how), settings.attributes(), optional)
        except MissingColumnError as error:
            roles = [role for role, name in _named(how).items() if error.names & {*name.split("+")}]
            lacking.update(roles)
            if not roles or len(logs) in lacking.values():
                raise
            try:
                return read(log, how.model_copy(update=dict.fromkeys(roles)))
            except MissingColumnError as second:
                raise (second if second.names else error) from None

    sites = {name: read(logs[name], how) for name, how in _for_each(logs, options).items()}
    for name in optional:
        without = [site for site, raw in sites.items() if name not in raw.log.attributes]
        if len(without) == len(sites):
            # Likely a misspelling. The reader's own error lists what the log has.
            read_log(logs[without[0]], sites[without[0]].options, [name], warn=False)
        if without:
            logger.warning("%s: no %s, so it goes without.", ", ".join(without), quoted(name))
    for site in sites.values():
        for role, name in _named(options).items():
            if role not in _named(site.options):
                used = site.reading.settings.get(role.replace("_", " "), "none")
                source, flag = site.reading.source, option(role)
                logger.warning(
                    "%s has no %s, so its %s is %s.", source, quoted(name), flag, quoted(used)
                )
    return sites


def _for_each(logs: Mapping[str, object], options: ReadOptions) -> dict[str, ReadOptions]:
    databases = [
        name for name in logs if (options.table or options.query) and is_database(logs[name])
    ]
    others = options.model_copy(update={"table": None, "query": None}) if databases else options
    return {name: options if name in databases else others for name in logs}


def _named(options: ReadOptions) -> dict[str, str]:
    return {role: name for role in USUAL_NAMES if (name := getattr(options, role))}
