"""A time that is split over a column of dates and one of clocks."""

import polars as pl

from fedpm_client.logs.times.placeholders import without_blanks

_NUMBER = r"^[0-9]{1,6}$"


class Clocks:
    """SAP and its like hold a clock as the number HHMMSS or HHMM, whose leading zeros get lost.
    Only the longest in the log tells whether 1530 is 15:30 or 00:15:30."""

    def __init__(self, digits: int | None) -> None:
        self.digits = digits
        self.misread = False
        """Whether earlier rows were taken as HHMM, and later ones showed that they are not."""

    def join(self, parts: list[pl.Series]) -> pl.Series:
        """A spreadsheet gives a date a clock of zeros, and a clock a date before 1900."""
        date, *rest = (without_blanks(_texts(part)).str.strip_chars() for part in parts)
        clock = pl.concat_str(self._padded(rest[0]), *rest[1:], separator=" ", ignore_nulls=True)
        clock = clock.str.replace(r"^(?:1899-12-3[01]|19[07]0-01-01)[ T]", "")
        day = pl.lit(date).str.replace(r"[ T]00:00:00(\.0+)?$", "")
        joined = (
            pl.when(clock.str.contains(r"^\d+[-/.]\d+[-/.]\d+[ T]\d"))
            .then(clock)
            .otherwise(pl.concat_str(day, clock, separator=" ").str.strip_chars())
        )
        return pl.select(joined).to_series()

    def _padded(self, clocks: pl.Series) -> pl.Series:
        is_number = clocks.str.contains(_NUMBER).fill_null(False)
        if not is_number.any():
            return clocks
        digits = 6 if (clocks.filter(is_number).str.len_bytes() > 4).any() else 4
        self.misread |= digits > (self.digits or digits)
        self.digits = max(digits, self.digits or 0)
        return clocks.str.zfill(self.digits).zip_with(is_number, clocks)


def _texts(values: pl.Series) -> pl.Series:
    if isinstance(values.dtype, pl.Duration):
        values = values.dt.total_nanoseconds().cast(pl.Time, strict=False)
    texts = values.cast(pl.String)
    return texts.str.replace(r"^([0-9]+)\.0$", "${1}")
