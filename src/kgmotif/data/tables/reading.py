"""Files, queries and data frames in, tables with the wanted columns out."""

import logging
import os
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from textwrap import shorten
from typing import Any, NamedTuple

import polars as pl

from kgmotif.data.ids import as_text
from kgmotif.data.tables.addresses import Address, Format
from kgmotif.data.tables.delimited import LINE, parse_delimited
from kgmotif.data.tables.frames import from_frame, from_json, from_parquet
from kgmotif.data.tables.layout import Layout, TableSource, setting
from kgmotif.data.tables.unpacking import read_bytes, read_text
from kgmotif.data.tables.wanted import Wanted, matching, written
from kgmotif.errors import InputError, listed, quoted, unknown_name
from kgmotif.text import count_of

Source = Any
"""A file, a workbook's sheet, a query, a pandas, Polars or Arrow table, or a `TableSource`."""

_FENCE = r"^```\w*\s*$"
_TOTAL = re.compile("(grand )?totals?:?", re.IGNORECASE)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Table:
    """Named columns, plus `LINE`, so that an error can say where a value stands."""

    rows: pl.DataFrame
    origin: str
    row_word: str
    unused: list[str]
    layout: Layout = field(default_factory=Layout)
    headers: dict[str, str] = field(default_factory=dict)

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
        """Without the rows that lack one of these ids, such as a guest's order or a subtotal."""
        table = self
        for column in columns:
            is_empty, header = table.text(column).is_null(), table.headers.get(column, column)
            if len(is_empty) and is_empty.all():
                raise InputError(f"{table.origin}: the column {header!r} is empty.")
            table = _skipping(table, is_empty, f"with no {header!r}", logging.WARNING)
        return table

    def reject(self, bad: pl.Series, column: str, problem: str, fix: str) -> None:
        """Raise an error that points to the first bad row, if there is one."""
        if not bad.any():
            return
        rows = self.rows.filter(bad)
        value = "" if rows[column][0] is None else f" {str(rows[column][0])!r}"
        more = f" (and {len(rows) - 1:,} more like it)" * (len(rows) > 1)
        place = f"{self.origin}, {self.row_word} {rows[LINE][0]}"
        raise InputError(f"{place}: {column}{value} {problem}{more}. {fix}")


class Excerpt(NamedTuple):
    """A source that is a piece of a large file: its delimited text, or its rows."""

    origin: str
    content: str | pl.DataFrame


def is_path(source: Source) -> bool:
    return isinstance(source, str | os.PathLike)


def read_table(
    source: Source,
    required: Wanted,
    optional: Wanted | None = None,
    layout: Layout | None = None,
    *,
    keep_others: bool = False,
    renaming: str = "",
) -> Table:
    """Read the wanted columns, under their wanted names, and report any row that is skipped.

    Args:
        keep_others: Also read the `unused` columns that have a header, under that header.
        renaming: The option that names a column, if there is one, with `{}` for the column.
    """
    if isinstance(source, TableSource):
        source, layout = source.source, source
    layout, wanted = layout or Layout(), {**required, **(optional or {})}
    if unknown := sorted(layout.columns.keys() - wanted.keys()):
        raise InputError(str(unknown_name("column role", unknown[0], wanted)))
    given = {role: (header,) for role, header in layout.columns.items() if header}
    required = {**required, **given}
    wanted = {role: wanted[role] for role in wanted if role not in layout.columns} | required

    table = _all_cells(source, required, layout)
    frame, headers = table.rows, _headers(table, wanted, required, renaming)
    unused = [name for name in frame.columns[1:] if written(name) and name not in headers.values()]
    if keep_others:
        headers |= {name: name for name in unused if name not in headers}
    cells = [_trimmed(frame[header]).alias(name) for name, header in headers.items()]
    rows = frame.select(LINE, *cells)
    is_empty = rows.select(pl.all_horizontal(bool(cells), pl.exclude(LINE).is_null())).to_series()
    table = replace(table, rows=rows, unused=unused, headers=headers)
    which = "without values" if keep_others else f"with no {listed(list(headers)[:4], 'or')}"
    return _skipping(table, is_empty, which)


