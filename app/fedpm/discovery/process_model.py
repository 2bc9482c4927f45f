"""A process model, with all that one does with it: score, draw and export."""

from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path, PurePosixPath
from typing import Any, Self, cast

from fedpm.exports.bpmn import diagram_of, to_bpmn
from fedpm.exports.dfg import DirectlyFollows, expected_graph, to_dfg
from fedpm.exports.formats import check_view, writer_for
from fedpm.exports.pm4py_objects import opened_by_pm4py
from fedpm.exports.pnml import to_pnml
from fedpm.keywords import with_keywords
from fedpm.maps.of_model import probability_map, wait_map
from fedpm.maps.pictures import picture_writers, to_svg
from fedpm.maps.process_map import ProcessMap, View
from fedpm_shared.discovery.automata.dffa import Dffa
from fedpm_shared.discovery.automata.formats import (
    as_written,
    dffa_from_bytes,
    dffa_to_bytes,
    from_sdfa,
    to_sdfa,
)
from fedpm_shared.discovery.result import DiscoverResult, ScoredModel
from fedpm_shared.errors import InputError
from fedpm_shared.files import write_file
from fedpm_shared.results.folder import read_folder, read_unchanged
from fedpm_shared.results.outcome import RESULT_FILE, Outcome, outcome_from_files
from fedpm_shared.results.plans import plan_of
from fedpm_shared.settings.reading import ReadingPlan, ReadOptions
from fedpm_shared.settings.scoring import ScoreSettings
lazy from fedpm.discovery.scoring import score
lazy from fedpm_client.discovery.conformance import Conformance

# An .sdfa file has chances only. Its .dfg and .dffa have the counts expected of this many cases.
_NOTIONAL_CASES = 1000


