"""Makes one table of parts that were read one by one."""

from collections.abc import Collection, Sequence
from dataclasses import fields, replace
from itertools import accumulate
from typing import Any

import polars as pl

from kgmotif.data.ids import as_text
from kgmotif.errors import InputError, listed, quoted
from kgmotif.io.tables.addresses import Address, Format
from kgmotif.io.tables.column_matching import plain_header, written
from kgmotif.io.tables.listing import named_sources
from kgmotif.io.tables.table import LINE, LINES_A_PART, Table
from kgmotif.sources import Layout, is_path

_ONE_KIND = "The parts of a table must be of one kind, but"


def stacked(tables: Sequence[Table], origin: str, required: Collection[str]) -> Table:
    """The parts in their order. Their values are still as written, to be read as one column."""
    tables = _in_one_spelling(tables)
    firsts = accumulate((len(_parts(table)) for table in tables[:-1]), initial=0)
    rows = list(map(numbered_as_part, (table.rows for table in tables), firsts))
    return outline_of(tables, origin, required).with_rows(stacked_rows(rows))


def joined(tables: Sequence[Table], last: Table, required: Collection[str]) -> Table:
    """The sections of one text file, whose lines are counted through. `last` may have no rows."""
    tables = _in_one_spelling(tables)
    named = [
        replace(table, origin=f"{table.origin} from line {table.rows[LINE].min()!s}")
        for table in tables
    ]
    outline = outline_of(named, last.origin, required)
    rows = stacked_rows([table.rows for table in tables])
    return replace(outline, rows=rows, parts=(), last_header=last.last_header)


def origin_of(source: Any) -> str:
    """What messages call a table of several parts. It shows no server's address."""
    sources = named_sources(source)
    if not all(is_path(each) and Address.of(each).format != Format.SERVER for each in sources):
        return "the table"
    names = list(dict.fromkeys(map(str, sources)))
    return listed(names if len(names) < 4 else [*names[:2], f"{len(names) - 2:,} more"])


def numbered_as_part(rows: pl.DataFrame, number: int) -> pl.DataFrame:
    return rows.with_columns(pl.col(LINE).cast(pl.Int64) + number * LINES_A_PART)


def outline_of(tables: Sequence[Table], origin: str, required: Collection[str]) -> Table:
    """The table that `stacked` gives, without rows. Parts that do not fit together are an error."""
    for table in tables:
        if _settings(table) != _settings(tables[0]):
            raise InputError(
                f"{_ONE_KIND} {tables[0].origin} and {table.origin} have different settings for "
                "their values. Give one TableSource with a list of files."
            )
    kinds = {(*table.headers.items(), *table.unused): table for table in reversed(tables)}
    headers: dict[str, str] = {}
    for table in kinds.values():
        headers |= table.headers
        for other in kinds.values():
            _check_fit(table, other, required)
    separators = [table.layout.separator for table in tables if table.layout.separator]
    # After semicolons, 1.234 is not taken for a decimal without asking.
    separator = ";" if ";" in separators else next(iter(separators), None)
    return replace(
        tables[0],
        origin=origin,
        unused=list(dict.fromkeys(name for table in tables for name in table.unused)),
        layout=replace(tables[0].layout, separator=separator),
        headers=headers,
        parts=[part for table in tables for part in _parts(table)],
    )


def _parts(table: Table) -> Sequence[tuple[str, str]]:
    return table.parts or [(table.origin, table.row_word)]


def _check_fit(table: Table, other: Table, required: Collection[str]) -> None:
    """A part may lack a column, unless it may only have another name for it."""
    own = set(map(plain_header, [*table.headers.values(), *table.unused]))
    for role, header in table.headers.items():
        if role in required:
            continue
        if role not in other.headers:
            rivals = [name for name in other.unused if plain_header(name) not in own]
        else:
            is_same = plain_header(other.headers[role]) == plain_header(header)
            rivals = [] if is_same else [other.headers[role]]
        if rivals:
            raise InputError(
                f"{_ONE_KIND} {table.origin} has the column {written(header)!r} where "
                f"{other.origin} has {quoted(map(written, rivals[:5]))}. "
                "Give them the same columns, or leave one of them out."
            )


def _settings(table: Table) -> list[Any]:
    """The settings that speak of values, which are read only once the parts are one table."""
    of_a_file = ("separator", "encoding", "header", "columns")
    return [getattr(table.layout, f.name) for f in fields(Layout) if f.name not in of_a_file]


def _in_one_spelling(tables: Sequence[Table]) -> list[Table]:
    """The tables, with one spelling for headers that differ only in letter case."""
    spellings: dict[str, str] = {}
    spelled = []
    for table in tables:
        names = {name: spellings.setdefault(name.casefold(), name) for name in table.headers}
        if len(set(names.values())) == len(names):
            headers = {names[name]: header for name, header in table.headers.items()}
            unused = [names.get(name, name) for name in table.unused]
            table = replace(table, rows=table.rows.rename(names), headers=headers, unused=unused)
        spelled.append(table)
    return spelled


def stacked_rows(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """A column whose parts differ in more than width or time zone becomes text."""
    types: dict[str, set[pl.DataType]] = {}
    for frame in frames:
        for name, dtype in frame.schema.items():
            types.setdefault(name, set()).update([] if dtype == pl.Null else [dtype])
    try:
        alike = [
            frame.with_columns(_alike(cells, types[cells.name]) for cells in frame)
            for frame in frames
        ]
        return pl.concat(alike, how="diagonal_relaxed", rechunk=True)
    except pl.exceptions.PolarsError as error:
        raise InputError(f"{_ONE_KIND} their columns' types do not go together: {error}") from None


def _alike(cells: pl.Series, types: set[pl.DataType]) -> pl.Series:
    if len(types) < 2 or cells.dtype == pl.Null or all(dtype.is_nested() for dtype in types):
        return cells
    if all(dtype.is_integer() for dtype in types):
        return cells.cast(pl.Int128 if pl.UInt64() in types else pl.Int64)
    if all(dtype in (pl.Date, pl.Datetime) for dtype in types):
        return cells.dt.epoch("us").cast(pl.Datetime("us"))
    # As floats, long whole numbers would lose digits.
    return as_text(cells)
