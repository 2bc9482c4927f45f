"""A job's settings and notes, for a reader who has never seen its command line."""

import re
from collections.abc import Iterator

from fedpm.wording import percent
from fedpm_shared.measuring.figures import Figures
from fedpm_shared.results.record import JobRecord, Protections
from fedpm_shared.settings.base import option
from fedpm_shared.settings.job import JobSettings
from fedpm_shared.settings.reading import ReadOptions

_TOLD_ELSEWHERE = {"kind", "seed", "min_cases", "leave_out_share", "secure_aggregation"}


def chosen_settings(settings: JobSettings) -> Iterator[tuple[str, str]]:
    """Each that is not at its default: the first sentence of its description, and its value."""
    for name, field in type(settings).model_fields.items():
        value = getattr(settings, name)
        if name in _TOLD_ELSEWHERE or value == field.default:
            continue
        sentences = _sentences(" ".join((field.description or name).split()))
        # A description may go through the choices, each as "choice: what it does".
        explained = [one.partition(": ")[2] for one in sentences if one.startswith(f"{value}: ")]
        if explained or re.match(r"\w+: ", sentences[0]):
            yield name.capitalize(), " ".join([f"{value}:", *explained]).rstrip(":")
        else:
            yield sentences[0].rstrip("."), _value(value)


def facts_of_notes(result: JobRecord) -> list[str]:
    """Without the sentences that tell an operator which option to use."""
    names = [*type(result.settings).model_fields, *ReadOptions.model_fields]
    advice = re.compile(rf"(?<!\S)({'|'.join(map(option, names))})\b")
    kept = ([one for one in _sentences(note) if not advice.search(one)] for note in result.notes)
    return [" ".join(sentences) for sentences in kept if sentences]


def why_totals_differ(figures: Figures, protections: Protections) -> Iterator[str]:
    if figures.open_cases:
        yield f"The {figures.open_cases:,} open ones have no end on the map."
    if protections.leave_out_share:
        yield (
            "Each figure is estimated from a random sample of its own, so that no case can be read "
            "from it. That is why totals differ a little. A few extreme waits count as shorter "
            "ones, so a mean or a total time can be lower than the true one."
        )
    else:
        for name, cases in (
            ("starts", figures.cases),
            ("ends", figures.cases - figures.open_cases),
        ):
            if rare := cases - sum(getattr(one, name) for one in figures.activities):
                yield f"{rare:,} of the {cases:,} {name} are too rare at their site to have an arc."
    if (withheld := figures.withheld).steps:
        yield (
            f"What fewer than {protections.min_cases} of a site's cases show stays at that site, "
            f"so rare counts are too low, and an activity's arcs can add up to less than its "
            f"events. This withholds {percent(withheld.steps)} of the steps, with "
            f"{percent(withheld.time)} of the time."
        )


def _sentences(text: str) -> list[str]:
    return re.split(r"(?<=\.) ", text)


def _value(value: object) -> str:
    if isinstance(value, tuple):
        return ", ".join(map(_value, value))
    return ("no", "yes")[value] if isinstance(value, bool) else str(getattr(value, "name", value))
