"""Files and data frames in, tables with the wanted columns out."""

import csv
import gzip
import io
import os
import re
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from kgmotif.data.ids import as_text
from kgmotif.errors import InputError, quoted

Source = Any
"""A path, or a pandas, Polars or Arrow table."""

Wanted = Mapping[str, Sequence[str]]
"""For each column, the headers that may name it. The first is preferred."""

LINE = "__line"
_SEPARATORS = (",", "\t", ";", "|")
_HEADER_SEARCH_LINES = 30
# What a spreadsheet would run. Writing puts an apostrophe before it, and reading takes one off.
_FORMULA = r"'*[=+\-@\t\r]"


@dataclass(frozen=True)
class Table:
    """Named columns, plus `LINE`, so that an error can say where a value stands."""

    rows: pl.DataFrame
    origin: str
    row_word: str

    def __contains__(self, column: str) -> bool:
        return column in self.rows.columns

    def with_rows(self, rows: pl.DataFrame) -> "Table":
        return Table(rows, self.origin, self.row_word)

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

    def reject(self, bad: pl.Series, column: str, problem: str, fix: str) -> None:
        """Raise an error that points to the first bad row, if there is one."""
        if not bad.any():
            return
        rows = self.rows.filter(bad)
        value = "" if rows[column][0] is None else f" {str(rows[column][0])!r}"
        more = f" (and {len(rows) - 1:,} more like it)" * (len(rows) > 1)
        place = f"{self.origin}, {self.row_word} {rows[LINE][0]}"
        raise InputError(f"{place}: {column}{value} {problem}{more}. {fix}")


@dataclass(frozen=True)
class Layout:
    """What a text file cannot say of itself."""

    separator: str | None = None
    encoding: str = "utf-8"
    header: Sequence[str] | None = None


def is_path(source: Source) -> bool:
    return isinstance(source, str | os.PathLike)


def read_table(
    source: Source, required: Wanted, optional: Wanted | None = None, layout: Layout | None = None
) -> Table:
    """Read the wanted columns, under their wanted names, without the empty rows."""
    wanted = {**required, **(optional or {})}
    origin, row_word, first_row = str(source), "row", 1
    if not is_path(source):
        origin, frame = "the table", _from_frame(source)
    elif Path(source).suffix.lower() == ".parquet":
        frame = _from_parquet(Path(source))
    else:
        row_word = "line"
        frame, first_row = _from_text(Path(source), required, layout or Layout())
    headers = {name: _header_for(name, wanted[name], frame.columns, origin) for name in wanted}
    missing = [wanted[name][0] for name in required if headers[name] is None]
    if missing:
        raise InputError(
            f"{origin} has no column {quoted(missing, 'or')}. "
            f"Its columns are {quoted(frame.columns[:20])}."
        )
    rows = frame.select(
        _trimmed(frame[header]).alias(name) for name, header in headers.items() if header
    )
    filled = pl.any_horizontal(pl.exclude(LINE).is_not_null())
    return Table(rows.with_row_index(LINE, first_row).filter(filled), origin, row_word)


def spreadsheet_safe(frame: pl.DataFrame) -> pl.DataFrame:
    """Text that stays text when a spreadsheet opens it as CSV."""
    text = pl.col(pl.String)
    is_number = text.str.contains(r"^-\d+$")
    return frame.with_columns(
        pl.when(is_number).then(text).otherwise(text.str.replace(f"^({_FORMULA})", "'$1"))
    )


def read_bytes(path: Path) -> bytes:
    """A file's content, unpacked if its name ends in `.gz`."""
    try:
        content = path.read_bytes()
        return gzip.decompress(content) if path.suffix.lower() == ".gz" else content
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(
            f"Cannot read {path}: {getattr(error, 'strerror', '') or error}."
        ) from None


def read_text(path: Path, encoding: str = "utf-8") -> str:
    try:
        return read_bytes(path).decode(encoding).removeprefix("\ufeff")
    except UnicodeError:
        raise InputError(
            f"{path} is not {encoding.upper()} text. Save it as UTF-8, "
            "or give its `encoding` in a dataset description."
        ) from None


