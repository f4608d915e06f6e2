"""One sheet of an Excel or OpenDocument workbook as a table of text cells."""

import io
import re
import zipfile
from functools import reduce
from typing import IO

import fastexcel
import polars as pl

from kgmotif.errors import InputError, quoted, unknown_name
from kgmotif.io.tables.addresses import extension_of
from kgmotif.io.tables.column_matching import SEARCHED_ROWS, Cells, Wanted, distinct, header_row
from kgmotif.io.tables.compression import UNREADABLE, EmptyError
from kgmotif.io.tables.table import LINE

_FILLED_CELL = r"""c r=["'][A-Z]{1,3}[0-9]{1,7}["'](\s[^>]*[^/>])?>"""
_CHUNK_BYTES = 1 << 22
_LONGEST_TAG = 100
_MOST_BLANKS = 10_000_000
_MOST_BLANKS_A_VALUE = 20


def read_sheet(
    content: bytes, file: str, sheet: str | None, required: Wanted, header: Cells | None
) -> tuple[pl.DataFrame, str]:
    """The cells below the header with each row's `LINE`, and the sheet's name.

    Unless it is named, the sheet is the only one that has the required columns.
    """
    try:
        _refuse_stray_cells(content, file)
        book = fastexcel.read_excel(content)
        if sheet and sheet not in book.sheet_names:
            raise InputError(f"{file}: {unknown_name('sheet', sheet, book.sheet_names)}")
        # As text, so that a title above a column of numbers or a dash among them changes nothing.
        grids = {
            name: book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
            for name in ([sheet] if sheet else book.sheet_names)
        }
    except (fastexcel.FastExcelError, zipfile.BadZipFile, RuntimeError, *UNREADABLE) as error:
        reason = str(error).splitlines()[0].rstrip(".")
        # The reader of OpenDocument has its own limit, but does not say that it was that.
        is_open_document = extension_of(file) == "ods"
        hint = " If a value lies far from the others, delete it." if is_open_document else ""
        raise InputError(f"Cannot read {file} as a workbook: {reason}.{hint}") from None
    tables = {name: _named(grid, required, header) for name, grid in grids.items() if len(grid)}
    if not tables:
        raise EmptyError(f"{file} is empty.")
    fits = {name: _fit(table.drop(LINE), required) for name, table in tables.items()}
    best = [name for name in tables if fits[name] == max(fits.values())]
    if len(best) > 1:
        raise InputError(
            f"{file}: the sheets {quoted(best)} could each be the table. "
            f"Name one, as in '{file}#{best[0]}'."
        )
    return tables[best[0]], best[0]


def _refuse_stray_cells(content: bytes, file: str) -> None:
    """The reader fills the rectangle around a sheet's values, and aborts if memory runs out."""
    if not content.startswith(b"PK"):
        return
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if "xl/workbook.bin" in archive.namelist():
            # Its sheets cannot be measured before they are read.
            raise InputError(f"{file} is in Excel's binary format. Save it as .xlsx or CSV.")
        for part in filter(re.compile(r".*worksheets/[^/]*\.xml$").match, archive.namelist()):
            with archive.open(part) as sheet:
                n_values, height, width = _extent(sheet)
            if height * width > max(_MOST_BLANKS, _MOST_BLANKS_A_VALUE * n_values):
                raise InputError(
                    f"{file}: a sheet's values are spread over {height:,} rows and "
                    f"{width:,} columns. Delete the stray ones, which Ctrl+End finds."
                )


def _extent(sheet: IO[bytes]) -> tuple[int, int, int]:
    """The number of values, and the last row and column that have any."""
    n_values = 0
    height = 0
    width = 0
    rest = b""
    while chunk := sheet.read(_CHUNK_BYTES):
        text = rest + chunk
        rest = chunk[-_LONGEST_TAG:]
        tags = pl.Series([text.decode(errors="replace")]).str.extract_all(_FILLED_CELL)[0]
        rows = tags.str.extract("([0-9]+)").cast(pl.Int64)
        columns = tags.str.extract("([A-Z]+)").unique()
        n_values = n_values + len(tags)
        height = max(height, *rows.top_k(1), 0)
        width = max(width, *map(_column_number, columns), 0)
    return n_values, height, width


def _column_number(letters: str) -> int:
    """The number of a sheet's column, counted from 1.

    >>> _column_number("B"), _column_number("XFD")
    (2, 16384)
    """
    return reduce(lambda number, letter: number * 26 + ord(letter) - ord("A") + 1, letters, 0)


def _fit(table: pl.DataFrame, required: Wanted) -> tuple[int, bool]:
    """A sheet of notes, with its one column, loses to a table."""
    return header_row([table.columns], required)[1], table.width > 1 and table.height > 0


def _named(grid: pl.DataFrame, required: Wanted, header: Cells | None) -> pl.DataFrame:
    above = 0
    if not header:
        above = header_row(grid.head(SEARCHED_ROWS).rows(), required)[0] + 1
        header = grid.row(above - 1)
    rows = grid.slice(above)
    rows.columns = distinct([*header, *[""] * grid.width][: grid.width], LINE)
    return rows.with_row_index(LINE, above + 1)
