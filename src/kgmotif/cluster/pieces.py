"""Files of events, read a bounded piece at a time by the reader of the local path."""

import io
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from kgmotif.errors import InputError
from kgmotif.io.events.reading import event_table
from kgmotif.io.tables.addresses import Format, unpacked_name
from kgmotif.io.tables.compression import UNREADABLE, EmptyError, unpacking
from kgmotif.io.tables.frames import REFUSED, allowing_offsets, with_named_zones
from kgmotif.io.tables.lakes import DeltaSnapshot
from kgmotif.io.tables.listing import Part, Partition, parts_of
from kgmotif.io.tables.opening import Excerpt
from kgmotif.io.tables.table import LINE, Table
from kgmotif.sources import TableSource, setting

_CHARACTERS_A_ROW = 32
# Allows for a compressed file's growth.
_BYTES_A_ROW_READ_WHOLE = 8
_MOST_LINES_A_CELL = 10_000
_KINDS = "A cluster reads events from Parquet or CSV files, or from a Delta table"
_FORMATS = (Format.PARQUET, Format.TEXT, Format.DELTA)


def event_files(source: TableSource) -> list[Part]:
    """Those that one machine would read, under paths that a worker finds."""
    parts = parts_of(source.source)
    for part in parts:
        if not isinstance(part, Part) or part.format is Format.SERVER:
            raise InputError(f"{_KINDS}, on storage that all machines have under the same path.")
        if part.format not in _FORMATS:
            raise InputError(f"{_KINDS}, and not from {part.place}.")
        if not Path(part.place).exists():
            raise InputError(f"Found no file of a table at {part.place}.")
    return [replace(part, place=str(Path(part.place).absolute())) for part in parts]


def pieces(source: TableSource, size: int) -> Iterator[Table]:
    """One file's events, about `size` at a time, with each row's number in the whole file."""
    part: Part = source.source
    path = Path(part.place)
    try:
        if part.format is Format.DELTA:
            yield from _of_delta(source, size)
        elif not path.stat().st_size:
            return
        elif part.format is Format.PARQUET and unpacked_name(path) == path.name:
            rows = pl.scan_parquet(path, glob=False, hive_partitioning=False)
            yield from _of_rows(rows, part.partition, source, size)
        elif part.format is Format.PARQUET or path.stat().st_size <= size * _BYTES_A_ROW_READ_WHOLE:
            yield event_table(source)
        else:
            yield from _of_text(source, size * _CHARACTERS_A_ROW)
    except EmptyError:
        return
    except UnicodeError:
        raise InputError(
            f"{path} is not {source.encoding or 'UTF-8'} text. Name its encoding, "
            f"as by {setting('encoding', 'cp1252')}."
        ) from None
    except (*UNREADABLE, *REFUSED) as error:
        raise InputError(f"A worker cannot read {path}: {error}") from None


def _of_delta(source: TableSource, size: int) -> Iterator[Table]:
    snapshot = DeltaSnapshot.of(Path(source.source.place))
    partition = source.source.partition | snapshot.partition
    for table in _of_rows(snapshot.rows, partition, source, size):
        lines = snapshot.as_written(table.rows[LINE].to_numpy() - 1) + 1
        yield table.with_rows(table.rows.with_columns(pl.Series(LINE, lines)))


def _of_rows(
    rows: pl.LazyFrame, partition: Partition, source: TableSource, size: int
) -> Iterator[Table]:
    with allowing_offsets():
        n_rows = rows.select(pl.len()).collect().item()
    for first in range(0, n_rows, size):
        with allowing_offsets():
            piece = with_named_zones(rows.slice(first, size).collect())
        excerpt = Excerpt(_origin(source, "row", first), piece, partition)
        yield _shifted(event_table(replace(source, source=excerpt)), source, first)


def _of_text(source: TableSource, size: int) -> Iterator[Table]:
    """Later pieces get the lines that open the file, and the separator that was found there."""
    opening: list[str] = []
    n_read, separator = 0, source.separator
    with unpacking(Path(source.source.place)) as packed:
        file = io.TextIOWrapper(packed, source.encoding or "utf-8", newline="")  # type: ignore[type-var]
        while lines := _whole_rows(file, size):
            shift, text = n_read - len(opening), "".join(opening + lines).removeprefix("\ufeff")
            excerpt = Excerpt(_origin(source, "line", shift), text, source.source.partition)
            table = event_table(replace(source, source=excerpt, separator=separator))
            separator = table.layout.separator
            if table.last_header:
                # Another file was joined on here, with columns and a separator of its own.
                opening = [(opening + lines)[table.last_header - 1]]
                separator = source.separator
            elif n_read == 0:
                opening = lines[: table.rows[LINE][0] - 1] if len(table.rows) else lines
            n_read += len(lines)
            yield _shifted(table, source, shift)


def _whole_rows(file: "io.TextIOWrapper[Any]", size: int) -> list[str]:
    lines = file.readlines(size)
    is_quoted, more = "".join(lines).count('"') % 2, islice(file, _MOST_LINES_A_CELL)
    while is_quoted and (line := next(more, None)):
        lines.append(line)
        is_quoted ^= line.count('"') % 2
    return lines


def _origin(source: TableSource, row_word: str, shift: int) -> str:
    """For messages about a piece's shape, which count from its start."""
    return f"{source.source.place}" + f" (without {shift:,} earlier {row_word}s)" * bool(shift)


def _shifted(table: Table, source: TableSource, shift: int) -> Table:
    rows = table.rows.with_columns(pl.col(LINE).cast(pl.Int64) + shift)
    return replace(table, rows=rows, origin=source.source.place)
