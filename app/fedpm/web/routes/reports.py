"""A finished job's report, and its folder as a zip file."""

import io
import zipfile
from functools import lru_cache

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse

from fedpm.results import REPORT_FILE, finished
from fedpm.web.pages import download
from fedpm.web.sessions import SignedIn
from fedpm_shared.results.folder import with_manifest
from fedpm_shared.results.outcome import outcome_from_files

router = APIRouter(prefix="/jobs")

# A report holds the sites' text and runs scripts. So even in a tab of its own it gets no origin,
# and with that no way to the console. Its own policy forbids every request.
_SANDBOX = "sandbox allow-scripts allow-downloads; frame-ancestors 'self'"


@router.get("/{job}/report")
def report(operations: SignedIn, job: str) -> Response:
    rendered = _rendered(tuple(operations.result(job).items()))
    return HTMLResponse(rendered[REPORT_FILE], headers={"content-security-policy": _SANDBOX})


@router.get("/{job}/result")
def result(operations: SignedIn, job: str) -> Response:
    files, packed = operations.result(job), io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in with_manifest(files | _rendered(tuple(files.items()))).items():
            archive.writestr(f"{job}/{name}", data)
    return download(f"{job}.zip", packed.getvalue())


@lru_cache(maxsize=4)
def _rendered(files: tuple[tuple[str, bytes], ...]) -> dict[str, bytes]:
    return finished(outcome_from_files(dict(files))).report_files()
