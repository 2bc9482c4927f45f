"""pm4py's own objects. It is under the AGPL and slow to import, so only this module uses it."""

import tempfile
from pathlib import Path
from typing import Any, Literal

from fedpm_shared.errors import InputError


def opened_by_pm4py(document: bytes, kind: Literal["pnml", "bpmn"]) -> Any:
    try:
        import pm4py
    except ImportError:
        raise InputError("This needs pm4py. Install it: pip install pm4py") from None
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"model.{kind}")
        path.write_bytes(document)
        return {"pnml": pm4py.read_pnml, "bpmn": pm4py.read_bpmn}[kind](str(path))
