"""Files of events, read a bounded piece at a time by the reader of the local path."""

import io
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import IO

import polars as pl

from kgmotif.errors import InputError
from kgmotif.io.events.reading import event_table
from kgmotif.io.tables.addresses import Format, unpacked_name
from kgmotif.io.tables.compression import UNREADABLE, EmptyError, unpacking
from kgmotif.io.tables.encoding import decoding, encoding_of_file
from kgmotif.io.tables.frames import REFUSED, allowing_offsets, with_named_zones
from kgmotif.io.tables.lakes import DeltaSnapshot
from kgmotif.io.tables.listing import Part, parts_of
from kgmotif.io.tables.opening import Excerpt
from kgmotif.io.tables.table import LINE, Table
from kgmotif.sources import Layout, TableSource

_CHARACTERS_A_ROW = 32
_MOST_LINES_A_CELL = 10_000
_KINDS = "A cluster reads events from Parquet or CSV files, or from a Delta table"
_FORMATS = (Format.PARQUET, Format.TEXT, Format.DELTA)


def event_files(source: TableSource) -> list[Part]:
    """The files that one machine would read, under paths that a worker finds."""
    parts = parts_of(source.source)
    for part in parts:
        if not isinstance(part, Part) or part.format is Format.SERVER:
            raise InputError(f"{_KINDS}, on storage that all machines have under the same path.")
        if part.format not in _FORMATS:
            raise InputError(f"{_KINDS}, and not from {part.place}.")
        if not Path(part.place).exists():
            raise InputError(f"Found no file of a table at {part.place}.")
    return [replace(part, place=str(Path(part.place).absolute())) for part in parts]


def pieces(part: Part, layout: Layout, size: int) -> Iterator[Table]:
    """One file's events, about `size` at a time, with each row's number in the whole file."""
    path = Path(part.place)
    try:
        if part.format is Format.DELTA:
            yield from _delta_pieces(part, layout, size)
        elif not path.stat().st_size:
            return
        elif part.format is Format.TEXT:
            encoding = layout.encoding or encoding_of_file(path)
            with decoding(path, layout.encoding, encoding), unpacking(path) as packed:
                file = io.TextIOWrapper(packed, encoding, newline="")  # type: ignore[type-var]
                yield from _text_pieces(file, part, layout, size * _CHARACTERS_A_ROW)
        elif unpacked_name(path) == path.name:
            rows = pl.scan_parquet(path, glob=False, hive_partitioning=False)
            yield from _frame_pieces(rows, part, layout, size)
        else:
            # Compressed Parquet can only be read whole.
            yield event_table(part, layout)
    except EmptyError:
        return
    except (*UNREADABLE, *REFUSED) as error:
        raise InputError(f"A worker cannot read {path}: {error}") from None


def _delta_pieces(part: Part, layout: Layout, size: int) -> Iterator[Table]:
    snapshot = DeltaSnapshot.of(Path(part.place))
    part = replace(part, partition=part.partition | snapshot.partition)
    for table in _frame_pieces(snapshot.rows, part, layout, size):
        lines = snapshot.as_written(table.rows[LINE].to_numpy() - 1) + 1
        yield table.with_rows(table.rows.with_columns(pl.Series(LINE, lines)))


def _frame_pieces(rows: pl.LazyFrame, part: Part, layout: Layout, size: int) -> Iterator[Table]:
    with allowing_offsets():
        n_rows = rows.select(pl.len()).collect().item()
    for first in range(0, n_rows, size):
        with allowing_offsets():
            piece = with_named_zones(rows.slice(first, size).collect())
        excerpt = Excerpt(_origin(part, "row", first), piece, part.partition)
        yield _shifted(event_table(excerpt, layout), part, first)


def _text_pieces(file: IO[str], part: Part, layout: Layout, n_characters: int) -> Iterator[Table]:
    """The pieces of a text file, of about `n_characters` each.

    Later pieces get the lines that open the file, and the separator that was found there.
    """
    opening: list[str] = []
    n_read = 0
    separator = layout.separator
    while lines := _whole_rows(file, n_characters):
        shift = n_read - len(opening)
        excerpt = Excerpt(_origin(part, "line", shift), "".join(opening + lines), part.partition)
        table = event_table(excerpt, replace(layout, separator=separator))
        separator = table.layout.separator
        if table.last_header:
            # Another file was joined on here, with columns and a separator of its own.
            opening = [(opening + lines)[table.last_header - 1]]
            separator = layout.separator
        elif n_read == 0:
            opening = lines[: table.rows[LINE][0] - 1] if len(table.rows) else lines
        n_read += len(lines)
        yield _shifted(table, part, shift)


def _whole_rows(file: IO[str], n_characters: int) -> list[str]:
    """The next lines, which do not end within quotes."""
    lines = file.readlines(n_characters)
    n_quotes = "".join(lines).count('"')
    more = islice(file, _MOST_LINES_A_CELL)
    while n_quotes % 2 and (line := next(more, None)):
        lines.append(line)
        n_quotes += line.count('"')
    return lines


def _origin(part: Part, row_word: str, shift: int) -> str:
    """A piece's name in messages about its shape, which count from its start."""
    return f"{part.place} (without {shift:,} earlier {row_word}s)" if shift else part.place


def _shifted(table: Table, part: Part, shift: int) -> Table:
    rows = table.rows.with_columns(pl.col(LINE).cast(pl.Int64) + shift)
    return replace(table, rows=rows, origin=part.place)
