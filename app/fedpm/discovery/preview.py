"""A site's release, as its administrator reads it."""

from pathlib import Path

from fedpm.console import show, show_table
from fedpm.discovery.process_model import ProcessModel
from fedpm_shared.discovery.automata.formats import dffa_from_message
from fedpm_shared.errors import InputError
from fedpm_shared.wire.discovery_pb2 import Release


def show_release(release: Release, picture: Path, out: Path | None) -> None:
    if not release.HasField("automaton"):
        show("It would release no automaton, because too few cases share any behaviour.")
        picture.unlink(missing_ok=True)
        if out is not None:
            raise InputError(f"There is no release to write to {out}.")
        return
    dffa = dffa_from_message(release.automaton)
    names = dffa.activities
    show(f"It would release this automaton of {dffa.starts:,.0f} cases, which start in state 0:")
    moves = zip(dffa.sources, dffa.labels, dffa.targets, dffa.counts, strict=True)
    rows = [(int(source), names[label], str(target), n) for source, label, target, n in moves]
    rows += [(state, "", "end", stops) for state, stops in enumerate(dffa.stops) if stops]
    show_table(
        ("From", "Activity", "To", "Count"),
        [(*row[:3], f"{row[3]:,.0f}") for row in sorted(rows, key=lambda row: row[0])],
        numeric=("From", "To", "Count"),
    )
    ProcessModel(dffa).export(picture)
    show(f"As a map: {picture}")
    if out is not None:
        ProcessModel(dffa).export(out)
        show(f"As a file: {out}")
    show("Where the sites have over 60 activities, theirs decide which ones the automaton shows.")
