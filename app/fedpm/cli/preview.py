"""`fedpm client preview`."""

from pathlib import Path
from typing import Annotated

import typer

from fedpm.console import show, show_table
from fedpm.wording import duration
from fedpm_shared.errors import InputError
from fedpm_shared.settings.discovery import DiscoverSettings
from fedpm_shared.settings.kinds import AnySettings
from fedpm_shared.settings.training import TrainSettings
lazy from fedpm.discovery.process_model import ProcessModel
lazy from fedpm_client.deployment.folder import SiteFolder
lazy from fedpm_client.privacy.approval import Approvals
lazy from fedpm_client.runtime.preview import Preview
lazy from fedpm_client.runtime.preview import preview as dry_run
lazy from fedpm_client.runtime.site import Site
lazy from fedpm_shared.discovery.automata.formats import dffa_from_message
lazy from fedpm_shared.wire.discovery_pb2 import Release
lazy from fedpm_shared.wire.rules import RefusalError

_SUMMED = {
    "discover": "Only inside a sum over sites: its numbers of cases and events, and its scores of "
    "the candidate models.\nAt the end, rounded: how well the selected model fits it.",
    "train": "Only inside sums over sites: its number of training targets, a model update in each "
    "round, and totals of scores.\nAt the end, rounded: its own scores.",
    "private": "With noise, and only inside sums over sites: a model update in each round, and "
    "totals of scores.",
}


def preview(
    folder: Annotated[Path, typer.Option("--dir", metavar="DIR", help="The site's folder.")],
    job: Annotated[
        str | None,
        typer.Argument(
            help="A waiting job, or discover or train for a default one. By default the job that "
            "waits, else discover."
        ),
    ] = None,
) -> None:
    """Show what a job would release from this log. Nothing is sent."""
    site = SiteFolder(folder).site()
    title, settings = _choose(site, job)
    show(f"{title}: {settings.kind} {settings.model_dump_json(exclude_defaults=True)}")
    try:
        seen = dry_run(site, settings)
    except RefusalError as refusal:
        show(f"This site would refuse, because {refusal}. Only the rule's name would leave.")
        return
    _show_introduction(seen)
    if seen.release is not None:
        _show_release(seen.release, folder / "preview.svg")
    show(_SUMMED["private" if settings.privacy_cost() else settings.kind])
    if not settings.secure_aggregation:
        show("This job turns masking off: the coordinator would see this site's part of each sum.")
    if held := ", ".join(f"{count:,} {what}" for what, count in seen.held_back.items() if count):
        show(f"Held back: {held}.")
    show("Nothing was sent.")


def _choose(site: Site, job: str | None) -> tuple[str, AnySettings]:
    waiting = Approvals(site.store).waiting()
    job = job or next(iter(waiting), "discover")
    if job in waiting:
        return f"Job {job}", waiting[job]
    if job not in ("discover", "train"):
        choices = ", ".join([*waiting, "discover", "train"])
        raise InputError(f"No job {job!r} is waiting here. Name one of: {choices}.")
    return "A default job", DiscoverSettings() if job == "discover" else TrainSettings()


def _show_introduction(seen: Preview) -> None:
    introduction = seen.introduction
    if not introduction.HasField("profile"):
        show("Under differential privacy this site would name no activity, and give no count.")
        return
    profile = introduction.profile
    show(
        f"This site would say that it has {profile.cases:,} cases "
        f"{'with' if profile.timed else 'without'} timestamps, that {profile.tie_percent}% of its "
        f"events tie and that {profile.unnamed_percent}% have an activity that it does not name."
    )
    show(f"It would name these, each in at least {introduction.min_cases} cases:")
    show_table(("Rank", "Activity"), enumerate(introduction.activities, start=1), numeric=("Rank",))


def _show_release(release: Release, picture: Path) -> None:
    if not release.HasField("automaton"):
        show("It would release no automaton, because too few cases share any behaviour.")
        picture.unlink(missing_ok=True)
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
    if release.waits:
        show("With these mean waits:")
        waits = [(names[w.source], names[w.target], duration(w.seconds)) for w in release.waits]
        show_table(("After", "Until", "Mean wait"), waits, numeric=("Mean wait",))
    ProcessModel(dffa).export(picture)
    show(f"As a map: {picture}")
    show("Another seed, or the other sites' activities on a wide log, can give another automaton.")
