"""Ids that a spreadsheet or a data frame took for floats on their way here."""

from decimal import Decimal

import polars as pl

from kgmotif.io.tables.table import Table

# Without a point or a plus, as in 4E12, it may as well be a code.
_SCIENTIFIC = r"^\d([.,]\d+[eE]\+?|[eE]\+)\d\d?$"
_LONG_FLOAT = r"^\d{16,}\.0+$"
_FLOAT = f"{_SCIENTIFIC}|{_LONG_FLOAT}"
_EXACT_DIGITS = 15
_LARGEST_EXACT = {pl.Float32: 2**24, pl.Float64: 2**53}


def exact_ids(table: Table, column: str) -> pl.Series:
    """A column of ids as text, with `1e+05` written out. One that has lost digits is an error."""
    cells = table.rows[column]
    for kind, largest in _LARGEST_EXACT.items():
        if cells.dtype == kind:
            fix = "Read that column as text or as integers."
            table.reject(cells.abs() > largest, column, "has lost its last digits", fix)
    text = table.text(column)
    if cells.dtype.is_integer():
        return text
    is_float = look_like_floats(text)
    if not is_float.any():
        return text
    in_full = {cell: _in_full(cell) for cell in text.filter(is_float).unique()}
    exact = text.replace(in_full)
    fix = "Export the file again, with that column as text."
    problem = "was rounded by a spreadsheet or another program"
    table.reject(is_float & exact.is_null(), column, problem, fix)
    return exact


def look_like_floats(ids: pl.Series) -> pl.Series:
    return ids.str.contains(_FLOAT)


def rounded(ids: pl.Series) -> list[str]:
    """The ids that have lost digits."""
    return [cell for cell in ids.filter(look_like_floats(ids)) if _in_full(cell) is None]


def _in_full(cell: str) -> str | None:
    """The integer that a float spells, or None if digits may be missing.

    >>> [_in_full(cell) for cell in ("1e+05", "1.2345678E7", "1.23457e+06", "4E+12")]
    ['100000', '12345678', None, None]
    """
    number = Decimal(cell.replace(",", "."))
    if number.adjusted() >= _EXACT_DIGITS:
        return None
    if number != int(number):
        return cell
    n_digits = len(number.as_tuple().digits)
    # Java writes no plus, and R writes round numbers so. Both leave out only zeros.
    is_shortened = "+" not in cell or ("e+0" in cell and n_digits <= 2)
    return str(int(number)) if is_shortened or n_digits > number.adjusted() else None
