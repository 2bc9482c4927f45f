"""A finished discovery job."""

from functools import cached_property
from typing import override

from fedpm.discovery.process_model import ProcessModel
from fedpm.measuring.observed import Observed
from fedpm.results import Finished
from fedpm.wording import whom
from fedpm_client.logs.names import counted
from fedpm_shared.discovery.result import DiscoverResult
from fedpm_shared.errors import InputError
lazy from fedpm.console import show, show_table
lazy from fedpm.discovery.report import discovery_files


class Discovery(Finished[DiscoverResult]):
    """What was observed, and a front of process models."""

    @cached_property
    def models(self) -> list[ProcessModel]:
        """From the smallest to the most detailed."""
        return ProcessModel.all_of(self.outcome)

    @property
    def selected(self) -> ProcessModel:
        """The model that best balances size and fit."""
        return self.models[self.result.models.index(self.result.selected_model)]

    @property
    def observed(self) -> Observed:
        """The counts, waits and variants that were measured on the cases."""
        if self.result.observed is None:
            raise InputError(
                "This result is from 0.1.0, which measured nothing. Run the job again."
            )
        return Observed(self.result.observed)

    @override
    def report_files(self) -> dict[str, bytes]:
        return discovery_files(self.outcome)

    @override
    def show_findings(self) -> None:
        result, selected = self.result, self.result.selected_model
        show(f"Found {counted(len(result.models), 'process model')} with {whom(result)}.")
        scores = {"Selected": selected, "Directly-follows graph": result.directly_follows}
        if result.models[-1] is not selected:
            scores["Most detailed"] = result.models[-1]
        headers = ("Model", "Size", "Relevance (bits a case)", "Coverage", "Unseen steps")
        rows = [
            (
                name,
                score.size,
                f"{score.relevance:.2f}",
                f"{score.coverage:.1%}",
                "-" if score.unseen_share is None else f"{score.unseen_share:.1%}",
            )
            for name, score in scores.items()
            if score is not None
        ]
        show_table(headers, rows, numeric=headers[1:])

    def __repr__(self) -> str:
        return f"<Discovery: {len(self.result.models)} models, selected {self.selected!r}>"
