"""`fedpm client start --dir FOLDER`, but it stops just before it sends its part of one step.

It waits there, with FOLDER/held in place, for as long as FOLDER/hold names the step.
"""

import sys
import time
from contextlib import suppress
from pathlib import Path

from fedpm.cli.main import main
from fedpm_client.privacy.audit import AuditLog

FOLDER = Path(sys.argv[-1])
KEY_EXCHANGE = ("Advert", "SealedShares", "OpenShares")

record = AuditLog.record


def record_and_wait(log, entry):
    record(log, entry)
    with suppress(FileNotFoundError):
        while entry.step == (FOLDER / "hold").read_text() and entry.kind not in KEY_EXCHANGE:
            (FOLDER / "held").touch()
            time.sleep(0.02)


AuditLog.record = record_and_wait
main()
