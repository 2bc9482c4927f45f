"""Events for a trained model, read and prepared as its own were."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

from fedpm_client.logs.cases.preparation import emptied_cases, prepare
from fedpm_client.logs.log import EventLog
from fedpm_client.logs.raw import RawLog
from fedpm_client.logs.rereading import read_like
from fedpm_client.logs.sources import held
from fedpm_client.runtime.job_cases import read_where_present
from fedpm_shared.errors import InputError
from fedpm_shared.prediction.description import Description
from fedpm_shared.settings.preparation import Preparation
from fedpm_shared.settings.reading import ReadingPlan, ReadOptions


@dataclass(frozen=True)
class NewEvents:
    cases: EventLog
    plan: ReadingPlan
    """The one that fitted them."""
    notes: list[str]

    @classmethod
    def read(
        cls,
        log: object,
        model: Description,
        plan: ReadingPlan | None,
        typed: Mapping[str, object],
        stored: Preparation | None = None,
        attributes: Sequence[str] = (),
    ) -> Self:
        """`typed` options win over the plan and the `stored` preparation, which by default is the
        job's without its filters of cases. A newcomer may lack the attributes of a shared model."""
        stored = stored or model.settings.for_every_case()
        options = stored.model_dump(include=set(Preparation.model_fields)) | dict(typed)
        preparation, known = Preparation.take(options), [one.name for one in model.attributes]
        people = (name for rule in model.settings.rules for name in rule.attributes)
        needed = [*known * model.is_own, *attributes, *people, *preparation.attributes()]
        read = partial(read_like, plan, held(log), ReadOptions.parse(options), warn=False)
        raw = read_where_present(read, needed, known)
        cases = prepare(raw, preparation).respell(model.vocabulary)
        if not cases.cases:
            raise InputError(
                f"No event of {raw.reading.source} passes the filters of the model's job and of "
                "this call. Check them with `fedpm inspect`."
            )
        unsaid = () if isinstance(log, RawLog) else raw.reading.notes
        notes = [f"{raw.reading.source}: {note}" for note in unsaid]
        return cls(cases, raw.plan, [*notes, *emptied_cases(raw, cases, preparation)])
