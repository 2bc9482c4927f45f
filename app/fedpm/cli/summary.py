"""The few lines that a command prints about a finished job."""

from collections.abc import Mapping
from pathlib import Path

from fedpm.console import show, show_table
from fedpm.prediction.rivals import scores_by_name
from fedpm.prediction.verdict import verdict_of
from fedpm.wording import days
from fedpm_client.logs.names import counted
from fedpm_shared.discovery.result import DiscoverResult
from fedpm_shared.prediction.result import Scores, TrainResult
from fedpm_shared.results.outcome import AnyResult, Outcome


def show_summary(outcome: Outcome[AnyResult], folder: Path) -> None:
    result = outcome.result
    if result.kind == "discover":
        _show_discovery(result)
    else:
        _show_training(result)
    for name, reason in result.absent.items():
        show(f"Absent: {name}, because {reason}.")
    for site in result.sites:
        if site.left:
            show(f"Left early: {site.name}, because {site.left}.")
    for note in result.notes:
        show(f"Note: {note}")
    show(f"Report: {folder / 'report.html'}")


def _show_discovery(result: DiscoverResult) -> None:
    selected = result.selected_model
    show(f"Found {counted(len(result.models), 'process model')} with {_whom(result)}.")
    scores = {"Selected": selected, "Directly-follows graph": result.directly_follows}
    if result.models[-1] is not selected:
        scores["Most detailed"] = result.models[-1]
    headers = ("Model", "Size", "Relevance (bits a case)", "Coverage")
    rows = [
        (name, score.size, f"{score.relevance:.2f}", f"{score.coverage:.1%}")
        for name, score in scores.items()
        if score is not None
    ]
    show_table(headers, rows, numeric=headers[1:])


def _show_training(result: TrainResult) -> None:
    show(f"Trained a predictor in {counted(len(result.rounds), 'round')} with {_whom(result)}.")
    show_scores(scores_by_name(result.metrics))
    show(f"Did joining help? {verdict_of(result).answer}")


def show_scores(scores: Mapping[str, Scores]) -> None:
    headers = ("On held-out cases", "Next activity", "Next time, error", "Time left, error")
    if rows := [(name, *_figures(score)) for name, score in scores.items()]:
        show_table(headers, rows, numeric=headers[1:])


def _figures(scores: Scores) -> tuple[str, ...]:
    errors = (scores.next_time_mae_days, scores.remaining_time_mae_days)
    times = ("" if error is None else days(error) for error in errors)
    return f"{scores.accuracy:.1%}", *times


def _whom(result: AnyResult) -> str:
    sites = counted(len(result.participants), "site")
    cases = [site.cases for site in result.sites if site.cases is not None]
    known = len(cases) == len(result.participants)
    return f"{sites} and {counted(sum(cases), 'case')}" if known else sites
