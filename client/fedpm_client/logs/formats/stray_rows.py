"""The rows of a table that are no events: blanks, rules, repeated headers and a footer."""

import re
from collections.abc import Mapping

import polars as pl

from fedpm_client.logs.formats.columns import MAX_TITLE_ROWS, USUAL_NAMES
from fedpm_client.logs.log_builder import LogBuilder
from fedpm_client.logs.names import listed, quoted
from fedpm_shared.errors import InputError

RULE = r"^[+|: ]*[-=_─━═]{2}[-=_+|:─━═┼ ]*$"
"""The line that a SQL console or a Markdown table draws."""


class StrayRows:
    def __init__(self, names: Mapping[str, str], builder: LogBuilder) -> None:
        """`names` has the heading of each role."""
        self._names = names
        self._source, self._notes = builder.source, builder.notes
        self._footer: pl.DataFrame | None = None

    def only_events(self, batch: pl.DataFrame) -> pl.DataFrame:
        """Skip the rows that are no events, and refuse those that are part of one."""
        if self._footer is None and not self._may_have_any(batch):
            return batch
        roles = [pl.col(name).cast(pl.String) for name in batch.columns if name in USUAL_NAMES]
        is_header = [pl.col(role).eq_missing(self._names[role]) for role in ("case", "activity")]
        for remark, skipped in (
            ("with no case, activity or time", [role.is_null() for role in roles]),
            ("repeating the header", is_header),
            ("with only a rule", [role.str.contains(RULE).fill_null(True) for role in roles]),
        ):
            rows, batch = len(batch), batch.filter(~pl.all_horizontal(skipped))
            self._notes.count(rows - len(batch), "row", f"{remark}: skipped")
        batch = self._without_footer(batch)
        self._refuse_parts(batch)
        return batch

    def _may_have_any(self, batch: pl.DataFrame) -> bool:
        if batch["case"].has_nulls() or batch["activity"].has_nulls():
            return True
        # A rule lies under a header, or at the end.
        ends = batch["activity"].head(MAX_TITLE_ROWS), batch["activity"].tail(MAX_TITLE_ROWS)
        has_rule = any(re.match(RULE, name) for names in ends for name in names.to_list())
        return has_rule or (batch["case"] == self._names["case"]).any()

    def _without_footer(self, batch: pl.DataFrame) -> pl.DataFrame:
        """Lines of one cell are a footer until an event follows them."""
        roles = pl.col(name for name in batch.columns if name in USUAL_NAMES)
        is_lone = batch.select(pl.sum_horizontal(roles.is_not_null()) == 1).to_series()
        events = len(batch) - int(is_lone.reverse().cum_min().sum())
        batch, footer = batch[:events], batch[events:]
        if self._footer is not None and events:
            self._refuse_parts(self._footer)
        if len(footer):
            if len(footer) > MAX_TITLE_ROWS or footer["case"].is_in(batch["case"].implode()).any():
                self._refuse_parts(footer)
            first = quoted(footer.select(pl.coalesce(roles.cast(pl.String)))[0, 0])
            self._notes.count(len(footer), "row", f"below the table, such as {first}: skipped")
            self._footer = footer if self._footer is None else self._footer
        return batch

    def _refuse_parts(self, batch: pl.DataFrame) -> None:
        for index in batch["case"].is_null().arg_true().head(1):
            row, *values = batch.row(index)
            held = listed(str(value) for value in values if value is not None)
            raise InputError(
                f"{self._source}, row {row} has {held} and no case id. Fill it in or remove it."
            )
        for index in batch["activity"].is_null().arg_true().head(1):
            raise InputError(
                f"{self._source}, row {batch['row'][index]} has the case "
                f"{quoted(batch['case'][index])} and no activity. Fill it in or remove it."
            )
