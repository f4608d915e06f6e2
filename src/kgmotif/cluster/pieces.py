"""Files of events, read a bounded piece at a time by the reader of the local path."""

import glob
import io
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from kgmotif.data.interactions import event_table
from kgmotif.data.tables.addresses import Address, Format
from kgmotif.data.tables.delimited import LINE
from kgmotif.data.tables.layout import TableSource, setting
from kgmotif.data.tables.reading import Excerpt, Table, is_path
from kgmotif.data.tables.unpacking import UNREADABLE, unpacking
from kgmotif.errors import InputError

_CHARACTERS_A_ROW = 32
# Allows for a compressed file's growth.
_BYTES_A_ROW_READ_WHOLE = 8
_MOST_LINES_A_CELL = 10_000


def event_files(source: TableSource) -> list[Path]:
    """A file, the files below a folder, or those that match a pattern, in the order of names."""
    kinds = "A cluster reads events from Parquet or CSV files: one, a folder or a pattern"
    if not is_path(source.source) or Address.of(source.source).format == Format.SERVER:
        raise InputError(f"{kinds}.")
    given = Path(source.source)
    if given.is_file():
        files = [given]
    elif given.is_dir():
        # Spark and others leave markers and unfinished work under such names.
        below = (path.relative_to(given) for path in given.rglob("*"))
        files = [given / path for path in below if all(part[0] not in "._" for part in path.parts)]
    else:
        files = list(map(Path, glob.glob(str(given), recursive=True)))  # noqa: PTH207
    if not (files := sorted(path.absolute() for path in files if path.is_file())):
        raise InputError(f"Found no file of events at {given}.")
    for path in files:
        if Address.of(path).format not in (Format.PARQUET, Format.TEXT):
            raise InputError(f"{kinds}, and not {path}.")
    return files


def pieces(source: TableSource, size: int) -> Iterator[Table]:
    """One file's events, about `size` at a time, with each row's number in the whole file."""
    path = Path(source.source)
    try:
        if Address.of(path).format == Format.PARQUET:
            yield from _of_parquet(source, size)
        elif path.stat().st_size <= size * _BYTES_A_ROW_READ_WHOLE:
            yield event_table(source)
        else:
            yield from _of_text(source, size * _CHARACTERS_A_ROW)
    except UnicodeError:
        raise InputError(
            f"{path} is not {source.encoding or 'UTF-8'} text. Name its encoding, "
            f"as by {setting('encoding', 'cp1252')}."
        ) from None
    except (*UNREADABLE, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise InputError(f"A worker cannot read {path}: {error}") from None


def _of_parquet(source: TableSource, size: int) -> Iterator[Table]:
    rows = pl.scan_parquet(source.source, glob=False)
    for first in range(0, rows.select(pl.len()).collect().item(), size):
        excerpt = Excerpt(_origin(source, "row", first), rows.slice(first, size).collect())
        yield _shifted(event_table(replace(source, source=excerpt)), source, first)


def _of_text(source: TableSource, size: int) -> Iterator[Table]:
    """Later pieces get the lines that open the file, and the separator that was found there."""
    opening: list[str] = []
    n_read, separator = 0, source.separator
    with unpacking(Path(source.source)) as packed:
        file = io.TextIOWrapper(packed, source.encoding or "utf-8", newline="")  # type: ignore[type-var]
        while lines := _whole_rows(file, size):
            shift, text = n_read - len(opening), "".join(opening + lines).removeprefix("\ufeff")
            excerpt = Excerpt(_origin(source, "line", shift), text)
            table = event_table(replace(source, source=excerpt, separator=separator))
            if n_read == 0:
                opening = lines[: table.rows[LINE][0] - 1] if len(table.rows) else lines
            n_read, separator = n_read + len(lines), table.layout.separator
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
    return f"{source.source}" + f" (without {shift:,} earlier {row_word}s)" * bool(shift)


def _shifted(table: Table, source: TableSource, shift: int) -> Table:
    rows = table.rows.with_columns(pl.col(LINE).cast(pl.Int64) + shift)
    return replace(table, rows=rows, origin=str(source.source))
