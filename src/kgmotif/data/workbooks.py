"""One sheet of an Excel or OpenDocument workbook as a table of text cells."""

import fastexcel
import polars as pl

from kgmotif.data.delimited import LINE
from kgmotif.data.wanted import SEARCHED_ROWS, Cells, Wanted, distinct, header_row
from kgmotif.errors import InputError, quoted, unknown_name


def read_sheet(
    content: bytes, file: str, sheet: str | None, required: Wanted, header: Cells | None
) -> tuple[pl.DataFrame, str]:
    """The cells below the header with each row's `LINE`, and the sheet's name.

    Unless it is named, the sheet is the only one that has the required columns.
    """
    try:
        book = fastexcel.read_excel(content)
        if sheet and sheet not in book.sheet_names:
            raise InputError(f"{file}: {unknown_name('sheet', sheet, book.sheet_names)}")
        # As text, so that a title above a column of numbers or a dash among them changes nothing.
        grids = {
            name: book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
            for name in ([sheet] if sheet else book.sheet_names)
        }
    except fastexcel.FastExcelError as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"Cannot read {file} as a workbook: {reason}") from None
    tables = {name: _named(grid, required, header) for name, grid in grids.items() if len(grid)}
    if not tables:
        raise InputError(f"{file} is empty.")
    fits = {name: _fit(table.drop(LINE), required) for name, table in tables.items()}
    best = [name for name in tables if fits[name] == max(fits.values())]
    if len(best) > 1:
        raise InputError(
            f"{file}: the sheets {quoted(best)} could each be the table. "
            f"Name one, as in '{file}#{best[0]}'."
        )
    return tables[best[0]], best[0]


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
