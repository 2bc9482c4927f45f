"""From a posted form to a job's settings.

Settings that are given as a path open it when Python validates them. So a form is validated as
JSON, as settings from the wire are, and only files that we wrote ourselves are ever opened.
"""

import json
import re
import tempfile
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from pydantic import ValidationError, create_model, field_validator
from starlette.datastructures import FormData, UploadFile

from fedpm.web.fields import FormField, fields_of
from fedpm.web.sessions import text_of
from fedpm_server.deployment.operations import Operations
from fedpm_shared.errors import InputError
from fedpm_shared.files import write_file
from fedpm_shared.settings.base import Settings


class Submission:
    def __init__(self, form: FormData, operations: Operations) -> None:
        self._form, self._operations = form, operations
        self.faults: dict[str, str] = {}
        """By field. Those of no single field are under the empty name."""

    def read[Group: Settings](self, group: type[Group]) -> Group | None:
        """None if there are faults. An empty field is not set, so presets can fill it in."""
        values, before = {}, len(self.faults)
        for field in fields_of(group):
            try:
                if value := self._value(group, field):
                    values[field.name] = value
            except InputError as error:
                self.faults[field.name] = str(error)
        if len(self.faults) > before:
            return None
        try:
            return group.model_validate_json(json.dumps(values))
        except ValidationError as error:
            self.faults |= _faults(error)
            return None

    def _value(self, group: type[Settings], field: FormField) -> object:
        text, upload = text_of(self._form, field.name), self._form.get(field.name)
        if field.widget == "file":
            if text:
                raise InputError("Upload the file.")
            if not isinstance(upload, UploadFile) or not upload.filename:
                return None
            # Readers choose the format by the ending.
            ending = re.sub(r"[^\w.]", "", "".join(PurePosixPath(upload.filename).suffixes))
            name = f"upload{ending[-20:]}"
            return _content(group, field, {name: upload.file.read()}, name, upload.filename)
        if field.widget == "job" and text:
            return _content(group, field, self._operations.result(text), "", text)
        if field.widget == "lines":
            return [line.strip() for line in re.split(r"[\r\n]+", text) if line.strip()]
        return text


def _content(
    group: type[Settings], field: FormField, files: Mapping[str, bytes], given: str, shown: str
) -> object:
    """What the setting makes of the path `given` among these files, as it travels in JSON."""
    read = {}

    def keep(value: object) -> object:
        read[field.name] = value
        return value

    validators = {"keep": field_validator(field.name)(keep)}
    reader = create_model("Reader", __base__=group, __validators__=validators)
    with tempfile.TemporaryDirectory() as scratch:
        for name, data in files.items():
            write_file(Path(scratch, name), data)
        path, fault = Path(scratch, given), ""
        try:
            reader.model_validate({field.name: path})
        except ValidationError as error:
            # Any other fault is of the settings that this trial leaves out.
            fault = _faults(error).get(field.name, "")
        except InputError as error:
            fault = str(error)
    if fault:
        raise InputError(fault.replace(str(path), path.name).replace(path.name, shown))
    alone = group.model_construct(None, **read)
    return alone.model_dump(mode="json", include={field.name})[field.name]


def _faults(error: ValidationError) -> dict[str, str]:
    return {
        str(fault["loc"][0]) if fault["loc"] else "": (
            f"{fault['msg'].removeprefix('Value error, ').rstrip('.')}."
        )
        for fault in error.errors()
    }
