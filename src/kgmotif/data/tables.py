"""Files and data frames in, tables with the wanted columns out."""

import gzip
import os
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl

from kgmotif.data.delimited import LINE, parse_delimited, plain_header
from kgmotif.data.ids import as_text
from kgmotif.errors import InputError, quoted
from kgmotif.files import claim_input

Source = Any
"""A path, or a pandas, Polars or Arrow table."""

Wanted = Mapping[str, Sequence[str | Sequence[str]]]
"""For each column, the headers that may name it. The first is preferred, and each nested group
is a fallback for all before it."""


@dataclass(frozen=True)
class Table:
    """Named columns, plus `LINE`, so that an error can say where a value stands."""

    rows: pl.DataFrame
    origin: str
    row_word: str
    unused: list[str]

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
    origin, row_word, layout = (
        str(source) if is_path(source) else "the table",
        "row",
        layout or Layout(),
    )
    if not is_path(source):
        frame = _from_frame(source).with_row_index(LINE, 1)
    elif Path(source).suffix.lower() == ".parquet":
        frame = _from_parquet(Path(source)).with_row_index(LINE, 1)
    else:
        text, row_word = read_text(Path(source), layout.encoding), "line"
        needed = [[*chain(*_tiers(names))] for names in required.values()]
        frame = parse_delimited(text, origin, needed, layout.separator, layout.header)
    columns = frame.drop(LINE).columns
    headers = {name: _header_for(name, wanted[name], columns, origin) for name in wanted}
    missing = [str(wanted[name][0]) for name in required if headers[name] is None]
    if missing:
        raise InputError(
            f"{origin} has no column {quoted(missing, 'or')}. "
            f"Its columns are {quoted(columns[:20])}."
        )
    rows = frame.select(
        LINE, *(_trimmed(frame[header]).alias(name) for name, header in headers.items() if header)
    )
    filled = pl.any_horizontal(pl.exclude(LINE).is_not_null())
    unused = [column for column in columns if column not in headers.values()]
    return Table(rows.filter(filled), origin, row_word, unused)


def read_bytes(path: Path) -> bytes:
    """A file's content, unpacked if its name ends in `.gz`."""
    claim_input(path)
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
    if hasattr(source, "select_dtypes"):
        # A pandas column of objects may mix numbers, text and UUIDs.
        mixed = source.loc[:, source.dtypes == "object"].map(str, na_action="ignore")
        source = source.copy(deep=False)
        source[mixed.columns] = mixed.astype("string")
    try:
        return source if isinstance(source, pl.DataFrame) else pl.DataFrame(source)
    except (TypeError, ValueError, ImportError, pl.exceptions.PolarsError) as error:
        raise InputError(f"Cannot use a {type(source).__name__} as a table: {error}") from None


def _from_parquet(path: Path) -> pl.DataFrame:
    try:
        return pl.read_parquet(read_bytes(path))
    except pl.exceptions.PolarsError as error:
        raise InputError(f"Cannot read {path} as Parquet: {error}") from None


def _tiers(names: Sequence[str | Sequence[str]]) -> list[Sequence[str]]:
    plain = [name for name in names if isinstance(name, str)]
    return [plain[:1], plain[1:], *(group for group in names if not isinstance(group, str))]


def _header_for(
    name: str, names: Sequence[str | Sequence[str]], headers: list[str], origin: str
) -> str | None:
    for group in _tiers(names):
        accepted = {plain_header(candidate) for candidate in group}
        found = [h for h in headers if plain_header(h.split("_duplicated_")[0]) in accepted]
        if len(found) > 1:
            raise InputError(
                f"{origin}: {quoted(found)} could each be the {name} column. "
                f"Keep only the right one under the name {names[0]!r}."
            )
        if found:
            return found[0]
    return None


def _trimmed(column: pl.Series) -> pl.Series:
    if column.dtype in (pl.Categorical, pl.Enum):
        column = column.cast(pl.String)
    if column.dtype != pl.String:
        return column.fill_nan(None) if column.dtype.is_float() else column
    trimmed = column.str.strip_chars()
    return trimmed.replace("", None) if (trimmed == "").any() else trimmed
