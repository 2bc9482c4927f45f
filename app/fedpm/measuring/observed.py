"""Measured figures, with all that one does with them: tabulate, draw and export."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from fedpm.exports.bpmn import to_bpmn
from fedpm.exports.dfg import DirectlyFollows, measured_graph, to_dfg
from fedpm.exports.formats import check_view, writer_for
from fedpm.exports.pm4py_objects import mined_diagram, opened_by_pm4py
from fedpm.maps.cuts import Cut, cut_to, readable_cut
from fedpm.maps.of_figures import observed_map
from fedpm.maps.pictures import picture_writers, to_svg
from fedpm.maps.process_map import ProcessMap, View
from fedpm.measuring.tables import tables_of
from fedpm_shared.errors import InputError
from fedpm_shared.files import write_file
from fedpm_shared.measuring.figures import Figures


@dataclass(frozen=True)
class Observed:
    """What some cases did. Every figure is measured. In a notebook it draws its map."""

    figures: Figures

    def tables(self) -> dict[str, pl.DataFrame]:
        """By name: summary, activities, steps, variants, periods, rules and deviations."""
        return tables_of(self.figures)

    def to_svg(self, view: View = "frequency", arcs: int | None = None) -> str:
        """The map with counts or, for "time", median waits. It has the most frequent `arcs`, and
        by default as many as can be read."""
        return to_svg(*self._drawing(view, arcs))

    def export(
        self, path: str | PathLike[str], view: View = "frequency", arcs: int | None = None
    ) -> None:
        """Write the format that the extension names. `view` and `arcs` are for pictures."""
        writers = picture_writers(*self._drawing(view, arcs)) | {
            ".dfg": lambda: to_dfg(self.to_pm4py_dfg()),
            ".bpmn": self._mined,
        }
        write_file(Path(path), writer_for(Path(path), writers)())

    def to_pm4py_dfg(self) -> DirectlyFollows:
        """The measured arcs, starts and ends, as `pm4py.discover_dfg` gives them. Open cases have
        no end."""
        return measured_graph(self.figures)

    def to_pm4py_bpmn(self) -> Any:
        """What pm4py's inductive miner makes of the measured steps. Needs pm4py."""
        return opened_by_pm4py(self._mined(), "bpmn")

    def _mined(self) -> bytes:
        return to_bpmn(mined_diagram(self.figures))

    def _drawing(self, view: View, arcs: int | None) -> tuple[ProcessMap, Cut]:
        check_view(view)
        if view == "time" and not self.figures.has_waits:
            raise InputError("There are no waiting times, because the logs had no timestamps.")
        drawn = observed_map(self.figures, view)
        return drawn, readable_cut(drawn) if arcs is None else cut_to(drawn, arcs)

    def _repr_svg_(self) -> str:
        return self.to_svg()

    def __repr__(self) -> str:
        figures = self.figures
        return f"<Observed: {figures.cases:,} cases, {len(figures.activities):,} activities>"