def _all_cells(source: Source, required: Wanted, layout: Layout) -> Table:
    """The readers of workbooks and databases are imported here, so that only they pay for it."""
    if isinstance(source, Excerpt):
        if isinstance(source.content, str):
            return _delimited(source.content, source.origin, required, layout)
        return _numbered(source.content, source.origin, layout)
    if not is_path(source):
        return _numbered(from_frame(source), "the table", layout)
    address = Address.of(source)
    path, origin = Path(address.place), address.place
    match address.format:
        case Format.SERVER:
            from kgmotif.data.tables.databases import query_postgresql

            return _numbered(*query_postgresql(address.place, address.part), layout)
        case Format.SQLITE:
            from kgmotif.data.tables.databases import query_sqlite

            rows = query_sqlite(path, address.part)
            return _numbered(rows, f"{origin}#{shorten(address.part or '', 40)}", layout)
        case Format.PARQUET:
            return _numbered(from_parquet(read_bytes(path), origin), origin, layout)
        case Format.JSON:
            return _numbered(from_json(read_text(path, layout.encoding), origin), origin, layout)
        case Format.WORKBOOK:
            from kgmotif.data.tables.workbooks import read_sheet

            rows, sheet = read_sheet(
                read_bytes(path), origin, address.part, required, layout.header
            )
            return _without_extras(Table(rows, f"{origin}#{sheet}", "row", [], layout))
    return _delimited(read_text(path, layout.encoding), origin, required, layout)


def _delimited(text: str, origin: str, required: Wanted, layout: Layout) -> Table:
    rows, separator = parse_delimited(text, origin, required, layout)
    return _without_extras(Table(rows, origin, "line", [], replace(layout, separator=separator)))


def _numbered(frame: pl.DataFrame, origin: str, layout: Layout) -> Table:
    # Only a text file has a separator, and numbers that may need a decimal mark to be read.
    layout = replace(layout, separator=None)
    return Table(frame.drop(LINE, strict=False).with_row_index(LINE, 1), origin, "row", [], layout)


def _without_extras(table: Table) -> Table:
    """Without what people put around a table's rows."""
    rows = table.rows
    if len(rows) and (above := rows[LINE][0] - 2) > 0:
        log.info(f"{table.origin}: skipped {count_of(above, table.row_word)} above the header.")
    if rows.width > 1 and rows.to_series(1).str.starts_with("```").any():
        table = _skipping(table, rows.to_series(1).str.contains(_FENCE), "with a code fence")
        rows = table.rows
    if rows.width < 3 or rows.is_empty():
        return table
    first, second = rows.to_series(1), rows.to_series(2)
    repeats = (first == written(first.name)) & (second == written(second.name))
    table = _skipping(table, repeats, "with the header again")
    line, title, *sums = (cell or "" for cell in rows.row(-1))
    if _TOTAL.fullmatch(title.strip()) and "" in sums and not any(map(str.isalpha, "".join(sums))):
        table = _skipping(table, table.rows[LINE] == line, "of totals")
    return table


def _skipping(table: Table, skipped: pl.Series, which: str, level: int = logging.INFO) -> Table:
    if table.rows.is_empty() or not skipped.any():
        return table
    lines = table.rows[LINE].filter(skipped)
    start = f"{'at' if len(lines) == 1 else 'from'} {table.row_word} {lines[0]}"
    log.log(level, f"{table.origin}: skipped {count_of(len(lines), 'row')} {which}, {start}.")
    return table.filter(~skipped.fill_null(False))


def _headers(table: Table, wanted: Wanted, required: Wanted, renaming: str) -> dict[str, str]:
    """The header of each wanted column that is there."""
    columns, headers = table.rows.columns[1:], {}
    taken = {h for name in table.layout.columns.values() for h in matching([name], columns) if name}
    for role, names in wanted.items():
        free = columns if role in table.layout.columns else [c for c in columns if c not in taken]
        found = matching(names, free)
        if not found and role in required:
            # An event pipeline nests its ids, as in "properties.product_id".
            found = [name for name in free if matching(names, [name.partition(".")[2]])]
        fix = f"Name the right one with {renaming.format(role)}." * bool(renaming)
        if len(found) > 1:
            fix = fix or f"Keep only the right one under the name {names[0]!r}."
            choices = quoted(map(written, found))
            raise InputError(f"{table.origin}: {choices} could each be the {role} column. {fix}")
        if found:
            headers[role] = found[0]
        elif role in required:
            shown = quoted(written(column)[:40] for column in columns[:20])
            if table.layout.separator and len(columns) == 1 and " " in columns[0]:
                fix = f"If spaces separate them, give {setting('separator', ' ')}."
            elif table.layout.separator and any(map(str.isdigit, columns)):
                fix = f"If it has no header, give one, as by {setting('header', ','.join(wanted))}."
            raise InputError(
                f"{table.origin} has no column {names[0]!r}. Its columns are {shown}. {fix}".strip()
            )
    return headers


def _trimmed(column: pl.Series) -> pl.Series:
    if column.dtype in (pl.Categorical, pl.Enum):
        column = column.cast(pl.String)
    if column.dtype != pl.String:
        return column.fill_nan(None) if column.dtype.is_float() else column
    trimmed = column.str.strip_chars()
    if (trimmed == "").any():
        return trimmed.replace("", None)
    # The caller still holds the column, and a copy would double the memory.
    return column if trimmed.equals(column) else trimmed
