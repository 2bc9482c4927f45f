"""The hardware and software that the other tables were measured on."""

import platform
from pathlib import Path

import psutil
import torch

from benchmarks.harness import Table
from fedpm_shared.cores import available_cores


def run() -> list[Table]:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    names = (line.partition(": ")[2] for line in lines if line.startswith("model name"))
    machine = {
        "Processor": next(names, platform.machine()),
        "Cores": available_cores(),
        "Memory, GB": round(psutil.virtual_memory().total / 2**30),
        "GPU": torch.cuda.get_device_name() if torch.cuda.is_available() else "none",
        "System": platform.system(),
        "Python": platform.python_version(),
    }
    method = "Libraries are at the versions in `constraints.txt`."
    return [Table("The machine", method, list(machine), [list(machine.values())])]
