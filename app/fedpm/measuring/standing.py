"""How one site, or one cohort, stands against the others, in sentences."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from fedpm.measuring.observed import Observed
from fedpm.wording import percent, spelled_duration
from fedpm_shared.measuring.result import Finding, MeasureResult, Subject

_LEADING: dict[Subject, int] = {
    "time": 3,
    "rule": 3,
    "norm": 1,
    "wait": 1,
    "activity": 2,
    "rework": 1,
}
"""In the order of their importance, and how many of each are worth a reader's first minute."""
_MOST_LEADING = 6


@dataclass(frozen=True)
class Standing:
    name: str
    own: Observed
    others: Observed
    findings: list[Finding]
    """The differences that chance does not explain."""
    whose: str = "its"
    rest: str = "at the other sites"

    @cached_property
    def sentences(self) -> list[str]:
        """The median against the others', and then the few differences that matter most."""
        leading = [one for subject, most in _LEADING.items() for one in self._of(subject)[:most]]
        told = {tuple(one.names) for one in leading if one.subject == "time"}
        fresh = [one for one in leading if one.subject != "wait" or tuple(one.names) not in told]
        return [*self._headline(), *map(self.sentence, fresh[:_MOST_LEADING])]

    def more_sentences(self, most_each: int) -> list[str]:
        """The largest differences of each subject that `sentences` leaves out."""
        found = (one for subject in _LEADING for one in self._of(subject)[:most_each])
        return [one for one in map(self.sentence, found) if one not in self.sentences]

    def sentence(self, found: Finding) -> str:
        cases, names = f"{self.whose} cases", [f"“{name}”" for name in found.names]
        if found.subject in ("time", "wait"):
            own, others = spelled_duration(found.own), spelled_duration(found.others)
            between = f"between {' and '.join(names)}"
            if found.names[0] == found.names[1]:
                between = f"between one {names[0]} and the next"
            if found.subject == "wait":
                return f"The median wait {between} is {own}, against {others} {self.rest}."
            gap = found.own - found.others
            change = f"{spelled_duration(abs(gap))} {'more' if gap > 0 else 'less'}"
            return f"On average, {cases} spend {change} {between}{self._cause(found)}."
        what = {
            "rule": "meet the rule",
            "norm": "fit the norm",
            "activity": "have",
            "rework": "repeat",
        }
        deed = " ".join([what[found.subject], *names])
        return (
            f"{percent(found.own)} of {cases} {deed}, against {percent(found.others)} {self.rest}."
        )

    def _cause(self, found: Finding) -> str:
        """Time in a step is how often it is taken, times its wait. Which of the two differs?"""
        sides = self.own.figures, self.others.figures
        own, others = (
            next((one for one in side.steps if [one.source, one.target] == found.names), None)
            for side in sides
        )
        if not (own and own.wait_seconds and others and others.wait_seconds):
            return f", a step that {'the others' if own else 'they'} seldom or never take"
        waits = own.wait_seconds.mean, others.wait_seconds.mean
        rates = own.count / sides[0].cases, others.count / sides[1].cases
        is_more = found.own > found.others
        if (waits[0] * rates[1] > waits[1] * rates[0]) == is_more:
            means = " against ".join(map(spelled_duration, waits))
            return f", mostly as the mean wait is {'longer' if is_more else 'shorter'}: {means}"
        times = " against ".join(f"{round(100 * rate, rate < 0.1):g}" for rate in rates)
        often = f"{'more' if is_more else 'less'} often: {times} times in 100 cases"
        return f", mostly as they take that step {often}"

    def _headline(self) -> Iterator[str]:
        own, others = self.own.figures.throughput_seconds, self.others.figures.throughput_seconds
        if own and others:
            cases = f"{self.whose.capitalize()} cases"
            ours, theirs = spelled_duration(own.median), spelled_duration(others.median)
            medians = f"a median of {ours}, against {theirs} {self.rest}"
            if self._gap:
                change = (
                    f"{spelled_duration(abs(self._gap))} {'longer' if self._gap > 0 else 'less'}"
                )
                yield f"{cases} take {change}: {medians}."
            else:
                yield f"{cases} take {medians}. That is no clear difference."
        if not self.findings:
            yield "Nothing differs by more than chance would explain."

    @cached_property
    def _gap(self) -> float:
        own, others = self.own.figures.throughput_seconds, self.others.figures.throughput_seconds
        is_clear = any(one.subject == "throughput" for one in self.findings)
        return own.median - others.median if is_clear and own and others else 0

    def _of(self, subject: Subject) -> list[Finding]:
        """The steps that add to the gap come before those that narrow it."""
        found = [one for one in self.findings if one.subject == subject]
        if subject != "time":
            return found
        return sorted(found, key=lambda one: (one.own - one.others) * self._gap < 0)

    def __str__(self) -> str:
        return "\n".join(self.sentences)

    def __repr__(self) -> str:
        return f"<Standing of {self.name}: {' '.join(self.sentences[:1])}>"


def site_standings(result: MeasureResult) -> dict[str, Standing]:
    whose = "your" if result.copy_for else "its"
    return {
        site.name: Standing(
            site.name, Observed(site.own), Observed(site.others), site.findings, whose
        )
        for site in result.sites
        if site.own and site.others
    }


def cohort_standings(result: MeasureResult) -> dict[str, Standing]:
    return {
        one.value: Standing(
            f"{result.settings.by} = {one.value}",
            Observed(one.figures),
            Observed(one.others),
            one.findings,
            "these",
            "for all other cases",
        )
        for one in result.cohorts
    }


def deviation(after: str | None, activity: str | None) -> str:
    if after is None:
        return f"Starts with “{activity}”"
    return f"Ends after “{after}”" if activity is None else f"“{activity}” after “{after}”"
