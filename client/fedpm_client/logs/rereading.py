"""Reading new events as a stored model read its own."""

from collections.abc import Iterator, Sequence

from fedpm_client.logs.cases.completion import deciding_attribute
from fedpm_client.logs.formats.columns import USUAL_NAMES, MissingColumnError
from fedpm_client.logs.raw import RawLog
from fedpm_client.logs.reading import read_log
from fedpm_client.logs.sources import held
from fedpm_shared.errors import InputError
from fedpm_shared.settings.reading import ReadingPlan, ReadOptions

_LAYOUT = (
    *USUAL_NAMES,
    *("classifier", "sheet", "time_format", "clock_digits", "encoding", "newest_first"),
)
"""What a plan says of one system's exports. The rest is about the process."""
_RENAMING = ("rename_activity", "literal_names")


def read_like(
    plan: ReadingPlan | None, source: object, typed: ReadOptions, attributes: Sequence[str] = ()
) -> RawLog:
    """`typed` options win over the plan. Events in another layout than the plan's, such as XES
    after CSV, are read by their own."""
    if isinstance(source, RawLog):
        if source.reread is None:
            return read_log(source, typed, attributes)
        typed = ReadingPlan.of(source.options, **typed.given())
    if plan is None:
        return read_log(source, typed, attributes)
    if typed.rename or typed.rename_activity:
        plan = plan.without(*_RENAMING)
    source, errors = held(source), []
    for loosened in _loosening(plan.without("table", "query", "rename")):
        try:
            return read_log(source, ReadingPlan.of(loosened, **typed.given()), attributes)
        except InputError as error:
            errors.append(error)
    raise next((one for one in errors if not isinstance(one, MissingColumnError)), errors[-1])


def _loosening(plan: ReadingPlan) -> Iterator[ReadingPlan]:
    for laid_out in (plan, plan.without(*_LAYOUT)):
        yield laid_out
        if deciding_attribute(plan.complete_when):
            yield laid_out.without("complete_when")