def _from_frame(source: Source) -> pl.DataFrame:
    if isinstance(source, pl.LazyFrame):
        return source.collect()
    try:
        return source if isinstance(source, pl.DataFrame) else pl.DataFrame(source)
    except (TypeError, ValueError, ImportError, pl.exceptions.PolarsError) as error:
        raise InputError(f"Cannot use a {type(source).__name__} as a table: {error}") from None


def _from_parquet(path: Path) -> pl.DataFrame:
    try:
        return pl.read_parquet(read_bytes(path))
    except pl.exceptions.PolarsError as error:
        raise InputError(f"Cannot read {path} as Parquet: {error}") from None


def _from_text(path: Path, required: Wanted, layout: Layout) -> tuple[pl.DataFrame, int]:
    """The file's cells as text, and the line number of the first row."""
    text = read_text(path, layout.encoding)
    if not text or text.isspace():
        raise InputError(f"{path} is empty.")
    separator = layout.separator
    if separator and len(separator.encode()) > 1:
        text, separator = text.replace(separator, "\x1f"), "\x1f"
    if layout.header:
        separator = separator or ","
        text = f"{separator.join(layout.header)}\n{text}"
    skipped, separator = _find_header(text, required, [separator] if separator else _SEPARATORS)
    try:
        frame = pl.read_csv(
            text.encode(), separator=separator, skip_lines=skipped, infer_schema=False
        )
    except pl.exceptions.PolarsError as error:
        raise InputError(f"{path}{_broken_row(text, skipped, separator, error)}") from None
    if "'" in text:
        frame = frame.select(pl.all().str.replace(f"^'({_FORMULA})", "$1"))
    return frame, skipped + (1 if layout.header else 2)


def _find_header(text: str, required: Wanted, separators: Sequence[str]) -> tuple[int, str]:
    """The first line, and its separator, that names the most required columns."""
    lines = text[:100_000].split("\n")[:_HEADER_SEARCH_LINES]

    def fit(choice: tuple[int, str]) -> tuple[int, int]:
        cells = [_plain(cell) for cell in lines[choice[0]].split(choice[1])]
        named = sum(any(_plain(name) in cells for name in names) for names in required.values())
        return named, min(sum(map(bool, cells)), 2)

    return max(((line, sep) for line in range(len(lines)) for sep in separators), key=fit)


def _broken_row(text: str, skipped: int, separator: str, error: Exception) -> str:
    """Polars does not say which line it failed on, so look for it."""
    reader = csv.reader(islice(io.StringIO(text), skipped, None), delimiter=separator, strict=True)
    line = skipped + 1
    try:
        width = len(next(reader))
        line = skipped + reader.line_num + 1
        for cells in reader:
            if len(cells) > width:
                return (
                    f", line {line}: {len(cells)} values under {width} headers. "
                    f"Put quotes around a value that holds {separator!r}."
                )
            line = skipped + reader.line_num + 1
    except csv.Error:
        return f', line {line}: a quote is not closed. Inside quotes, write " as "".'
    return f" is not a valid table: {str(error).splitlines()[0]}"


def _plain(header: str) -> str:
    return re.sub(r"[\W_]+", "", header.casefold())


def _header_for(name: str, names: Sequence[str], headers: list[str], origin: str) -> str | None:
    for group in (names[:1], names[1:]):
        accepted = {_plain(candidate) for candidate in group}
        found = [h for h in headers if _plain(h.split("_duplicated_")[0]) in accepted]
        if len(found) > 1:
            raise InputError(
                f"{origin}: {quoted(found)} could each be the {name} column. "
                f"Keep only the right one under the name {names[0]!r}."
            )
        if found:
            return found[0]
    return None


def _trimmed(column: pl.Series) -> pl.Series:
    if column.dtype != pl.String:
        return column.fill_nan(None) if column.dtype.is_float() else column
    trimmed = column.str.strip_chars()
    return trimmed.replace("", None) if (trimmed == "").any() else trimmed
