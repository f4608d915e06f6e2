"""A table whose rows know where they stood."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from kgmotif.data.ids import as_text
from kgmotif.errors import InputError
from kgmotif.sources import Layout
from kgmotif.text import count_of

LINE = "__line"
LINES_A_PART = 1 << 40

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Table:
    """Named columns, plus `LINE`, so that an error can say where a value stands.

    Attributes:
        parts: If it has several, the origin and the row word of each. The lines of each part are
            then counted from its own multiple of `LINES_A_PART`.
        last_header: The line from which a text file has other columns than at its start.
    """

    rows: pl.DataFrame
    origin: str
    row_word: str
    unused: list[str]
    layout: Layout = field(default_factory=Layout)
    headers: dict[str, str] = field(default_factory=dict)
    parts: Sequence[tuple[str, str]] = ()
    last_header: int | None = None

    def __contains__(self, column: str) -> bool:
        return column in self.rows.columns

    def with_rows(self, rows: pl.DataFrame) -> "Table":
        return replace(self, rows=rows)

    def filter(self, keep: pl.Expr | pl.Series) -> "Table":
        return self.with_rows(self.rows.filter(keep))

    def text(self, column: str) -> pl.Series:
        try:
            return as_text(self.rows[column])
        except pl.exceptions.PolarsError:
            kind = self.rows[column].dtype
            raise InputError(f"{self.origin}: {column} holds {kind}, not plain values.") from None

    def ids(self, column: str) -> pl.Series:
        """A column that every row must fill."""
        text = self.text(column)
        self.reject(text.is_null(), column, "is empty", "Fill it in or remove the row.")
        return text

    def having(self, *columns: str) -> "Table":
        """The table, without rows that lack one of these ids, such as a guest's order."""
        table = self
        for column in columns:
            is_empty = table.text(column).is_null()
            header = table.headers.get(column, column)
            if len(is_empty) and is_empty.all():
                raise InputError(f"{table.origin}: the column {header!r} is empty.")
            table = table.skipping(is_empty, f"with no {header!r}", logging.WARNING)
        return table

    def reject(self, bad: pl.Series, column: str, problem: str, fix: str) -> None:
        """Raise an error that points to the first bad row, if there is one."""
        if not bad.any():
            return
        rows = self.rows.filter(bad).sort(LINE, maintain_order=True)
        value = "" if rows[column][0] is None else f" {str(rows[column][0])!r}"
        more = f" (and {len(rows) - 1:,} more like it)" if len(rows) > 1 else ""
        origin, row = self.place(rows[LINE][0])
        raise InputError(f"{origin}, {row}: {column}{value} {problem}{more}. {fix}")

    def place(self, line: int) -> tuple[str, str]:
        """The origin of the row with this `LINE`, and words such as "line 7"."""
        number, line = divmod(line, LINES_A_PART)
        origin, row_word = self.parts[number] if self.parts else (self.origin, self.row_word)
        return origin, f"{row_word} {line}"

    def skipping(self, skipped: pl.Series, which: str, level: int = logging.INFO) -> "Table":
        """The table without some rows, which a note counts."""
        if self.rows.is_empty() or not skipped.any():
            return self
        lines = self.rows[LINE].filter(skipped)
        origin, row = self.place(lines[0])
        start = f"{'at' if len(lines) == 1 else 'from'} {row}"
        if origin != self.origin:
            start += f" of {origin}"
        log.log(level, f"{self.origin}: skipped {count_of(len(lines), 'row')} {which}, {start}.")
        return self.filter(~skipped.fill_null(False))
