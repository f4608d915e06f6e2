"""All the cells of one file, query or data frame, by the reader of its format."""

import logging
import re
from dataclasses import replace
from pathlib import Path
from textwrap import shorten
from typing import Any, NamedTuple

import polars as pl

from kgmotif.errors import InputError
from kgmotif.io.tables.addresses import ARCHIVES, Format, extension_of
from kgmotif.io.tables.column_matching import Wanted
from kgmotif.io.tables.compression import read_bytes
from kgmotif.io.tables.delimited import parse_delimited
from kgmotif.io.tables.encoding import read_text
from kgmotif.io.tables.frames import from_arrow_file, from_frame, from_json, from_parquet
from kgmotif.io.tables.joined import Header
from kgmotif.io.tables.lakes import DeltaSnapshot
from kgmotif.io.tables.listing import Part, Partition
from kgmotif.io.tables.table import LINE, Table
from kgmotif.sources import Layout
from kgmotif.text import count_of

_FENCE = r"^```\w*\s*$"
_TOTAL = re.compile("(grand )?totals?:?", re.IGNORECASE)

log = logging.getLogger(__name__)


class Excerpt(NamedTuple):
    """A source that is a piece of a large file: its delimited text, or its rows."""

    origin: str
    content: str | pl.DataFrame
    partition: Partition


def all_cells(source: Any, required: Wanted, layout: Layout) -> tuple[list[Table], Partition]:
    """A table for each header, and the columns that the file's place states."""
    if isinstance(source, Excerpt):
        if isinstance(source.content, str):
            return _delimited(source.content, source.origin, required, layout), source.partition
        return [_numbered(source.content, source.origin, layout)], source.partition
    if not isinstance(source, Part):
        return [_numbered(from_frame(source), "the table", layout)], {}
    if source.format is Format.TEXT:
        text = read_text(Path(source.place), layout.encoding)
        return _delimited(text, source.place, required, layout), source.partition
    if source.format is Format.DELTA:
        snapshot = DeltaSnapshot.of(Path(source.place))
        return [
            _numbered(snapshot.collect(), source.place, layout)
        ], source.partition | snapshot.partition
    return [_of_part(source, required, layout)], source.partition


def _of_part(part: Part, required: Wanted, layout: Layout) -> Table:
    """The readers of workbooks and databases are imported here, so that only they pay for it."""
    path = Path(part.place)
    origin = part.place
    match part.format:
        case Format.SERVER:
            from kgmotif.io.tables.databases import query_postgresql

            return _numbered(*query_postgresql(part.place, part.part, layout.encoding), layout)
        case Format.SQLITE:
            from kgmotif.io.tables.databases import query_sqlite

            rows = query_sqlite(path, part.part)
            return _numbered(rows, f"{origin}#{shorten(part.part or '', 40)}", layout)
        case Format.PARQUET:
            return _numbered(from_parquet(read_bytes(path), origin), origin, layout)
        case Format.ARROW:
            return _numbered(from_arrow_file(read_bytes(path), origin), origin, layout)
        case Format.JSON:
            return _numbered(from_json(read_text(path, layout.encoding), origin), origin, layout)
        case Format.WORKBOOK:
            return _sheet(part, required, layout)
    raise _unread(part)


def _unread(part: Part) -> InputError:
    extension = extension_of(part.place)
    if extension in ARCHIVES:
        fix = "Unpack it, and name the file or the folder. Only .gz, .bz2, .xz and .zip are read."
    else:
        fix = "Export it as CSV or Parquet, or in Python, read it into a data frame and give that."
    kind = f".{extension} files are" if extension else "what it holds is"
    return InputError(f"Cannot read {part.place}: {kind} not read. {fix}")


def _sheet(part: Part, required: Wanted, layout: Layout) -> Table:
    from kgmotif.io.tables.workbooks import read_sheet

    content = read_bytes(Path(part.place))
    rows, sheet = read_sheet(content, part.place, part.part, required, layout.header)
    table = Table(rows, f"{part.place}#{sheet}", "row", [], layout)
    header = Header(rows.columns[1:], required, bool(layout.header))
    later = header.later_ones(rows)
    for line, *cells in later.iter_rows():
        if header.is_changed_by(cells):
            raise InputError(
                f"{table.origin}, row {line} is a header with other columns than the first, or in "
                "another order. Give all rows the same columns, or each table a sheet of its own."
            )
    return _without_extras(table, later[LINE].to_list())


def _delimited(text: str, origin: str, required: Wanted, layout: Layout) -> list[Table]:
    tables: list[Table] = []
    for section in parse_delimited(text, origin, required, layout):
        own_layout = replace(layout, separator=section.separator)
        table = Table(section.rows, origin, "line", [], own_layout)
        if tables:
            table = replace(table, last_header=section.line)
        tables.append(_without_extras(table, section.repeats))
    return tables


def _numbered(frame: pl.DataFrame, origin: str, layout: Layout) -> Table:
    # Only a text file has a separator, and numbers that may need a decimal mark to be read.
    layout = replace(layout, separator=None)
    return Table(frame.drop(LINE, strict=False).with_row_index(LINE, 1), origin, "row", [], layout)


def _without_extras(table: Table, repeated_headers: list[int]) -> Table:
    """The table, without what people put around its rows."""
    rows = table.rows
    above = rows[LINE][0] - 2 if len(rows) and table.last_header is None else 0
    if above > 0:
        log.info(f"{table.origin}: skipped {count_of(above, table.row_word)} above the header.")
    if rows.width > 1 and rows.to_series(1).str.starts_with("```").any():
        table = table.skipping(rows.to_series(1).str.contains(_FENCE), "with a code fence")
    if repeated_headers:
        table = table.skipping(table.rows[LINE].is_in(repeated_headers), "with the header again")
    if rows.width < 3 or table.rows.is_empty():
        return table
    line, title, *sums = (cell or "" for cell in table.rows.row(-1))
    if _TOTAL.fullmatch(title.strip()) and "" in sums and not any(map(str.isalpha, "".join(sums))):
        table = table.skipping(table.rows[LINE] == line, "of totals")
    return table
