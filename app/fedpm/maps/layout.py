"""Graphviz, in a process of its own, since its layout cannot be interrupted and may not end."""

import subprocess
import sys
from typing import Literal

from fedpm_shared.errors import FedpmError

EXPORT_SECONDS = 120


class LayoutError(FedpmError):
    """Graphviz failed, or ran out of time."""


def lay_out(
    dot: str, drawing_format: Literal["svg", "png", "json0"], seconds: float = EXPORT_SECONDS
) -> bytes:
    command = [sys.executable, "-P", "-m", "fedpm.maps.graphviz_process", drawing_format]
    try:
        return subprocess.run(
            command, input=dot.encode(), capture_output=True, timeout=seconds, check=True
        ).stdout
    except subprocess.TimeoutExpired:
        cause = f"Laying out the map took over {seconds:g} seconds"
    except subprocess.CalledProcessError as error:
        cause = f"Graphviz failed ({error.stderr.decode(errors='replace').strip()[-200:]})"
    raise LayoutError(f"{cause}. Choose a smaller model or fewer arcs, or export it as .dot.")