@dataclass(frozen=True, eq=False)
class ProcessModel:
    """A stochastic process model. In a notebook it draws itself."""

    dffa: Dffa
    job: DiscoverResult | None = None
    """The job that found it. It says how logs are prepared, and holds the waiting times."""
    scored: ScoredModel | None = None
    counted: bool = field(default=True, kw_only=True)
    """False for an `.sdfa` file with no counts beside it."""
    source: Path | None = field(default=None, kw_only=True)
    plan: ReadingPlan | None = field(default=None, kw_only=True)
    """How its job read its logs."""

    @classmethod
    def all_of(cls, outcome: Outcome[DiscoverResult]) -> list[Self]:
        """The models of a job, in the order of its result."""
        return [cls._of(outcome, scored) for scored in outcome.result.models]

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Open an `.sdfa` or `.dffa` file, or the selected model of a job's folder. A file that
        lies unchanged in its job's folder keeps that job's settings and scores."""
        path = Path(path)
        if path.is_dir():
            outcome = _discovery_in(path)
            scored = outcome.result.selected_model
            return replace(cls._of(outcome, scored), source=path / scored.file)
        dffa, counted = _read(path)
        folder = path.resolve().parent.parent
        if counted and path.resolve().parent.name == "models" and (folder / RESULT_FILE).is_file():
            outcome = _discovery_in(folder)
            for scored in outcome.result.models:
                if PurePosixPath(scored.file).stem == path.stem:
                    return cls(
                        dffa, outcome.result, scored, source=path, plan=plan_of(outcome.plans)
                    )
        return cls(dffa, counted=counted, source=path)

    @classmethod
    def _of(cls, outcome: Outcome[DiscoverResult], scored: ScoredModel) -> Self:
        name = PurePosixPath(scored.file).with_suffix(".dffa").as_posix()
        if name not in outcome.models:
            raise InputError(f"The job's folder lacks {name}. Run or fetch the job again.")
        dffa = dffa_from_bytes(outcome.models[name])
        return cls(dffa, outcome.result, scored, plan=plan_of(outcome.plans))

    @property
    def size(self) -> int:
        """States plus transitions."""
        return self.dffa.size

    @property
    def relevance(self) -> float | None:
        """Bits a case on the job's logs, lower being better. None for a model with no job."""
        return self.scored.relevance if self.scored else None

    @property
    def coverage(self) -> float | None:
        """The share of the job's cases that the model allows."""
        return self.scored.coverage if self.scored else None

    @property
    def unseen_share(self) -> float | None:
        """The share of its expected steps that no site reported as a step."""
        return self.scored.unseen_share if self.scored else None

    @with_keywords(ScoreSettings, ReadOptions)
    def score(self, log: object, **options: object) -> Conformance:
        """Relevance and coverage on a log, and a table of how each case fares. The keywords are
        the options of `fedpm score`, and they win over the job's settings."""
        dffa = as_written(self.dffa) if self.counted else self.dffa
        return score(dffa, self.job, self.plan, log, options)

    def process_map(self, view: View = "frequency") -> ProcessMap:
        check_view(view)
        if view == "frequency":
            return probability_map(self.dffa, self.job.reported_steps() if self.job else None)
        if not (self.job and self.job.waits):
            raise InputError(
                "This model has no waiting times. They come with a model in its job's folder, "
                "if the logs had timestamps."
            )
        return wait_map(
            self.dffa, {(one.source, one.target): one.seconds for one in self.job.waits}
        )

    def to_svg(self, view: View = "frequency") -> str:
        """The map with the model's probabilities or, for "time", with measured mean waits."""
        return to_svg(self.process_map(view))

    def export(self, path: str | PathLike[str], view: View = "frequency") -> None:
        """Write the model in the format that the extension names. `view` is for pictures."""
        path, drawn = Path(path), self.process_map(view)
        writers = picture_writers(drawn) | {
            ".sdfa": lambda: to_sdfa(self.dffa).encode(),
            ".dffa": lambda: dffa_to_bytes(self.dffa),
            ".dfg": lambda: to_dfg(self.to_pm4py_dfg()),
            ".pnml": lambda: to_pnml(self.dffa),
            ".bpmn": lambda: to_bpmn(diagram_of(self.dffa)),
        }
        write = writer_for(path, writers)
        if path.exists() and any(path.samefile(kept) for kept in self._own_files()):
            raise InputError(f"That would replace the model file {path}. Choose another name.")
        write_file(path, write())

    def to_pm4py_dfg(self) -> DirectlyFollows:
        """The arcs, start activities and end activities, as `pm4py.discover_dfg` gives them. The
        counts are those that the model expects. `Discovery.observed` has the measured ones."""
        return expected_graph(self.dffa)

    def to_pm4py_petri_net(self) -> Any:
        """The net, its initial marking and its final marking. Needs pm4py."""
        return opened_by_pm4py(to_pnml(self.dffa), "pnml")

    def to_pm4py_bpmn(self) -> Any:
        """Needs pm4py."""
        return opened_by_pm4py(to_bpmn(diagram_of(self.dffa)), "bpmn")

    def _own_files(self) -> list[Path]:
        """The file that it came from, with its counts and the other models of its job."""
        if self.source is None:
            return []
        beside = self.source.parent.glob("*.[sd][df]fa")
        return [path for path in beside if self.job or path.stem == self.source.stem]

    def _repr_svg_(self) -> str:
        return self.to_svg()

    def __repr__(self) -> str:
        if self.scored is None:
            return f"<ProcessModel: size {self.size}>"
        scores = f"relevance {self.scored.relevance:.2f}, coverage {self.scored.coverage:.1%}"
        return f"<ProcessModel: size {self.size}, {scores}>"


def _discovery_in(folder: Path) -> Outcome[DiscoverResult]:
    outcome = outcome_from_files(read_folder(folder))
    if not isinstance(outcome.result, DiscoverResult):
        raise InputError(f"{folder} holds no process model. Give the folder of a discovery job.")
    return cast(Outcome[DiscoverResult], outcome)


def _read(path: Path) -> tuple[Dffa, bool]:
    """The model in a file, and whether its counts are real."""
    if not path.is_file():
        raise InputError(f"There is no model at {path}. Give a model file or a job's folder.")
    if path.suffix.lower() == ".dffa":
        return dffa_from_bytes(read_unchanged(path)), True
    if path.suffix.lower() != ".sdfa":
        raise InputError(f"{path} is no model. Give an .sdfa or .dffa file, or a job's folder.")
    try:
        text = path.read_text("utf-8-sig")
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    counts = path.with_suffix(".dffa")
    if counts.is_file() and to_sdfa(dffa := dffa_from_bytes(read_unchanged(counts))) == text:
        return dffa, True
    one, cases = from_sdfa(text), _NOTIONAL_CASES
    return replace(one, starts=cases, stops=cases * one.stops, counts=cases * one.counts), False
