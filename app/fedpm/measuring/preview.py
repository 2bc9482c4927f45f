"""The cells that a site would name, as its administrator reads them."""

from fedpm.console import show, show_table
from fedpm.measuring.standing import deviation
from fedpm_shared.measuring.cells import named_lists
from fedpm_shared.wire.measuring_pb2 import NamedCells

_TITLES = {"shown_steps": "steps between the models' activities", "periods": "quarters"}


def show_cells(named: NamedCells) -> None:
    for group in named.groups:
        whose = f" for the value “{group.cohort}”" if group.cohort else ""
        for name, keys in named_lists(group).items():
            show(f"It would name {len(keys):,} {_TITLES.get(name, name)}{whose}, with no counts.")
            texts = [
                deviation(key[0] or None, key[1] or None)
                if name == "deviations"
                else " → ".join(key)
                for key in keys
            ]
            if texts:
                show_table(("Rank", "Name"), enumerate(texts, start=1), numeric=("Rank",))
    if named.shows_own:
        show("Its policy lets the coordinator of a measuring job see its own part of the sum.")
