"""Numbers, as people write them.

A column is read in two steps: `decimal_mark` decides from all of it, and `WrittenColumn.numbers`
reads any part of it by that decision. So a cluster decides once, and its workers only read.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from kgmotif.io.tables.table import Table
from kgmotif.sources import setting

# In a column that no one mark fits, a comma is decimal only before one or two digits.
_MIXED_MARKS = "mixed"
_MISSING = ["-", "\u2013", "\u2014", "na", "n/a", "#n/a", "nan", "null", "none", "\\n"]
# What MySQL writes for no time.
_MISSING += ["0000-00-00", "0000-00-00 00:00:00"]
_TRUTHS = {"true": "1", "false": "0"}
_FULL_WIDTH = {chr(ord(sign) + 0xFEE0): sign for sign in "0123456789.,+-"}
_NUMBER_WITH = {
    ".": r"^[-+]?(\d+|[1-9]\d{0,2}(,\d{3})+)(\.\d+)?$",
    ",": r"^[-+]?(\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d+)?$",
}
_FIX_NUMBER = "Write it like 3.5, or leave it empty."


def numbers(table: Table, column: str) -> pl.Series:
    """A column as floats; null where it is empty or holds a dash."""
    whole = WrittenColumn(table, column)
    return whole.numbers(decimal_mark([whole]))


def without_missing(text: pl.Series) -> pl.Series:
    """The text with null for each dash, `NA` and the like."""
    return text.set(text.str.to_lowercase().is_in(_MISSING), None)


@dataclass(frozen=True)
class WrittenColumn:
    """A column of a table, or of a part of one, whose cells are still as they were written."""

    table: Table
    name: str

    def numbers(self, mark: str) -> pl.Series:
        """The cells as floats, by what `decimal_mark` gave for the whole column."""
        values = None if mark == "," else self._plain_numbers
        if values is None:
            text = self._with_points(mark)
            values = text.cast(pl.Float64, strict=False)
            self.reject(text.is_not_null() & values.is_null(), "is not a number", _FIX_NUMBER)
        self.reject(values.is_infinite(), "is not a number", _FIX_NUMBER)
        return values.fill_nan(None)

    def reject(self, bad: pl.Series, problem: str, fix: str) -> None:
        """Raise an error that points to the first bad cell, if there is one."""
        self.table.reject(bad, self.name, problem, fix)

    def is_plain(self) -> bool:
        """Whether all the cells are numbers as a program writes them."""
        if self._plain_numbers is None:
            return False
        layout = self.table.layout
        if layout.decimal:
            return layout.decimal == "." or layout.separator is None
        # Semicolons are the sign of a place where 1.234 may be a thousand.
        return layout.separator != ";" or not self._text.str.contains(".", literal=True).any()

    def fits(self, mark: str) -> bool:
        """Whether every cell is a number with this decimal mark."""
        return self._tidy_text.str.contains(_NUMBER_WITH[mark]).all()

    def reject_ambiguous(self) -> None:
        """Raise an error for cells that fit both marks, if it matters which one is meant."""
        if self.table.layout.separator == ";" or self._tidy_text.str.contains(",").any():
            differ = self._with_points(".") != self._with_points(",")
            fix = f"Give the decimal mark, as by {setting('decimal', ',')}."
            self.reject(differ, "could be thousands or decimals", fix)

    @cached_property
    def _text(self) -> pl.Series:
        return self.table.text(self.name)

    @cached_property
    def _plain_numbers(self) -> pl.Series | None:
        """The floats that a cast gives, or None if it fails for a cell that is not missing."""
        cells = self.table.rows[self.name]
        if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
            return cells.cast(pl.Float64)
        values = self._text.cast(pl.Float64, strict=False)
        unread = without_missing(self._text.filter(values.is_null()))
        return None if unread.count() else values

    @cached_property
    def _tidy_text(self) -> pl.Series:
        """The cells in ASCII, without spaces or apostrophes between their thousands."""
        text = without_missing(self._text).str.to_lowercase().replace(_TRUTHS)
        text = text.str.replace_many(_FULL_WIDTH).str.replace("^\u2212", "-")
        return text.str.replace_all(r"[\s'\u2019](\d{3})\b", "$1")

    def _with_points(self, mark: str) -> pl.Series:
        """The cells with a decimal point, and with nothing between their thousands."""
        text = self._tidy_text
        if mark == _MIXED_MARKS:
            return text.str.replace(r"^(-?\d+),(\d\d?)$", "$1.$2")
        thousands = "," if mark == "." else "."
        pointed = text.str.replace_all(thousands, "", literal=True).str.replace(",", ".")
        return pointed.zip_with(text.str.contains(_NUMBER_WITH[mark]).fill_null(False), text)


def decimal_mark(parts: Iterable[WrittenColumn]) -> str:
    """The decimal mark of a column. Its parts may be gone through several times.

    Raises:
        InputError: A number such as 1,234 could be read in two ways.
    """
    if all(part.is_plain() for part in parts):
        return "."
    given = next(iter(parts)).table.layout.decimal
    if given:
        return given
    marks = [mark for mark in _NUMBER_WITH if all(part.fits(mark) for part in parts)]
    if len(marks) > 1:
        for part in parts:
            part.reject_ambiguous()
    return marks[0] if marks else _MIXED_MARKS
