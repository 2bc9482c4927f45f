"""Reading new events as a stored model read its own."""

from collections.abc import Sequence

from fedpm_client.logs.cases.completion import deciding_attribute
from fedpm_client.logs.formats.columns import USUAL_NAMES, MissingColumnError
from fedpm_client.logs.raw import RawLog
from fedpm_client.logs.reading import read_log
from fedpm_client.logs.sources import held
from fedpm_shared.errors import InputError
from fedpm_shared.settings.reading import ReadingPlan, ReadOptions

_SPELLING = ("classifier", "sheet", "time_format", "clock_digits", "encoding", "newest_first")
"""What a plan says of one system's exports, beside their columns."""
_RENAMING = ("rename_activity", "literal_names")


def read_like(
    plan: ReadingPlan | None,
    source: object,
    typed: ReadOptions,
    attributes: Sequence[str] = (),
    *,
    warn: bool = True,
) -> RawLog:
    """`typed` options win over the plan. Events from another system, which lack a column of the
    plan or spell their times otherwise, are read as far as it fits them."""
    if isinstance(source, RawLog):
        if source.reread is None:
            return read_log(source, typed, attributes, warn=warn)
        typed = ReadingPlan.of(source.options, **typed.given())
    if plan is None:
        return read_log(source, typed, attributes, warn=warn)
    if typed.rename or typed.rename_activity:
        plan = plan.without(*_RENAMING)
    source, errors, plan = held(source), [], plan.without("table", "query", "rename")
    while True:
        try:
            return read_log(source, ReadingPlan.of(plan, **typed.given()), attributes, warn=warn)
        except InputError as error:
            errors.append(error)
            if not (misfits := plan.model_fields_set.intersection(_misfits(plan, error))):
                faults = (one for one in errors if not isinstance(one, MissingColumnError))
                raise next(faults, error) from None
            plan = plan.without(*misfits)


def _misfits(plan: ReadingPlan, error: InputError) -> list[str]:
    """The parts of the plan that may have caused the error."""
    missing = error.names if isinstance(error, MissingColumnError) else set()
    if deciding_attribute(plan.complete_when) in missing:
        return ["complete_when"]
    roles = [role for role in USUAL_NAMES if missing & {*(getattr(plan, role) or "").split("+")}]
    return [*roles, *_SPELLING] if roles or not missing else []
