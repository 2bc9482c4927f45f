"""All that a job produced, as it travels and as it lies in a folder."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field

from fedpm_shared.errors import InputError
from fedpm_shared.kinds import UnknownKindError, kind_named
from fedpm_shared.results.plans import PLANS_FILE, Plans, plan_files, plans_in
from fedpm_shared.results.record import JobRecord

RESULT_FILE = "result.json"


@dataclass(frozen=True)
class Outcome[Result: JobRecord]:
    result: Result
    models: Mapping[str, bytes]
    """The model files, by their path in the job's folder."""
    plans: Plans = field(default_factory=dict)

    def files(self) -> dict[str, bytes]:
        result = self.result.model_dump_json(indent=1).encode()
        return {RESULT_FILE: result, **self.models, **plan_files(self.plans)}


def outcome_from_files(files: Mapping[str, bytes]) -> Outcome[JobRecord]:
    """The reverse of `Outcome.files`."""
    try:
        stored = json.loads(files[RESULT_FILE])
        if stored["format"] > 1:
            raise InputError(f"{RESULT_FILE} was written by a newer fedpm. Upgrade to open it.")
        result = kind_named(stored["kind"]).result.model_validate(stored)
    except UnknownKindError:
        raise
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{RESULT_FILE} is damaged, or is not the result of a job.") from error
    models = {path: data for path, data in files.items() if path not in (RESULT_FILE, PLANS_FILE)}
    return Outcome(result, models, plans_in(files))
