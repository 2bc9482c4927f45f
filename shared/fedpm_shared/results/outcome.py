"""All that a job produced, as it travels and as it lies in a folder."""

import json
from collections.abc import Mapping
from dataclasses import dataclass

from fedpm_shared.errors import InputError
from fedpm_shared.kinds import UnknownKindError, kind_named
from fedpm_shared.results.record import JobRecord

RESULT_FILE = "result.json"


@dataclass(frozen=True)
class Outcome[Result: JobRecord]:
    result: Result
    models: Mapping[str, bytes]
    """The model files, by their path in the job's folder."""

    def files(self) -> dict[str, bytes]:
        return {RESULT_FILE: self.result.model_dump_json(indent=1).encode(), **self.models}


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
    return Outcome(result, {path: data for path, data in files.items() if path != RESULT_FILE})
