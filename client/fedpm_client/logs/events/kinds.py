"""The kinds of event in a log: each activity, under its shared name, with each transition."""

from collections.abc import Sequence

from fedpm_client.logs.cases.lifecycle import standard_spelling
from fedpm_client.logs.names import listed, spellings_of, tidy
from fedpm_client.logs.notes import Notes
from fedpm_client.logs.raw import EventKind
from fedpm_client.logs.renaming import Renaming


def kinds_of(
    pairs: Sequence[tuple[str, str | None]], renaming: Renaming, notes: Notes
) -> tuple[EventKind, ...]:
    """From the activities and transitions as they were read."""
    names = [tidy(name) for name, _ in pairs]
    shared = renaming.shared_names(names)
    kinds = tuple(
        EventKind(name, shared.get(name, name), standard_spelling(transition or ""))
        for name, (_, transition) in zip(names, pairs, strict=True)
    )
    if renaming:
        kept = sorted(set(names) - set(shared))
        notes.settings["renamed"] = f"{len(shared)} of {len(set(names))} names"
        notes.count(len(kept), "name", f"not in the --rename table, and kept: {listed(kept)}")
    alike = spellings_of(kind.name for kind in kinds).values()
    twins = [name for names in alike if len(names) > 1 for name in names]
    remark = f"alike but for letter case or spacing, and kept apart: {listed(twins)}"
    notes.count(len(twins), "name", f"{remark}. Join them with --rename")
    return kinds
