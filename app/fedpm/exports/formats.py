"""Choosing an export by the extension of its file."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import get_args

from fedpm.maps.process_map import View
from fedpm_shared.errors import InputError

Writer = Callable[[], bytes]


def writer_for(path: Path, writers: Mapping[str, Writer]) -> Writer:
    if path.suffix.lower() not in writers:
        raise InputError(f"{path} names no format. End it in one of {', '.join(writers)}.")
    return writers[path.suffix.lower()]


def check_view(view: View) -> None:
    if view not in get_args(View):
        raise InputError(f"There is no view {view!r}. Choose frequency or time.")
